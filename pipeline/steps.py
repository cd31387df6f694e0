"""The steps of a run, in order."""

from enum import StrEnum, auto


class Step(StrEnum):
    download = auto()
    tokenize = auto()
    clean = auto()
    vocab = auto()
    align = auto()
    annotate = auto()
    bucket = auto()
    train = auto()
    translate = auto()
    postprocess = auto()
    evaluate = auto()
    report = auto()
