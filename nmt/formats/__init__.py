"""Sentence pairs from files, one module for each format."""
