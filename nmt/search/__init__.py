"""Beam search and its results, for any back end. Needs no torch."""
