"""One or more models as a single distribution over the next word."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from nmt.model.attention import Memory
from nmt.model.decoder import DecoderState
from nmt.model.kernels import Product, fast_operations, prepared_product
from nmt.model.network import Model
from nmt.text.vocabulary import EOS, PAD, SPECIALS


class Prediction(NamedTuple):
    log_probabilities: Tensor  # [N, V]
    attention: Tensor | None  # [N, S], the mean of the members that have any
    states: tuple[DecoderState, ...]


class Shortlist(NamedTuple):
    """The words that a batch may use, and each sentence's own among them."""

    words: Tensor  # [V'], sorted, so that the special symbols keep their ids
    bias: Tensor  # [B, 1, V'], minus infinity outside the sentence's own list


class Ensemble:
    """Takes the models over for inference: their weights must not change afterwards."""

    def __init__(
        self, models: Sequence[Model], dtype: torch.dtype = torch.float32, markers: int = 0
    ) -> None:
        """`markers` is how many of them follow the special symbols in the target vocabulary."""
        self.models, self.dtype = models, dtype
        self.markers = slice(len(SPECIALS), len(SPECIALS) + markers) if markers else None
        self.device = models[0].softmax_bias.device
        for model in models:
            model.eval().requires_grad_(False)
            faster = fast_operations(
                model, dtype, lambda x: prepared_product(x.weight, x.bias, dtype)
            )
            for part, function in faster.items():
                part.forward = function
        self.softmaxes = self.narrowed_softmaxes(slice(None))

    @property
    def attends(self) -> bool:
        return any(model.decoder.attention for model in self.models)

    @property
    def needs_length(self) -> bool:
        return any(model.needs_length for model in self.models)

    @property
    def length_ratio(self) -> float:
        return sum(model.blueprint.length_ratio for model in self.models) / len(self.models)

    def narrowed_softmaxes(self, words: Tensor | slice) -> list[Product]:
        return [
            prepared_product(model.softmax_weight[words], model.softmax_bias[words], self.dtype)
            for model in self.models
        ]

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
        self, source: Tensor, target_lengths: Tensor
    ) -> tuple[tuple[DecoderState, ...], tuple[Memory, ...]]:
        steps = int(target_lengths.max())
        states, memories = zip(
            *(m.start(source, target_lengths, steps) for m in self.models), strict=True
        )
        return states, memories

    def step(
        self,
        words: Tensor,
        states: Sequence[DecoderState],
        memories: Sequence[Memory],
        softmaxes: Sequence[Product],
        bias: Tensor | None = None,
    ) -> Prediction:
        """Read the latest words [N], and average the members' probabilities for the next."""
        distributions, attention, advanced = [], [], []
        for model, state, memory, softmax in zip(
            self.models, states, memories, softmaxes, strict=True
        ):
            embedded = model.embed(model.target_embeddings, words)
            state, weights = model.decoder.step(model.decoder.input(embedded), state, memory)
            logits = softmax(model.features(state.output, embedded)).float()
            if bias is not None:
                logits.unflatten(0, (len(bias), -1)).add_(bias)
            distributions.append(torch.log_softmax(logits, -1, out=logits))
            advanced.append(state)
            if weights is not None:
                attention.append(weights.float())
        mixed = distributions[0]
        if len(distributions) > 1:
            mixed = torch.stack(distributions).logsumexp(0) - math.log(len(distributions))
        if self.markers:
            _pool(mixed[:, self.markers])
        if len(attention) > 1:
            attention = [torch.stack(attention).mean(0)]
        return Prediction(mixed, attention[0] if attention else None, tuple(advanced))


def _pool(markers: Tensor) -> None:
    """Give the likeliest marker the probability of them all, in place.

    Markers are one choice, an unknown word, split by offset. Left apart, each loses to a known
    word that is less likely than their sum, and names get translated as something else.
    """
    total, likeliest = markers.logsumexp(1, keepdim=True), markers.argmax(1, keepdim=True)
    markers.fill_(-math.inf).scatter_(1, likeliest, total)


def select_rows(nested: Any, rows: Tensor) -> Any:
    """Index the first dimension of every tensor inside tuples and named tuples."""
    if isinstance(nested, tuple):
        return getattr(nested, "_make", tuple)(select_rows(part, rows) for part in nested)
    return None if nested is None else nested.index_select(0, rows)
