"""The steps of a run, in order."""

from typing import Literal, get_args

Step = Literal[
    "download",
    "tokenize",
    "clean",
    "vocab",
    "align",
    "annotate",
    "bucket",
    "train",
    "translate",
    "postprocess",
    "evaluate",
    "report",
]
STEPS: tuple[Step, ...] = get_args(Step)
