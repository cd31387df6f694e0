"""One or more models as a single distribution over the next word."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import torch
from torch import Tensor

from nmt.model.attention import Memory
from nmt.model.decoder import DecoderState
from nmt.model.kernels import Product
from nmt.model.network import Model
from nmt.search.member import Member
from nmt.text.vocabulary import EOS, PAD, SPECIALS


class Advanced(NamedTuple):
    features: tuple[Tensor, ...]  # [N, F], what each member's softmax reads
    attention: Tensor | None  # [N, S], the mean of the members that have any
    states: tuple[DecoderState, ...]


class Ensemble:
    """Takes the models over for inference: their weights must not change afterwards."""

    def __init__(self, models: Sequence[Model], markers: int = 0, *, rough: bool = False) -> None:
        """`markers` is how many of them follow the special symbols in the target vocabulary."""
        self.models, self.markers = models, markers
        self.members = [Member(model, rough) for model in models]
        self.device = models[0].softmax_bias.device
        self.attends = any(model.decoder.attention for model in models)
        self.needs_length = any(model.needs_length for model in models)
        self.length_ratio = sum(model.config.length_ratio for model in models) / len(models)
        self.vocabulary_size = models[0].config.target_words

    def softmaxes(self) -> list[Product]:
        return [member.softmax(self.vocabulary_size) for member in self.members]

    def padded(self, rows: Sequence[Sequence[int]]) -> Tensor:
        width = max(1, *map(len, rows))
        filled = [[*row, *[PAD] * (width - len(row))] for row in (row or [EOS] for row in rows)]
        return torch.tensor(filled, device=self.device)

    def length_log_probability(self, source: Tensor, target_lengths: Tensor) -> Tensor:
        """RCTM II's Poisson term for lengths that count the end symbol; zero for other models."""
        if not self.needs_length:
            return torch.zeros(len(source), device=self.device)
        words, mean = target_lengths - 1, self.length_ratio * (source != PAD).sum(1)
        return words * mean.log() - mean - torch.lgamma(words + 1)

    def start(
        self, source: Tensor, target_lengths: Tensor, steps: int
    ) -> tuple[tuple[DecoderState, ...], tuple[Memory, ...]]:
        states, memories = zip(
            *(m.start(source, target_lengths, steps) for m in self.models), strict=True
        )
        return states, memories

    def advance(
        self, words: Tensor, states: Sequence[DecoderState], memories: Sequence[Memory]
    ) -> Advanced:
        """Read the latest words [N]."""
        steps = map(Member.advance, self.members, [words] * len(states), states, memories)
        features, weights, states = zip(*steps, strict=True)
        attention = [each for each in weights if each is not None]
        if len(attention) > 1:
            attention = [torch.stack(attention).mean(0)]
        return Advanced(features, attention[0] if attention else None, states)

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


def map_tensors(function: Callable[[Tensor], Tensor], nested: Any) -> Any:
    """Apply `function` to every tensor inside tuples and named tuples."""
    if isinstance(nested, tuple):
        parts = [map_tensors(function, part) for part in nested]
        return tuple.__new__(type(nested), parts)
    return None if nested is None else function(nested)


def select_rows(nested: Any, rows: Tensor) -> Any:
    return map_tensors(lambda tensor: tensor.index_select(0, rows), nested)
