"""A line's way to a model and back. Training text takes the same first steps. Needs no torch.

    spans > layout and sentences > spelling, case > tokens > [search] > restore > layout > check

`reading.Reader` takes a line as far as the search, and `writing.Writer` takes it from there.
"""
