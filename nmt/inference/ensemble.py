"""One or more models as a single distribution over the next word."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor

from nmt.inference.model import InferenceModel
from nmt.model.decoders.base import Memory, State
from nmt.model.network import Model
from nmt.speed.products import Product
from nmt.text.vocabulary import PAD, SPECIALS


class StepOutput(NamedTuple):
    features: tuple[Tensor, ...]  # [N, F], what each member's softmax reads
    attention: Tensor | None  # [N, S], the mean of the members that have any
    states: tuple[State, ...]


class Ensemble:
    def __init__(self, models: Sequence[Model], markers: int, low_precision: bool) -> None:
        """`markers` is how many of them follow the special symbols in the target vocabulary."""
        self.members = [InferenceModel(model, low_precision) for model in models]
        self.markers, self.vocabulary_size = markers, models[0].config.target_words
        self.device = models[0].softmax_bias.device
        self.length_ratio = sum(model.config.length_ratio for model in models) / len(models)
        self._length_model = max((m.decoder for m in models), key=lambda d: d.needs_length)
        self.needs_length = self._length_model.needs_length

    def softmaxes(self) -> list[Product]:
        return [member.softmax(self.vocabulary_size) for member in self.members]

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
        self, words: Tensor, states: Sequence[State], memories: Sequence[Memory]
    ) -> StepOutput:
        """Read the latest words [N]."""
        steps = map(InferenceModel.advance, self.members, [words] * len(states), states, memories)
        features, weights, states = zip(*steps, strict=True)
        attention = [each for each in weights if each is not None]
        if len(attention) > 1:
            attention = [torch.stack(attention).mean(0)]
        return StepOutput(features, attention[0] if attention else None, states)

    def predict(
        self, features: Sequence[Tensor], softmaxes: Sequence[Product], bias: Tensor | None = None
    ) -> Tensor:
        """The log of the members' mean probabilities [N, V]. `bias` [B, 1, V] joins the logits."""
        distributions = []
        for rows, softmax in zip(features, softmaxes, strict=True):
            logits = softmax(rows).float()
            if bias is not None:
                logits.view(len(bias), -1, logits.shape[1]).add_(bias)
            distributions.append(torch.log_softmax(logits, -1, out=logits))
        mixed = distributions[0]
        if len(distributions) > 1:
            mixed = reduce(torch.logaddexp, distributions).sub_(math.log(len(distributions)))
        if self.markers:
            _pool(mixed.narrow(1, len(SPECIALS), self.markers))
        return mixed

    def likeliest_markers(self, features: Sequence[Tensor]) -> Tensor:
        """Their ids [N]. A lone model's order needs no sum over the rest of the vocabulary."""
        first, end = len(SPECIALS), len(SPECIALS) + self.markers
        if len(self.members) == 1:
            return first + self.members[0].softmax(end)(features[0])[:, first:].argmax(1)
        return first + self.predict(features, self.softmaxes())[:, first:end].argmax(1)


def _pool(markers: Tensor) -> None:
    """Give the likeliest marker the probability of them all, in place.

    Markers are one choice, an unknown word, split by offset. Left apart, each loses to a known
    word that is less likely than their sum, and names get translated as something else.
    """
    share, likeliest = markers.log_softmax(1).max(1, keepdim=True)
    total = markers.gather(1, likeliest).sub_(share)
    markers.fill_(-math.inf).scatter_(1, likeliest, total)
