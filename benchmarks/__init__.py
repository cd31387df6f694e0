"""Speed and memory against the peers. Run `python -m benchmarks --help`."""
