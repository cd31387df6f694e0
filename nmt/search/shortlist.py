"""Candidate lists (Jean et al. 2015, section 3.3): frequent words, and likely translations."""

from collections.abc import Sequence

import numpy as np
import torch

from nmt.rare.dictionary import Dictionary
from nmt.search.ensemble import Shortlist
from nmt.text.vocabulary import Vocabulary


class CandidateLists:
    def __init__(
        self, dictionary: Dictionary, vocabulary: Vocabulary, frequent: int, translations: int
    ) -> None:
        self._dictionary, self._vocabulary, self._translations = (
            dictionary,
            vocabulary,
            translations,
        )
        symbols = len(vocabulary) - len(vocabulary.words)
        self._common = min(len(vocabulary), symbols + frequent)  # ids go by frequency

    def for_batch(self, sources: Sequence[Sequence[str]], device: torch.device) -> Shortlist:
        allowed = np.zeros((len(sources), len(self._vocabulary)), bool)
        allowed[:, : self._common] = True
        for own, source in zip(allowed, sources, strict=True):
            options = [
                t for w in source for t in self._dictionary.candidates(w)[: self._translations]
            ]
            own[self._vocabulary.encode([*source, *options])] = True
        words = np.flatnonzero(allowed.any(0))
        bias = np.where(allowed[:, None, words], np.float32(0), -np.inf)
        return Shortlist(torch.from_numpy(words).to(device), torch.from_numpy(bias).to(device))
