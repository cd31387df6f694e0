"""Corpus readers and downloads."""
