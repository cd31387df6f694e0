"""Beam search and forced scoring over one model or an ensemble."""
