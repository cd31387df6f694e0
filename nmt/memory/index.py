"""An inverted index of sentences, in arrays that can be mapped from disk.

Words are known by their hashes. The rarest words of a query choose some candidates, and edit
distance ranks those.
"""

import math
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from nmt.formats.reading import Pair
from nmt.memory.words import words_of
from nmt.text.lines import MAX_LINE_LENGTH

VERSION = 1  # raised when `words_of` or the arrays change
_POSTINGS = 20_000  # that one query reads
_CANDIDATES = 100


class Index(NamedTuple):
    """Each list of lists is stored end to end, with the places at which its lists start."""

    texts: NDArray[np.uint8]  # each entry's source and target in turn
    text_starts: NDArray[np.int64]
    words: NDArray[np.uint32]  # each source's, and then a hash of them all
    word_starts: NDArray[np.int64]
    keys: NDArray[np.uint32]  # the different hashes, sorted
    postings: NDArray[np.uint32]  # the entries that have each, in order
    posting_starts: NDArray[np.int64]

    @classmethod
    def build(cls, pairs: Iterable[Pair]) -> Self:
        texts, words, hashes = bytearray(), array("I"), _Hashes()
        text_starts, word_starts = array("q", [0]), array("q", [0])
        for pair in pairs:
            if all(side.strip() and len(side) <= MAX_LINE_LENGTH for side in pair):
                for side in pair:
                    texts += side.encode(errors="replace")
                    text_starts.append(len(texts))
                words += hashes.of(pair[0])
                word_starts.append(len(words))
        flat, starts = np.asarray(words), np.asarray(word_starts)
        return cls(
            np.frombuffer(texts, np.uint8),
            np.asarray(text_starts),
            flat,
            starts,
            *_inverted(flat, starts),
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(np.asarray(np.load(folder / f"{name}.npy", "r")) for name in cls._fields))

    def save(self, folder: Path) -> None:
        for name, values in self._asdict().items():
            np.save(folder / f"{name}.npy", values)

    @property
    def size(self) -> int:
        return len(self.word_starts) - 1

    def pair(self, entry: int) -> Pair:
        start, middle, end = self.text_starts[2 * entry : 2 * entry + 3]
        return self.texts[start:middle].tobytes().decode(), self.texts[
            middle:end
        ].tobytes().decode()

    def alike(self, text: str) -> list[int]:
        """The entries whose sources have just these words, the latest first."""
        words = _Hashes().of(text)
        latest = (
            e for found in self._postings(words[-1:]) for e in found[::-1][:_POSTINGS].tolist()
        )
        return [entry for entry in latest if self._words(entry) == words[:-1].tolist()]

    def nearest(self, text: str, count: int, least: float) -> list[tuple[float, int]]:
        """Similarities and entries, the best first and then the latest."""
        hashes = _Hashes().of(text)
        words, lists, left = hashes[:-1].tolist(), list[NDArray[np.uint32]](), _POSTINGS
        for entries in sorted(self._postings(hashes), key=len):
            if lists and len(entries) > left:
                break
            lists.append(entries[-left:])
            left -= len(lists[-1])
        if not (lists and words):
            return []
        sizes = list(map(len, lists))
        weights = np.repeat([math.log(2 + self.size / size) for size in sizes], sizes)
        entries, places = np.unique(np.concatenate(lists), return_inverse=True)
        lengths = self.word_starts[entries + 1] - self.word_starts[entries] - 1
        shared = np.bincount(places, weights) / np.maximum(lengths, len(words))
        if len(entries) > _CANDIDATES:
            entries = entries[np.argpartition(shared, -_CANDIDATES)[-_CANDIDATES:]]
        similarity = Levenshtein.normalized_similarity
        found = ((similarity(words, self._words(entry)), entry) for entry in entries.tolist())
        return sorted((each for each in found if each[0] >= least), reverse=True)[:count]

    def _words(self, entry: int) -> list[int]:
        return self.words[self.word_starts[entry] : self.word_starts[entry + 1] - 1].tolist()

    def _postings(self, hashes: Sequence[int]) -> list[NDArray[np.uint32]]:
        wanted = np.unique(np.array(hashes, np.uint32))
        places = self.keys.searchsorted(wanted)
        places = places[self.keys.searchsorted(wanted, "right") > places]
        starts = self.posting_starts
        return [self.postings[a:b] for a, b in zip(starts[places], starts[places + 1], strict=True)]


class _Hashes(dict[str, int]):
    def __missing__(self, word: str) -> int:
        return self.setdefault(word, crc32(word.encode(errors="replace")))

    def of(self, text: str) -> "array[int]":
        hashes = array("I", map(self.__getitem__, words_of(text)))
        hashes.append(crc32(hashes))
        return hashes


def _inverted(words: NDArray[np.uint32], starts: NDArray[np.int64]) -> tuple[Any, Any, Any]:
    """Sorts each word with its entry as one 64-bit number, which is done in place."""
    pairs = np.empty((len(words), 2), "<u4")
    pairs[:, 0] = np.arange(len(starts) - 1, dtype=np.uint32).repeat(np.diff(starts))
    pairs[:, 1] = words
    numbers = pairs.view("<u8").ravel()
    numbers.sort()
    new = _is_new(numbers)
    postings, keys = pairs[:, 0][new], pairs[:, 1][new]
    firsts = np.flatnonzero(_is_new(keys))
    return keys[firsts], postings, np.append(firsts, len(keys))


def _is_new(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.concatenate([np.ones(min(len(values), 1), bool), values[1:] != values[:-1]])
