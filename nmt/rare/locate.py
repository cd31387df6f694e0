"""Where in the output each unknown source word belongs, decided for a whole sentence at once."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from nmt.text.marks import JOIN

Finding = Literal["offset", "attention", "both", "nearby", "name", "position", "nothing"]

# A marker scores each source word by the logarithm of its attention, adjusted as below.
# The values were chosen on newstest2013.
_ATTENTION_FLOOR = 0.02
_UNKNOWN_BONUS = 1.0
_OFF_BY_ONE = 0.02  # for each position away from the marker's own pointer: it breaks near-ties
_REACH = 4  # positions, beyond which a pointer says nothing
_LOWEST_SCORE = -1.5
_OWN_PEAK = 2  # attention to a name itself counts this many times that to its neighbours


class Place(NamedTuple):
    """A source word, or nothing, replaces the output word at `position` or goes before it."""

    position: int
    replaces: bool
    source_position: int | None = None
    found_by: Finding = "nothing"


@dataclass(frozen=True)
class Evidence:
    """All that ties one output to its source."""

    source: Sequence[str]
    words: Sequence[str]  # the output, markers included
    unknown: Sequence[int]  # source positions
    translated: Sequence[int]  # known source words whose translation the output already has
    pointers: Mapping[int, int]  # output position > the source position that its marker names
    attention: np.ndarray | None  # [T, S]

    def select(self, rows: Sequence[int], words: Sequence[str]) -> "Evidence":
        """For an output of other `words`, each of which takes the place of the one at its row."""
        if words == self.words:
            return self
        pointers = {j: self.pointers[row] for j, row in enumerate(rows) if row in self.pointers}
        attention = None if self.attention is None else self.attention[list(rows)]
        return replace(self, words=words, pointers=pointers, attention=attention)

    def merge(self, starts: Sequence[int], source: Sequence[str]) -> "Evidence":
        """For a `source` of longer words, each of which begins at one of the old one's `starts`."""
        if len(source) == len(self.source):
            return self if source == self.source else replace(self, source=source)

        def word(position: int) -> int:
            return max(bisect_right(starts, position) - 1, 0)

        return Evidence(
            source,
            self.words,
            sorted(set(map(word, self.unknown))),
            list(map(word, self.translated)),
            {j: word(i) for j, i in self.pointers.items()},
            None if self.attention is None else np.add.reduceat(self.attention, starts, 1),
        )

    def weight(self, j: int, i: int) -> float:
        """The attention of output word `j` to source word `i`, or else how near they are."""
        if self.attention is None:
            return -abs(j / len(self.words) - i / len(self.source))
        return float(self.attention[j, i])

    def locate(self, markers: Sequence[int]) -> list[Place]:
        """A place for each marker. The surest chooses first, and no source word is taken twice."""
        places = {j: Place(j, True) for j in markers}
        if not (markers and self.source):
            return list(places.values())
        scores = self._scores(markers)
        for _ in markers:
            m, i = divmod(int(scores.argmax()), len(self.source))
            if scores[m, i] == -np.inf:
                break
            places[markers[m]] = Place(markers[m], True, i, self._finding(markers[m], i))
            scores[m], scores[:, i] = -np.inf, -np.inf
        return list(places.values())

    def _scores(self, markers: Sequence[int]) -> np.ndarray:
        """[M, S], with minus infinity for a source word that a marker cannot stand for."""
        unknown = np.zeros(len(self.source), bool)
        unknown[list(self.unknown)] = True
        pointers = np.array([[self.pointers.get(j, np.inf)] for j in markers])
        distance = np.abs(np.arange(len(self.source)) - pointers)
        penalty = _OFF_BY_ONE * np.minimum(distance, _REACH) * (pointers < np.inf)
        scores, exact = _UNKNOWN_BONUS * unknown - penalty, distance == 0
        allowed = exact | (unknown & (distance < _REACH))
        if self.attention is not None:
            weights = self.attention[markers]
            attends = weights.any(1, keepdims=True)
            scores += np.log(weights + _ATTENTION_FLOOR) * attends
            likely = (scores > _LOWEST_SCORE) | (exact & unknown if self.unknown else exact)
            allowed = np.where(attends, likely, allowed)
        allowed[:, list(self.translated)] = False
        return np.where(allowed, scores, -np.inf)

    def _finding(self, j: int, i: int) -> Finding:
        attended = self.attended(j) == i
        if self.pointers.get(j) == i:
            return "both" if attended else "offset"
        return "attention" if attended else "nearby"

    def attended(self, j: int) -> int | None:
        """The source position with the most attention from the output word at `j`."""
        if self.attention is None:
            return None
        i = int(self.attention[j].argmax())
        return i if self.attention[j, i] else None

    def keep_together(self, name: Sequence[int], places: Sequence[Place]) -> list[Place]:
        """Put a name's words, in order, at the first marker that took any of them.

        Markers that each point exactly at one of them are left to decide the order.
        """
        taken = [place for place in places if place.source_position in name]
        exact = [place for place in taken if place.found_by in ("offset", "both")]
        if not taken or len(name) in (1, len(exact)):
            return list(places)
        first, *others = sorted(place.position for place in taken)
        return [
            *(place for place in places if place not in taken),
            Place(first, True, name[0], "name"),
            *(Place(first + 1, False, i, "name") for i in name[1:]),
            *(Place(j, True) for j in others),
        ]

    def make_room(self, name: Sequence[int]) -> Iterable[Place]:
        """Places for consecutive source words that no marker took."""
        found_by: Finding = "position"
        j = round(name[0] * len(self.words) / len(self.source))
        if self.attention is not None and self.attention.any():
            j, found_by = _gap_for(name, self.attention), "attention"
        while j and self.words[j - 1].endswith(JOIN) and self.words[j - 1][0].isalpha():
            j -= 1  # never between `l'` and `eau`
        return (Place(j, False, i, found_by) for i in name)


def _gap_for(name: Sequence[int], attention: np.ndarray) -> int:
    """Where attention to the name peaks, or else beside the word that renders a neighbour."""
    peaks, rows = attention.max(0), attention.argmax(0)
    before, after = name[0] - 1, name[-1] + 1
    options = [
        (_OWN_PEAK * peaks[name[0]], rows[name[0]]),
        (peaks[before], rows[before] + 1) if before >= 0 else (1, 0),
        (peaks[after], rows[after]) if after < len(peaks) else (1, len(attention)),
    ]
    return int(max(options)[1])
