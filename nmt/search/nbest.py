"""Moses' n-best format: `index ||| text ||| features ||| score`, indexed from zero."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nmt.errors import UserError
from nmt.text.lines import display_name, read_lines

_BAR, _ESCAPED_BAR = "|||", "&#124;" * 3


class Entry(NamedTuple):
    sentence: int
    text: str
    features: str
    score: float

    def __str__(self) -> str:
        text = self.text.replace(_BAR, _ESCAPED_BAR)
        return f"{self.sentence} {_BAR} {text} {_BAR} {self.features} {_BAR} {self.score:.4f}"

    def rescored(self, log_probability: float, weight: float) -> "Entry":
        """Sutskever et al. 2014, section 3.2, where the weight is one half."""
        return self._replace(
            features=f"{self.features} Rescore= {log_probability:.4f}".strip(),
            score=(1 - weight) * self.score + weight * log_probability,
        )


def read_n_best(path: Path, sentences: int, encoding: str = "utf-8") -> Iterator[Entry]:
    """Read the entries for a source of `sentences` lines. Fields past the score are ignored."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        where = f"{display_name(path)}, line {number}"
        try:
            index, text, features, score, *_ = (field.strip() for field in line.split(_BAR))
            entry = Entry(int(index), text.replace(_ESCAPED_BAR, _BAR), features, float(score))
        except ValueError:
            raise UserError(f"{where}: expected `index ||| text ||| features ||| score`.") from None
        if not 0 <= entry.sentence < sentences:
            raise UserError(f"{where}: no source line has the index {index}. They count from 0.")
        if math.isnan(entry.score):
            raise UserError(f"{where}: the score is not a number.")
        yield entry
