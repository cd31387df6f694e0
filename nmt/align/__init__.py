"""Word links: the aligner, combining its two directions, and the error rate."""
