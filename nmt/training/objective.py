"""The training loss of one batch."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from nmt.model.network import Model
from nmt.settings.training import TrainSettings
from nmt.speed.convert import for_training
from nmt.speed.deferred import DeferredLinear
from nmt.speed.softmax import softmax_loss
from nmt.text.vocabulary import PAD
from nmt.training.buckets import UNLINKED


class Batch(NamedTuple):
    source: Tensor  # [B, S]
    target: Tensor  # [B, T], each row closed by the end symbol
    linked: Tensor  # [B, T], the source position of each target word, or UNLINKED
    partition: Tensor  # the sorted words of the softmax; empty for the whole vocabulary

    @property
    def steps(self) -> int:
        return self.source.shape[1] + self.target.shape[1]


class Objective(nn.Module):
    """With `fixed_shapes`, no shape depends on the data and no value is read on the host."""

    def __init__(
        self, model: Model, settings: TrainSettings, dtype: torch.dtype, *, fixed_shapes: bool
    ) -> None:
        super().__init__()
        self.model, self.settings = for_training(model, dtype), settings
        self._deferred = [m for m in self.model.modules() if isinstance(m, DeferredLinear)]
        self.dtype, self.fixed_shapes = dtype, fixed_shapes

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The summed loss to differentiate, and its part that is negative log-probability."""
        if not self.settings.consistency:
            return self._losses(batch)
        twice = (rows.repeat_interleave(2, 0) for rows in batch[:3])  # each with its own dropout
        loss, nll = self._losses(Batch._make((*twice, batch.partition)))
        return loss / 2, nll / 2

    def _losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        settings = self.settings
        model, labels = self.model, batch.target.T.flatten()
        outputs, embedded, attention = model(batch.source, batch.target)
        outputs, embedded = outputs.flatten(0, 1), embedded.flatten(0, 1)
        # An epoch's last micro-batch may be padding alone, and a product needs rows.
        if not self.fixed_shapes and len(real := (labels != PAD).nonzero()[:, 0]):
            outputs, embedded, labels = (
                x.index_select(0, real) for x in (outputs, embedded, labels)
            )
        features = model.features(outputs, embedded).to(self.dtype)
        for layer in self._deferred:
            layer.finish()
        weight, token_weights = model.softmax_weight, (labels != PAD).float()
        bias: Tensor = model.softmax_bias
        if len(words := batch.partition):
            weight, bias = weight.index_select(0, words), bias.index_select(0, words)
            labels = torch.searchsorted(words, labels)
        loss = softmax_loss(
            features,
            weight,
            bias,
            labels,
            token_weights,
            settings.label_smoothing,
            settings.consistency,
        )
        if attention is None or not settings.alignment_weight:
            return loss, loss.detach()
        guidance = alignment_loss(attention, batch.linked.T)
        return loss + settings.alignment_weight * guidance, loss.detach()


def alignment_loss(attention: Tensor, linked: Tensor) -> Tensor:
    """Cross-entropy of attention [T, B, S] with the linked positions [T, B]."""
    weights = attention.gather(2, linked.clamp(min=0)[:, :, None])[:, :, 0].float()
    return -((weights + 1e-4).log() * (linked != UNLINKED)).sum()  # a window may exclude the link
