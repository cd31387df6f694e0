"""Lines in the wrong language, told by the corpus's own words: no identifier knows them all.

A line can be in the other side's language, as a copy of it or not; in a third language, which
shows as a cluster of lines with common words of their own; or in another script. Names, numbers
and code stand on both sides of a corpus, so they belong to neither language.
"""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import regex

from nmt.filter.bags import Bags, Floats, Integers, Mask
from nmt.filter.scripts import script_of
from nmt.formats.reading import Pair
from nmt.text.languages import UNSPACED

_COPIED = 0.8  # of the words of both sides, in a copy
_OWN = 5  # times commoner in one language, for a word that belongs to it
_USUAL_SCRIPT = 0.2  # of a side's words
_ROUNDS = 8
_MIN_ODDS = 8  # of a line in a third language, which also needs 1 for each of its words
_SMOOTHING = 200  # words of the whole side, added to the counts of a cluster
_MIN_CLUSTER = 10  # lines
_MAX_OVERLAP = 0.25  # of the words of two languages
_CODE = regex.compile(r"``.*?``|`.*?`|</?\w[^<>]*>")
_PLAIN_WORD = regex.compile(
    rf"""(?:^\W*\p{{Lu}}|(?<!\S))[\p{{Ll}}\p{{Lo}}\p{{M}}'’]++(?=[,.?!:;"”»«“)]*+(?!\S))|{UNSPACED}"""
)


class Wrong(NamedTuple):
    copied: Mask  # the sides are the same, rightly or not
    untranslated: Mask
    language: Mask


class _Words(NamedTuple):
    """A side's bags, with what is known of each word in them."""

    bags: Bags
    numbers: Integers  # all that were not learned from share the last
    scripts: Integers  # 0 for no letters
    own: Mask  # it has letters, and the other side lacks it

    def counts(self, lines: Mask, vocabulary: int) -> Integers:
        return np.bincount(self.numbers[self.own & lines[self.bags.lines]], minlength=vocabulary)


class Languages:
    def __init__(self, sides: list[Bags], words: Sequence[str], trusted: Mask) -> None:
        """Where lines disagree about a side's language, most of the `trusted` ones are right."""
        self._size, self._script_numbers = len(words) + 1, {"": 0}
        self._scripts = self._number_scripts(words)
        read = self._read(sides, self._scripts)
        translated = ~_copied(read)
        self._all_copies = translated.mean() < 0.05
        self._belongs = self._learn_sides(read, translated, trusted)
        self._usual_scripts = []
        for side in read:
            counts = np.bincount(side.scripts[side.own & trusted[side.bags.lines]])
            self._usual_scripts.append(np.flatnonzero(counts >= _USUAL_SCRIPT * counts.sum()))
        sound = translated & ~self._crossed(read) & ~self._in_other_script(read)
        self._third = [self._learn_third(a, b, sound, trusted) for a, b in (read, read[::-1])]

    def judge(self, sides: list[Bags], words: Sequence[str], pairs: Sequence[Pair]) -> Wrong:
        """`words` begin with those that it learned from."""
        scripts = np.append(self._scripts, self._number_scripts(words[self._size - 1 :]))
        read = self._read(sides, scripts)
        copied, foreign = _copied(read), self._in_other_script(read)
        for side, odds in zip(read, self._third, strict=True):
            total = side.bags.total(odds[side.numbers] * side.own)
            foreign |= total > side.bags.total(side.own).clip(min=_MIN_ODDS)
        crossed = self._crossed(read) | (copied & self._all_copies)
        crossed[crossed] = [all(map(_is_prose, pair)) for pair in compress(pairs, crossed.tolist())]
        return Wrong(copied, copied & crossed, ~copied & (crossed | foreign))

    def _crossed(self, read: list[_Words]) -> Mask:
        """Pairs with a side in the other side's language. A copy needs less to show it."""
        share = np.where(_copied(read), 1 / 3, 1 / 2)
        crossed = np.zeros(len(share), bool)
        for side, belongs in zip(read, (self._belongs, self._belongs[::-1]), strict=True):
            right, wrong = map(side.bags.total, belongs[:, side.numbers] & (side.scripts > 0))
            enough = (share * side.bags.total(side.scripts > 0)).clip(min=2)
            crossed |= (wrong >= enough) & (wrong > 4 * right)
        return crossed

    def _in_other_script(self, read: list[_Words]) -> Mask:
        source, target = (
            (bags.total(np.isin(scripts, usual)) == 0) & (bags.total(own) >= 2)
            for (bags, _, scripts, own), usual in zip(read, self._usual_scripts, strict=True)
        )
        return source | target

    def _number_scripts(self, words: Sequence[str]) -> Integers:
        numbers = self._script_numbers
        return np.array(
            [numbers.setdefault(script_of(w[0]), len(numbers)) for w in words], np.int16
        )

    def _read(self, sides: list[Bags], scripts: Integers) -> list[_Words]:
        return [
            _Words(
                bags,
                bags.words.clip(max=self._size - 1),
                scripts[bags.words],
                (scripts[bags.words] > 0) & ~bags.also_in(other),
            )
            for bags, other in (sides, sides[::-1])
        ]

    def _learn_sides(self, read: list[_Words], translated: Mask, trusted: Mask) -> Mask:
        """[2, V]: the words that belong to each language. A line counts where it fits best."""
        fitting = [translated & trusted] * 2
        for _ in range(3):
            source, target = (
                s.bags.frequencies(f, self._size) for s, f in zip(read, fitting, strict=True)
            )
            odds = np.log((source + 0.5) / (target + 0.5))
            fitting = [
                translated & (sign * side.bags.total(odds[side.numbers]) >= 0)
                for side, sign in zip(read, (1, -1), strict=True)
            ]
        return np.stack([odds, -odds]) >= np.log(_OWN)

    def _learn_third(self, side: _Words, other: _Words, lines: Mask, trusted: Mask) -> Floats:
        """Each word's log-odds of being in a third language; all zero if there is none.

        Lines that lack the commonest words seed a cluster, which naive Bayes then refines. If it
        is only another subject or genre, the other side of its pairs stands apart as well.
        """
        bags, nothing = side.bags, np.zeros(self._size)
        everywhere = side.counts(lines, self._size)
        commonest = np.isin(side.numbers, side.counts(lines & trusted, self._size).argsort()[-10:])
        cluster = lines & (bags.total(commonest) == 0) & (bags.total(side.own) >= 5)
        for _ in range(_ROUNDS):
            if cluster.sum() < _MIN_CLUSTER:
                return nothing
            inside = side.counts(cluster, self._size)
            # Without its own line, or a cluster would keep whatever it was given.
            member = cluster[bags.lines]
            a, b = inside[side.numbers] - member, (everywhere - inside)[side.numbers] - ~member
            odds = _cluster_odds(a.clip(min=0), b.clip(min=0), inside.sum(), everywhere.sum())
            prior = np.log(cluster.sum() / max(lines.sum() - cluster.sum(), 1))
            cluster = lines & (bags.total(odds * side.own) + prior > 0)
        if cluster[trusted].mean() > (lines & ~cluster)[trusted].mean():
            cluster = lines & ~cluster
        here, there = (self._overlap(each, cluster, lines & ~cluster) for each in (side, other))
        if cluster.sum() < _MIN_CLUSTER or here > min(_MAX_OVERLAP, there / 3):
            return nothing
        inside = side.counts(cluster, self._size)
        return _cluster_odds(inside, everywhere - inside, inside.sum(), everywhere.sum())

    def _overlap(self, side: _Words, first: Mask, second: Mask) -> float:
        """How much of their word distributions two sets of lines share."""
        counts = (side.counts(lines, self._size) for lines in (first, second))
        return float(np.minimum(*(n / max(n.sum(), 1) for n in counts)).sum())


def _copied(read: list[_Words]) -> Mask:
    source, target = read
    own = source.bags.total(source.own) + target.bags.total(target.own)
    words = source.bags.total(source.scripts > 0) + target.bags.total(target.scripts > 0)
    return own <= (1 - _COPIED) * words


def _is_prose(line: str) -> bool:
    """Unlike code, names and addresses, which have few plain words between spaces."""
    return len(_PLAIN_WORD.findall(_CODE.sub(" ", line))) >= 2


def _cluster_odds(inside: Integers, outside: Integers, size: int, total: int) -> Floats:
    """Of words with these counts, for a cluster of `size` words among `total`."""
    smoothed = _SMOOTHING * (inside + outside + 1) / total
    odds = (
        (inside + smoothed)
        / (outside + smoothed)
        * (total - size + _SMOOTHING)
        / (size + _SMOOTHING)
    )
    return np.log(odds) * (inside + outside > 0)
