"""Length buckets, the update and its capture, checkpoints and the loop."""
