"""Word translations that recur in a corpus, and how well they match the words of a pair.

Two words of a pair are linked if, in the whole corpus, each goes with the other more than with any
other word of the pair. A pair is then matched by the links of all *other* pairs, so that none
vouches for itself. This takes a small part of an aligner's time, and always gives the same result.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmt.filter.bags import Bags, Floats, Integers, Mask, cells

Features = tuple[NDArray[Any], ...]  # of each word: times seen, usual strength, strength here
_SLOTS = 24  # bits of the hash tables of word pairs
_SAME_WORD = 2.0  # a strength above that of any link


class Lexicon:
    def __init__(self, sides: list[Bags], vocabulary: int, used: Mask) -> None:
        """Learn from the `used` pairs."""
        self._sides, self._lines, self._unseen = sides, np.flatnonzero(used), vocabulary
        self._frequencies = [bags.frequencies(used, vocabulary + 1) for bags in sides]
        self._seen = [n[bags.words] for n, bags in zip(self._frequencies, sides, strict=True)]
        partners = self._link()
        linked = partners >= 0
        keys = _keys(sides[0].words[linked], sides[1].words[partners[linked]])
        self._links, self._counts = np.unique(np.append(keys, 1 << 62), return_counts=True)
        self._may_link = np.zeros(1 << _SLOTS, bool)
        self._may_link[_slots(self._links)] = True
        self._elsewhere = [seen - 1 for seen in self._seen]
        self._own = self._strengths(sides, self._elsewhere, self._lines, self._lines, partners)
        self._sums = [
            np.bincount(bags.words, strengths.clip(max=1), vocabulary + 1)
            for bags, strengths in zip(sides, self._own, strict=True)
        ]

    def own_features(self, targets: Integers | None = None) -> list[Features]:
        """For the text that it learned from, as if it had not, with any other `targets`."""
        sides, lines, found = self._sides, self._lines, self._own
        if targets is not None:
            found = self._strengths(sides, self._elsewhere, lines, targets[lines])
        return [
            (seen, (sums[bags.words] - own.clip(max=1)) / seen.clip(min=1), strengths)
            for bags, seen, sums, own, strengths in zip(
                sides, self._elsewhere, self._sums, self._own, found, strict=True
            )
        ]

    def features(self, sides: list[Bags]) -> list[Features]:
        words = [bags.words.clip(max=self._unseen) for bags in sides]
        seen, sums = (list(map(np.take, each, words)) for each in (self._frequencies, self._sums))
        lines = np.arange(len(sides[0].sizes))
        found = self._strengths(sides, seen, lines, lines)
        return [
            (n, total / n.clip(min=1), s) for n, total, s in zip(seen, sums, found, strict=True)
        ]

    def _link(self) -> Integers:
        """The place of each source word's partner by Dice's coefficient, or -1."""
        (source, target), lines = self._sides, self._lines
        together = np.zeros(1 << _SLOTS, np.float32)  # a collision only blurs a choice
        for i, j in cells(source, target, lines, lines):
            np.add.at(together, _slots(_keys(source.words[i], target.words[j])), np.float32(1))
        seen = [each.astype(np.float32) for each in self._seen]
        best, partners = list(map(np.zeros_like, seen)), np.full(len(source.words), -1)
        for i, j in cells(source, target, lines, lines):
            a, b = seen[0][i], seen[1][j]
            both = together[_slots(_keys(source.words[i], target.words[j]))]
            dice = np.minimum(both, np.minimum(a, b)) / (a + b)
            np.maximum.at(best[0], i, dice)
            np.maximum.at(best[1], j, dice)
            mutual = (dice == best[0][i]) & (dice == best[1][j])
            partners[i[mutual]] = j[mutual]
        return partners

    def _strengths(
        self,
        sides: list[Bags],
        seen: list[Integers],
        lines: Integers,
        targets: Integers,
        partners: Integers | None = None,
    ) -> list[Floats]:
        """For each word, its strongest link into the other sentence, not counting `partners`."""
        source, target = sides
        strengths: list[Floats] = [np.zeros(len(bags.words)) for bags in sides]
        for i, j in cells(source, target, lines, targets):
            a, b = source.words[i], target.words[j]
            keys, same = _keys(a, b), a == b
            hits = np.flatnonzero(self._may_link[_slots(keys)] | same)
            i, j, keys = i[hits], j[hits], keys[hits]
            at = self._links.searchsorted(keys)
            links = self._counts[at] * (self._links[at] == keys)
            if partners is not None:
                links -= partners[i] == j
            strength = links / np.sqrt((seen[0][i] * seen[1][j]).clip(min=1))
            strength[same[hits]] = _SAME_WORD
            np.maximum.at(strengths[0], i, strength)
            np.maximum.at(strengths[1], j, strength)
        return strengths


def _keys(source: Integers, target: Integers) -> Integers:
    return source << 31 | target


def _slots(keys: Integers) -> Integers:
    """Fibonacci hashing."""
    return (keys.view(np.uint64) * 0x9E3779B97F4A7C15 >> 64 - _SLOTS).view(np.int64)
