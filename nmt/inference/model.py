"""One model, with what makes its step quick when the weights no longer change."""

from functools import partial

import torch
from torch import Tensor

from nmt.model.decoders.base import Memory, State
from nmt.model.network import Model
from nmt.speed.convert import for_inference
from nmt.speed.hardware import is_gpu
from nmt.speed.products import Product, aligned, inference_product

_MAX_TABLE = 32_000_000  # numbers; in larger models the product that it saves is a small share


class InferenceModel:
    def __init__(self, model: Model, low_precision: bool) -> None:
        """In `low_precision`, a CPU multiplies in 8-bit integers and a GPU in bfloat16."""
        self.model, self._low_precision = for_inference(model, low_precision), low_precision
        self._softmaxes: dict[int, Product] = {}
        self._copies: list[tuple[Tensor, Tensor]] = []
        shape = model.config.target_words, model.decoder.input_size
        fits = not is_gpu(model.softmax_bias.device) and shape[0] * shape[1] <= _MAX_TABLE
        self._table = torch.empty(shape) if fits else None
        self._tabled: set[int] = set()

    def advance(
        self, words: Tensor, state: State, memory: Memory
    ) -> tuple[Tensor, Tensor | None, State]:
        """Read words [N], and give the softmax's features, the attention and the new state."""
        model = self.model
        (features, weights), state = model.decoder.step(self._inputs(words), state, memory)
        embedded = model.embed(model.target_embeddings, words) if model.maxout else features
        return model.features(features, embedded), weights, state

    def softmax(self, common: int, rare: Tensor | None = None) -> Product:
        """Logits of the first `common` words, which are prepared once, then of the `rare` ones."""
        if common not in self._softmaxes:
            self._softmaxes[common] = self._logits(slice(common))
        first = self._softmaxes[common]
        if rare is None or not len(rare):
            return first
        second = self._logits(rare)
        return lambda features: torch.cat([first(features), second(features)], 1)

    def _logits(self, words: Tensor | slice) -> Product:
        weight, bias = self.model.softmax_weight[words], self.model.softmax_bias[words]
        product = partial(
            inference_product, low_precision=self._low_precision, bounded=self.model.bounded
        )
        if not (is_gpu(weight.device) and isinstance(words, slice)):  # a list comes rounded
            return product(weight, bias)
        wider, count = [aligned(part, part.dtype) for part in (weight, bias)], len(weight)
        self._copies += zip(wider, (weight, bias), strict=True)
        logits = product(*wider)
        return lambda features: logits(features)[:, :count].contiguous()

    def refresh(self) -> None:
        """Follow weights that were changed in place. That takes a GPU, and full precision."""
        for copy, original in self._copies:
            copy[: len(original)] = original

    def _inputs(self, words: Tensor) -> Tensor:
        """A word's share of the first gates never changes, so each is computed only once."""
        if self._table is None:
            return self._project(words)
        if new := set(words.tolist()) - self._tabled:
            rows = torch.tensor(list(new))
            self._table.index_copy_(0, rows, self._project(rows))
            self._tabled |= new
        return self._table.index_select(0, words)

    def _project(self, words: Tensor) -> Tensor:
        return self.model.decoder.input(self.model.embed(self.model.target_embeddings, words))
