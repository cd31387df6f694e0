"""Sentences as sets of word stems, held in arrays.

The filter cuts its own words, so that its verdicts are the same under every tokenizer.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, pairwise
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from nmt.text.languages import UNSPACED

Integers = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_STEM = 5  # letters, which pools inflected forms
_CELLS_AT_ONCE = 1 << 18
_SYLLABIC = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_WORD = regex.compile(
    rf"""(?V1x)
    (?| ({_SYLLABIC})
      | (?=({UNSPACED}{{1,3}})).     # alphabets without spaces: overlapping runs of three
      | ([\w--{UNSPACED}]{{1,{_STEM}}}) [\w--{UNSPACED}]*
      | ([?!:(%]) )"""
)


class Bags(NamedTuple):
    """The different words of each line, laid end to end in the order of their numbers."""

    words: Integers
    lines: Integers  # the line of each
    sizes: Integers

    def total(self, values: NDArray[Any]) -> Floats:
        """For each line, the sum of a value for each of its words."""
        return np.bincount(self.lines, values, len(self.sizes)).astype(float, copy=False)

    def frequencies(self, lines: Mask, vocabulary: int) -> Integers:
        """In how many of these lines each word stands."""
        return np.bincount(self.words[lines[self.lines]], minlength=vocabulary)

    def also_in(self, other: "Bags") -> Mask:
        """Whether each word is in the same line of `other`."""
        own, others = (bags.lines.astype(np.int64) << 32 | bags.words for bags in (self, other))
        return among(own, others)


def read_bags(
    sides: Iterable[Sequence[str]], known: Sequence[str] = ()
) -> tuple[list[Bags], list[str]]:
    """Each side's bags, and the word of each number. New words are numbered after the `known`."""
    numbers = defaultdict(count(len(known)).__next__, zip(known, count()))
    chunks = _Chunks(numbers)
    return [_bags(list(map(chunks.words, lines))) for lines in sides], list(numbers)


class _Chunks(dict[str, list[int]]):
    """The words of each run of text between spaces, since most runs recur."""

    def __init__(self, numbers: dict[str, int]) -> None:
        self._numbers = numbers

    def __missing__(self, chunk: str) -> list[int]:
        plain = chunk.isascii() and chunk.isalpha()
        stems = [chunk[:_STEM]] if plain else _WORD.findall(chunk)
        self[chunk] = [self._numbers[stem] for stem in stems]
        return self[chunk]

    def words(self, line: str) -> list[int]:
        return sorted({*chain.from_iterable(map(self.__getitem__, line.casefold().split()))})


def _bags(lines: list[list[int]]) -> Bags:
    sizes = np.fromiter(map(len, lines), np.int64, len(lines))
    words = np.fromiter(chain.from_iterable(lines), np.int64)
    return Bags(words, np.arange(len(lines), dtype=np.int32).repeat(sizes), sizes)


def among(values: Integers, ordered: Integers) -> Mask:
    return np.append(ordered, -1)[ordered.searchsorted(values)] == values


def cells(
    source: Bags, target: Bags, lines: Integers, others: Integers
) -> Iterator[tuple[Integers, Integers]]:
    """In batches, the place of each word of `lines` with that of each word of their `others`."""
    source_starts, target_starts = (bags.sizes.cumsum() - bags.sizes for bags in (source, target))
    batch = (source.sizes[lines] * target.sizes[others]).cumsum() // _CELLS_AT_ONCE
    for first, last in pairwise([0, *np.flatnonzero(np.diff(batch)) + 1, len(lines)]):
        s, t = lines[first:last], others[first:last]
        widths, starts = (each[t].repeat(source.sizes[s]) for each in (target.sizes, target_starts))
        rows = _ranges(source_starts[s], source.sizes[s])
        yield rows.repeat(widths), _ranges(starts, widths)


def _ranges(starts: Integers, lengths: Integers) -> Integers:
    return (starts - lengths.cumsum() + lengths).repeat(lengths) + np.arange(lengths.sum())
