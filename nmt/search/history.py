"""What a beam search chose at each step, and the hypotheses traced back from it."""

import math
from collections.abc import Callable
from itertools import islice, pairwise
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from nmt.search.nested import select_sentences
from nmt.text.vocabulary import EOS

Array = TypeVar("Array")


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


class Choices(NamedTuple, Generic[Array]):
    """One step's, or those of several along a first dimension."""

    words: Array  # [B, K, 1]
    scores: Array  # [B, K, 1]
    parents: Array  # [N], rows among the N hypotheses that were extended
    attention: Array | None = None  # [N, S], of those


# From a search as nested arrays: the same some steps later, their choices, and who goes on [B].
Advance = Callable[[Any], tuple[Any, Choices[NDArray[Any]], NDArray[np.bool_]]]


class History:
    """Choices are numbered in the order made."""

    def __init__(self, sentences: int, beam: int) -> None:
        self._choices: list[Choices[NDArray[Any]]] = []  # each has its parent's row, over all steps
        self._previous: list[NDArray[np.int64]] = []  # and the choice that made that parent
        self._going = np.arange(sentences)
        self._latest = np.full((sentences, beam), -1)  # each hypothesis' last choice
        self._size = self.steps = 0

    @classmethod
    def of(cls, advance: Advance, search: Any, sentences: int, beam: int) -> Self:
        """Advance until all sentences are done, dropping each from the batch when it is."""
        history = cls(sentences, beam)
        while True:
            search, choices, going = advance(search)
            history.add(choices)
            if not going.any():
                return history
            search = select_sentences(search, going, len(going))
            history._going = history._going[going]

    def add(self, choices: Choices[NDArray[Any]]) -> None:
        """Several steps of the sentences that are still going."""
        steps, width = choices.parents.shape
        start, self._size = self._size, self._size + steps * width
        rows = choices.parents + np.arange(start, self._size, width)[:, None]
        previous = rows - width
        previous[0] = self._latest[self._going].take(choices.parents[0])
        last = np.arange(self._size - width, self._size)
        self._latest[self._going] = last.reshape(len(self._going), -1)
        self._choices.append(choices._replace(parents=rows))
        self._previous.append(previous)
        self.steps += steps

    def hypotheses(self, count: int) -> list[list[Hypothesis]]:
        """Follow the first `count` of every final beam back to the first step, all at once."""
        said, scores, rows, weights = zip(*self._choices, strict=True)
        # Before the first step comes choice -1: an end symbol that follows itself.
        previous = np.concatenate([*self._previous, [-1]], axis=None)
        words = np.concatenate([*said, [EOS]], axis=None)
        lasts = self._latest[:, :count]
        backwards = [lasts.ravel()]
        for _ in range(self.steps - 1):
            backwards.append(previous[backwards[-1]])
        paths = np.array(backwards[::-1]).T
        real = words[paths] != EOS
        chosen = paths[real]
        written, attention = words[chosen].tolist(), None
        if weights[0] is not None:
            by_row = np.concatenate([each.reshape(-1, each.shape[-1]) for each in weights])
            attention = by_row[np.concatenate(rows, axis=None)[chosen]]
        spans = pairwise([0, *real.sum(1).cumsum().tolist()])
        totals = np.concatenate(scores, axis=None)[backwards[0]].tolist()
        found = (
            Hypothesis(written[a:b], total, None if attention is None else attention[a:b])
            for (a, b), total in zip(spans, totals, strict=True)
        )
        return [
            [h for h in islice(found, lasts.shape[1]) if math.isfinite(h.log_probability)]
            for _ in lasts
        ]
