"""What a beam search chose at each step, and the hypotheses traced back from it."""

import math
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmt.text.vocabulary import EOS


class Hypothesis(NamedTuple):
    words: list[int]  # without the end symbol
    log_probability: float  # with it
    attention: NDArray[np.float32] | None  # [len(words), S]
    score: float = 0.0  # what hypotheses are ranked by

    def trimmed(self, width: int) -> "Hypothesis":
        """With the attention to any source token past `width` given to the last one before."""
        if self.attention is None:
            return self
        return self._replace(attention=np.add.reduceat(self.attention, range(width), 1))


class Choices(NamedTuple):
    """One step's."""

    words: NDArray[np.int64]  # [B, K, 1]
    scores: NDArray[np.float32]  # [B, K, 1]
    parents: NDArray[np.int64]  # [B, K, 1], rows among the N hypotheses that were extended
    attention: NDArray[np.float32] | None = None  # [N, S]


class History:
    """Choices are numbered in the order made."""

    def __init__(self, sentences: int, width: int = 1) -> None:
        self._steps: list[Choices] = []
        self._sentences = np.arange(sentences)  # those still going
        self._latest = np.full((sentences, width), -1)  # the last choice of their hypotheses
        self._extended: list[NDArray[np.int64]] = []  # what that was before each step
        self._final: dict[int, NDArray[np.int64]] = {}
        self._size = 0

    def add(self, choices: Choices) -> None:
        self._steps.append(choices)
        self._extended.append(self._latest)
        start, self._size = self._size, self._size + choices.words.size
        self._latest = np.arange(start, self._size).reshape(len(self._sentences), -1)

    def keep(self, going: Sequence[bool]) -> None:
        """Later steps will have rows only for the sentences that are still going."""
        kept = np.array(going)
        self._final.update(zip(self._sentences[~kept].tolist(), self._latest[~kept], strict=True))
        self._sentences, self._latest = self._sentences[kept], self._latest[kept]

    def hypotheses(self, count: int) -> list[list[Hypothesis]]:
        """Follow the first `count` of every final beam back to the first step, all at once."""
        self.keep([False] * len(self._sentences))
        *fields, weights = zip(*self._steps, strict=True)
        words, scores, rows = (np.concatenate(field, axis=None) for field in fields)
        first_rows = np.cumsum([0, *(extended.size for extended in self._extended[:-1])])
        rows += first_rows.repeat([step.words.size for step in self._steps])
        # Before the first step comes choice -1: an end symbol that follows itself.
        previous = np.append(np.concatenate(self._extended, axis=None)[rows], -1)
        words = np.append(words, EOS)

        finals = [self._final[i][:count] for i in range(len(self._final))]
        lasts = np.concatenate(finals)
        paths = np.empty((len(lasts), len(self._steps)), np.int64)
        paths[:, -1] = lasts
        for t in reversed(range(1, len(self._steps))):
            paths[:, t - 1] = previous[paths[:, t]]
        real = words[paths] != EOS
        chosen = paths[real]
        written, attention = words[chosen].tolist(), None
        if weights[0] is not None:
            attention = np.concatenate(weights)[rows[chosen]]
        spans = pairwise([0, *real.sum(1).cumsum().tolist()])
        found = (
            Hypothesis(written[a:b], total, None if attention is None else attention[a:b])
            for (a, b), total in zip(spans, scores[lasts].tolist(), strict=True)
        )
        return [
            [h for h in islice(found, len(final)) if math.isfinite(h.log_probability)]
            for final in finals
        ]
