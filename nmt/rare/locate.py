"""Where in the output each unknown source word belongs, decided for a whole sentence at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

Finding = Literal["offset", "attention", "both", "nearby", "neighbour", "position", "nothing"]

# A marker's score for a source word is log-odds, roughly.
_ATTENTION_FLOOR = 0.02
_OFF_BY_ONE = 0.5
_REACH = 4
_UNKNOWN_BONUS = 2.0


class Place(NamedTuple):
    """A source word replaces the output word at `position`, or is inserted before it."""

    position: int
    replaces: bool
    source_position: int | None
    found_by: Finding


@dataclass(frozen=True)
class Evidence:
    source_length: int
    words: Sequence[str]  # the output
    unknown: Sequence[int]  # source positions
    pointers: Mapping[int, int]  # output position > the source position that its marker names
    attention: np.ndarray | None  # [T, S]

    def locate(self, markers: Sequence[int]) -> list[Place]:
        """A place for each marker. The surest chooses first, and no source word is taken twice."""
        scores = np.array([self._scores(j) for j in markers])  # [M, S]
        located = {}
        while scores.size and np.isfinite(scores.max()):
            m, i = divmod(int(scores.argmax()), self.source_length)
            located[markers[m]] = i
            scores[m], scores[:, i] = -np.inf, -np.inf
        return [Place(j, True, located.get(j), self._finding(j, located.get(j))) for j in markers]

    def _scores(self, j: int) -> np.ndarray:
        unknown = np.zeros(self.source_length, bool)
        unknown[list(self.unknown)] = True
        scores = _UNKNOWN_BONUS * unknown
        if j in self.pointers:
            distance = np.abs(np.arange(self.source_length) - self.pointers[j])
            scores -= _OFF_BY_ONE * distance.clip(max=_REACH)
        if self.attention is not None and self.attention[j].any():
            return scores + np.log(self.attention[j] + _ATTENTION_FLOOR)
        if j in self.pointers:
            return np.where((distance == 0) | (unknown & (distance < _REACH)), scores, -np.inf)
        return np.full(self.source_length, -np.inf)

    def _finding(self, j: int, i: int | None) -> Finding:
        if i is None:
            return "nothing"
        attended = (
            self.attention is not None and self.attention[j, i] == self.attention[j].max() > 0
        )
        if self.pointers.get(j) == i:
            return "both" if attended else "offset"
        return "attention" if attended else "nearby"

    def make_room(self, missing: Sequence[int], places: Sequence[Place]) -> Iterator[Place]:
        """Places for source words that no marker took."""
        for i in missing:
            if self.attention is not None and self.attention[:, i].any():
                j = int(self.attention[:, i].argmax())
                yield Place(j, False, i, "attention")
            else:
                j = i * len(self.words) // self.source_length
                yield Place(j, False, i, "position")
