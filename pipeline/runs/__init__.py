"""Stages put together: a run, a comparison of variants, fine-tuning, and training itself."""
