"""Faster equivalents of the model's parts. Every private torch call is in this package."""
