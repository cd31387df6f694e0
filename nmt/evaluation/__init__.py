"""Sentence statistics, breakdowns and significance."""
