"""After RNMT+ (Chen et al. 2018): residual recurrent layers, each followed by multi-head attention.

There is no input feeding. So training runs each layer over the whole sentence at once, and search
steps through the same layers.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from nmt.model.attention import masking_bias
from nmt.model.cells import CELLS, CellState
from nmt.model.decoders.base import Decoded, Decoder
from nmt.model.encoder import Encoded, Encoder
from nmt.model.recurrent import SteppedScan
from nmt.model.residual import AddAndNorm
from nmt.settings.model import ModelSettings


class _Source(NamedTuple):
    keys: Tensor  # [B, heads, H / heads, S]
    values: Tensor  # [B, heads, S, H / heads]


_State = tuple[CellState, ...]
_Memory = tuple[Tensor, tuple[_Source, ...]]  # the bias [B, 1, 1, S], and each layer's source


class MultiHeadAttention(nn.Module):
    """Vaswani et al. 2017, section 3.2.

    Its small products stay in float32: for bfloat16, oneDNN would keep code for every two lengths.
    """

    def __init__(self, size: int, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.scale = heads, (size // heads) ** -0.5
        self.key_value = nn.Linear(width, 2 * size)
        self.query = nn.Linear(size, size)
        self.output = nn.Linear(size, size)

    def remember(self, states: Tensor) -> _Source:
        keys, values = self.key_value(states).float().unflatten(2, (2, self.heads, -1)).unbind(2)
        keys = keys.permute(0, 2, 3, 1).contiguous() * self.scale
        return _Source(keys, values.transpose(1, 2).contiguous())

    def forward(self, queries: Tensor, source: _Source, bias: Tensor) -> tuple[Tensor, Tensor]:
        """For each sentence's queries [B, Q, H]: contexts, and the first head's weights."""
        split = self.query(queries).float().unflatten(2, (self.heads, -1)).transpose(1, 2)
        weights = (split @ source.keys + bias).softmax(-1)  # [B, heads, Q, S]
        return self.output((weights @ source.values).transpose(1, 2).flatten(2)), weights[:, 0]


class _Layer(nn.Module):
    def __init__(self, settings: ModelSettings, input_size: int, width: int) -> None:
        super().__init__()
        size = settings.hidden_size
        self.scan = SteppedScan(settings.cell, input_size, size)
        self.after_scan = AddAndNorm(size, settings.dropout, recurrent=True)
        self.attention = MultiHeadAttention(size, width, settings.heads)
        self.after_attention = AddAndNorm(size, settings.dropout)

    def attend(self, inputs: Tensor, hidden: Tensor, source: _Source, bias: Tensor) -> Decoded:
        """From the layer's inputs and its cell's states, both [B, Q, ...]."""
        queries = self.after_scan(inputs, hidden)
        context, weights = self.attention(queries, source, bias)
        return Decoded(self.after_attention(queries, context), weights)


class RNMTDecoder(Decoder):
    """Its attention is that of the last layer's first head, which word links can guide."""

    attends, stepwise = True, False
    layers: Any

    def __init__(self, settings: ModelSettings, encoder: Encoder) -> None:
        super().__init__(settings, encoder)
        self.input, self.input_size = nn.Identity(), settings.embedding_size
        self.output_size = size = settings.hidden_size
        inputs = [settings.embedding_size] + [size] * (settings.layers - 1)
        self.layers = nn.ModuleList(_Layer(settings, each, encoder.width) for each in inputs)
        self.feed_forward = nn.Sequential(
            nn.Linear(size, 2 * size),
            nn.ReLU(),
            nn.Linear(2 * size, size),
        )
        self.after_feed_forward = AddAndNorm(size, settings.dropout)

    def start(self, encoded: Encoded, target_lengths: Tensor, steps: int) -> tuple[_State, _Memory]:
        sources = tuple(layer.attention.remember(encoded.states) for layer in self.layers)
        zeros = encoded.states.new_zeros(encoded.states.shape[0], self.output_size)
        state = (CELLS[self.settings.cell].start(zeros),) * len(self.layers)
        return state, (masking_bias(encoded.mask, torch.float32)[:, None, None], sources)

    def step(self, word: Tensor, state: _State, memory: _Memory) -> tuple[Decoded, _State]:
        (bias, sources), states = memory, []
        x = word.unflatten(0, (bias.shape[0], -1))  # [B, K, E]
        for layer, before, source in zip(self.layers, state, sources, strict=True):
            states.append(layer.scan.step(x.flatten(0, 1), before))
            x, weights = layer.attend(x, states[-1][0].unflatten(0, x.shape[:2]), source, bias)
        x = self.after_feed_forward(x, self.feed_forward(x))
        return Decoded(x.flatten(0, 1), weights.flatten(0, 1)), tuple(states)

    def forward(self, embedded: Tensor, state: _State, memory: _Memory) -> Decoded:
        x, (bias, sources) = embedded.transpose(0, 1), memory  # [B, T, E]
        for layer, source in zip(self.layers, sources, strict=True):
            (hidden,) = layer.scan(x.transpose(0, 1))
            x, weights = layer.attend(x, hidden.transpose(0, 1), source, bias)
        x = self.after_feed_forward(x, self.feed_forward(x))
        return Decoded(x.transpose(0, 1), weights.transpose(0, 1))
