"""Rare words: links, the dictionary, annotation schemes and restoration."""
