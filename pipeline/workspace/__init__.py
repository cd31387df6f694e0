"""Where and how work is done: what is fresh, folders that appear whole, cores and progress."""
