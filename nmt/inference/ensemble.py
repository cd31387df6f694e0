"""One or more models as a single distribution over the next word."""

import math
from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor

from nmt.inference.model import InferenceModel, RareWords
from nmt.model.decoders.base import Memory, State
from nmt.text.vocabulary import PAD


class Ensemble:
    def __init__(self, members: Sequence[InferenceModel], markers: int) -> None:
        """`markers` is how many of them follow the special symbols in the target vocabulary."""
        self.members, models = members, [member.model for member in members]
        self.markers, self.vocabulary_size = markers, models[0].config.target_words
        self.device = models[0].softmax_bias.device
        self.length_ratio = sum(model.config.length_ratio for model in models) / len(models)
        self._length_model = max((m.decoder for m in models), key=lambda d: d.needs_length)
        self.needs_length = self._length_model.needs_length

    def length_log_probability(self, source: Tensor, target_lengths: Tensor) -> Tensor:
        expected = self.length_ratio * (source != PAD).sum(1)
        return self._length_model.length_log_probability(expected, target_lengths)

    def start(
        self, source: Tensor, target_lengths: Tensor, steps: int
    ) -> tuple[tuple[State, ...], tuple[Memory, ...]]:
        states, memories = zip(
            *(m.model.start(source, target_lengths, steps) for m in self.members), strict=True
        )
        return states, memories

    def advance(
        self,
        words: Tensor,
        states: Sequence[State],
        memories: Sequence[Memory],
        common: int,
        rare: Sequence[RareWords | None],
    ) -> tuple[Tensor, Tensor | None, tuple[State, ...]]:
        """Read words [N]. Gives the members' mean log-probabilities and attention, and states."""
        each = zip(self.members, states, memories, rare, strict=True)
        steps = (m.advance(words, state, memory, own, common) for m, state, memory, own in each)
        distributions, weights, states = zip(*steps, strict=True)
        attention = [each for each in weights if each is not None]
        if len(attention) > 1:
            attention = [torch.stack(attention).mean(0)]
        mixed = distributions[0]
        if len(distributions) > 1:
            mixed = reduce(torch.logaddexp, distributions).sub_(math.log(len(distributions)))
        return mixed, attention[0] if attention else None, states
