"""What a beam search chose at each step, and the hypotheses traced back from it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from nmt.text.vocabulary import EOS


class Hypothesis(NamedTuple):
    words: list[int]  # without the end symbol
    log_probability: float  # with it
    attention: NDArray[np.float32] | None  # [len(words), S]
    score: float = 0.0  # what hypotheses are ranked by


class _Step(NamedTuple):
    sentences: Tensor  # [B]
    words: Tensor  # [B, K]
    scores: Tensor  # [B, K]
    parents: Tensor  # [B, K], rows among this step's hypotheses before they were extended
    attention: Tensor | None  # of those rows


class History:
    def __init__(self, sentences: int, beam: int) -> None:
        self._shape = (sentences, beam)
        self._steps: list[_Step] = []

    def __len__(self) -> int:
        return len(self._steps)

    def add(
        self,
        sentences: Tensor,
        words: Tensor,
        scores: Tensor,
        parents: Tensor,
        attention: Tensor | None,
    ) -> None:
        self._steps.append(_Step(sentences, words, scores, parents, attention))

    def hypotheses(self) -> list[list[Hypothesis]]:
        """Follow every final beam's parents back to the first step, all at once."""
        words = np.full((*self._shape, len(self)), EOS)
        totals = np.full(self._shape, -np.inf)
        slots = np.broadcast_to(np.arange(self._shape[1]), self._shape).copy()
        ended = np.zeros(self._shape[0], bool)
        attention = None
        if (first := self._steps[0].attention) is not None:
            attention = np.zeros((*words.shape, first.shape[1]), np.float32)
        for t, step in reversed(list(enumerate(self._steps))):
            sentences, chosen, scores, parents = (part.cpu().numpy() for part in step[:4])
            width = chosen.shape[1]
            last = ~ended[sentences]
            totals[sentences[last], :width] = scores[last]
            ended[sentences] = True
            places = np.arange(len(sentences))[:, None], slots[sentences].clip(max=width - 1)
            words[sentences, :, t], rows = chosen[places], parents[places]
            if attention is not None and step.attention is not None:
                attention[sentences, :, t] = step.attention.cpu().numpy()[rows]
            slots[sentences] = rows % (self._steps[t - 1].words.shape[1] if t else 1)
        lengths = (words == EOS).argmax(2)
        return [
            [
                Hypothesis(
                    words[i, k, : lengths[i, k]].tolist(),
                    float(totals[i, k]),
                    None if attention is None else attention[i, k, : lengths[i, k]],
                )
                for k in np.flatnonzero(np.isfinite(totals[i]))
            ]
            for i in range(len(words))
        ]
