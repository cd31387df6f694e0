"""One model, with what makes its step quick when the weights no longer change."""

import torch
from torch import Tensor, nn

from nmt.model.attention import Memory
from nmt.model.decoder import DecoderState
from nmt.model.frozen import frozen_operations
from nmt.model.int8 import has_int8, int8_layers, int8_product
from nmt.model.kernels import Product, fast_operations, has_bfloat16, prepared_product
from nmt.model.network import Model

_MAX_TABLE = 32_000_000  # numbers; in larger models the product that it saves is a small share


class Member:
    def __init__(self, model: Model, rough: bool) -> None:
        """With `rough`, a CPU multiplies in 8-bit integers and a GPU in bfloat16, if it can."""
        self._model, device = model.eval().requires_grad_(False), model.softmax_bias.device
        self._int8 = rough and has_int8(device)
        low = torch.bfloat16 if rough and has_bfloat16(device) else torch.float32
        self._dtype = dtype = low if device.type == "cuda" else torch.float32
        int8 = int8_layers(model) if self._int8 else {}
        faster = fast_operations(model, dtype, lambda x: int8.get(x) or _when_needed(x, dtype))
        if device.type == "cpu":
            faster = frozen_operations(model, faster, low)
        idle = [(part, _unchanged) for part in model.modules() if isinstance(part, nn.Dropout)]
        for part, function in (*faster.items(), *idle):
            part.forward = function
        self._softmaxes: dict[int, Product] = {}
        shape = model.config.target_words, model.decoder.input.out_features
        fits = device.type == "cpu" and shape[0] * shape[1] <= _MAX_TABLE
        self._table = torch.empty(shape, dtype=dtype) if fits else None
        self._tabled: set[int] = set()

    def advance(
        self, words: Tensor, state: DecoderState, memory: Memory
    ) -> tuple[Tensor, Tensor | None, DecoderState]:
        """Read words [N], and give the softmax's features, the attention and the new state."""
        model = self._model
        state, weights = model.decoder.step(self._inputs(words), state, memory)
        features = state.output
        if model.maxout or model.narrow:
            features = model.features(features, model.embed(model.target_embeddings, words))
        return features, weights, state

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
        model = self._model
        weight, bias = model.softmax_weight[words], model.softmax_bias[words]
        if self._int8:
            return int8_product(weight, bias, bounded=not (model.maxout or model.narrow))
        return prepared_product(weight, bias, self._dtype)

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
        return self._model.decoder.input(self._model.embed(self._model.target_embeddings, words))


def _unchanged(inputs: Tensor) -> Tensor:
    return inputs


def _when_needed(layer: nn.Linear, dtype: torch.dtype) -> Product:
    """A prepared weight is a copy, and the layers inside a fused scan are never called."""

    def first_call(inputs: Tensor) -> Tensor:
        part: nn.Module = layer
        part.forward = prepared_product(layer.weight, layer.bias, dtype)
        return part(inputs)

    return first_call
