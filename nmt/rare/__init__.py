"""Rare words: the dictionary, annotation schemes and restoration."""
