"""Candidate lists (Jean et al. 2015, section 3.3): frequent words, and likely translations."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmt.rare.dictionary import Dictionary
from nmt.text.vocabulary import PAD, Vocabulary

_ROUNDING = 64  # oneDNN compiles a kernel for each new size


class Shortlist(NamedTuple):
    """The words that a batch may use, and each sentence's own among them."""

    common: int  # the first ids are in every list, so the special symbols keep their places
    words: NDArray[np.int64]  # [V'], those and the rest
    bias: NDArray[np.float32]  # [B, 1, V'], minus infinity outside the sentence's own list


class CandidateLists:
    def __init__(
        self, dictionary: Dictionary, vocabulary: Vocabulary, frequent: int, translations: int
    ) -> None:
        symbols = len(vocabulary) - len(vocabulary.words)
        self._common = common = min(len(vocabulary), symbols + frequent)  # ids go by frequency

        @lru_cache(maxsize=100_000)
        def rare_candidates(word: str) -> list[int]:
            options = vocabulary.encode([word, *dictionary.candidates(word)[:translations]])
            return [i for i in options if i >= common]

        self._rare_candidates = rare_candidates

    def for_batch(self, sources: Sequence[Sequence[str]]) -> Shortlist:
        common, columns = self._common, dict[int, int]()
        owns = [
            [columns.setdefault(i, len(columns)) for w in source for i in self._rare_candidates(w)]
            for source in sources
        ]
        rare = np.array([*columns, *[PAD] * (-len(columns) % _ROUNDING)], np.int64)
        words = np.concatenate([np.arange(common), rare])
        bias = np.zeros((len(sources), 1, len(words)), np.float32)
        bias[:, 0, common:] = -np.inf
        for row, own in zip(bias[:, 0, common:], owns, strict=True):
            row[own] = 0
        return Shortlist(common, words, bias)
