"""One model as search sees it, and what makes its step quick when the weights no longer change."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from nmt.model.decoders.base import Memory, State
from nmt.model.network import Model
from nmt.speed.convert import for_inference
from nmt.speed.hardware import is_gpu
from nmt.speed.products import Product, aligned, inference_product
from nmt.text.vocabulary import PAD

_MAX_TABLE = 32_000_000  # numbers; in larger models the product that it saves is a small share


class RareWords(NamedTuple):
    """The softmax's rows for each sentence's own part of a shortlist."""

    weight: Tensor  # [B, F, R]
    bias: Tensor  # [B, 1, R], minus infinity for padding


class InferenceModel:
    def __init__(self, model: Model) -> None:
        self.model = model

    def rare_words(self, words: Tensor) -> RareWords:
        weight = F.embedding(words, self.model.softmax_weight).transpose(1, 2).contiguous()
        bias = F.embedding(words, self.model.softmax_bias[:, None])[..., 0]
        return RareWords(weight, bias.where(words != PAD, -math.inf)[:, None])

    def advance(
        self, words: Tensor, state: State, memory: Memory, rare: RareWords | None, common: int
    ) -> tuple[Tensor, Tensor | None, State]:
        """Read words [N]. Gives the next one's log-probabilities, the attention and the state."""
        model = self.model
        (outputs, weights), state = model.decoder.step(self.inputs(words), state, memory)
        embedded = model.embed(model.target_embeddings, words) if model.maxout else outputs
        features = model.features(outputs, embedded)
        logits = self.logits(features, common).float()
        if rare:
            by_sentence = features.float().unflatten(0, (rare.weight.shape[0], -1))
            logits = torch.cat([logits, (by_sentence @ rare.weight + rare.bias).flatten(0, 1)], 1)
        spare = None if torch.compiler.is_exporting() else logits  # fresh memory is slow to touch
        return torch.log_softmax(logits, 1, out=spare), weights, state

    def inputs(self, words: Tensor) -> Tensor:
        return self.model.decoder.input(self.model.embed(self.model.target_embeddings, words))

    def logits(self, features: Tensor, common: int) -> Tensor:
        """Those of the first `common` words."""
        model = self.model
        return F.linear(features, model.softmax_weight[:common], model.softmax_bias[:common])


class PreparedModel(InferenceModel):
    def __init__(self, model: Model, low_precision: bool) -> None:
        """In `low_precision`, products are in bfloat16 where it is built in."""
        super().__init__(for_inference(model, low_precision))
        self._low_precision = low_precision
        self._softmaxes: dict[int, Product] = {}
        self._copies: list[tuple[Tensor, Tensor]] = []
        shape = model.config.target_words, model.decoder.input_size
        fits = not is_gpu(model.softmax_bias.device) and shape[0] * shape[1] <= _MAX_TABLE
        self._table = torch.empty(shape) if fits else None
        self._tabled: set[int] = set()

    def inputs(self, words: Tensor) -> Tensor:
        """A word's share of the first gates never changes, so each is computed only once."""
        if self._table is None:
            return super().inputs(words)
        if new := set(words.tolist()) - self._tabled:
            rows = torch.tensor(list(new))
            self._table.index_copy_(0, rows, super().inputs(rows))
            self._tabled |= new
        return self._table.index_select(0, words)

    def logits(self, features: Tensor, common: int) -> Tensor:
        if common not in self._softmaxes:
            parts = [self.model.softmax_weight[:common], self.model.softmax_bias[:common]]
            if is_gpu(features.device):
                self._copies += ((aligned(part, part.dtype), part) for part in parts)
                parts = [wider for wider, _ in self._copies[-2:]]
            self._softmaxes[common] = inference_product(parts[0], parts[1], self._low_precision)
        return self._softmaxes[common](features)[:, :common].contiguous()

    def refresh(self) -> None:
        """Follow weights that were changed in place. That takes a GPU, and full precision."""
        for copy, original in self._copies:
            copy[: len(original)] = original
