"""Moses' n-best format: `index ||| text ||| features ||| score`, indexed from zero."""

import math
from collections.abc import Iterator, Sequence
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
        mean = (1 - weight) * self.score + weight * log_probability
        return self._replace(
            features=f"{self.features} Rescore= {log_probability:.4f}".strip(),
            score=-math.inf if math.isnan(mean) else mean,  # ruled out, whatever its weight
        )


def read_n_best(path: Path, sources: Sequence[str], encoding: str = "utf-8") -> Iterator[Entry]:
    """Read the entries for each line of `sources`. Fields past the score are ignored."""
    missing = {index for index, line in enumerate(sources) if line.strip()}
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        where = f"{display_name(path)}, line {number}"
        try:
            index, text, features, score, *_ = (field.strip() for field in line.split(_BAR))
            entry = Entry(int(index), text.replace(_ESCAPED_BAR, _BAR), features, float(score))
        except ValueError:
            raise UserError(f"{where}: expected `index ||| text ||| features ||| score`.") from None
        if not 0 <= entry.sentence < len(sources):
            raise UserError(f"{where}: no source line has the index {index}. They count from 0.")
        if not entry.score < math.inf:
            raise UserError(f"{where}: the score is not a number.")
        missing.discard(entry.sentence)
        yield entry
    if missing:
        raise UserError(
            f"{display_name(path)} has no entry with the index {min(missing)}, and lacks "
            f"{len(missing):,} of {len(sources):,} lines in all. Is it cut short?"
        )
