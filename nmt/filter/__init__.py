"""Find the pairs of a corpus that would teach the wrong thing, from the corpus alone."""
