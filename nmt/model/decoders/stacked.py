"""What the classic decoders share: a stack of cells, and the uses of the encoder's summary."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from nmt.model.attention import Attention
from nmt.model.cells import CELLS, CellState
from nmt.model.decoders.base import Decoded, Decoder
from nmt.model.encoder import Encoded, Encoder
from nmt.settings.model import ModelSettings


class Stack(NamedTuple):
    layers: tuple[CellState, ...]
    position: Tensor  # [N], steps taken

    @property
    def top(self) -> Tensor:
        return self.layers[-1][0]


class StackedDecoder(Decoder):
    attention: Attention

    def __init__(self, settings: ModelSettings, encoder: Encoder, fed_size: int = 0) -> None:
        """`fed_size` is the width of what the first cell reads besides the word and the summary."""
        super().__init__(settings, encoder)
        size, cell = settings.hidden_size, CELLS[settings.cell]
        gates, summary_size = cell.gates * size, encoder.summary_size
        self.cells = nn.ModuleList(cell(size) for _ in range(settings.layers))
        self.input, self.input_size = nn.Linear(settings.embedding_size, gates), gates
        self.between = nn.ModuleList(nn.Linear(size, gates) for _ in range(settings.layers - 1))
        if self.attends:
            self.attention = Attention(settings, encoder.width)
        self.dropout = nn.Dropout(settings.dropout)

        self.condense = self.bridge = None
        if settings.feed_summary and settings.recurrent_encoder:  # Cho 2014a: c = tanh(V h)
            self.condense, summary_size = nn.Linear(summary_size, size), size
        if settings.start == "summary":
            self.bridge = nn.Linear(summary_size, settings.layers * size)
        fed_size += summary_size * settings.feed_summary
        self.feed = nn.Linear(fed_size, gates, bias=False) if fed_size else None
        self.output_size = size + fed_size * (settings.output == "maxout")

    def first_state(self, encoded: Encoded) -> tuple[Stack, Tensor | None]:
        """And the summary [B, W], if it is to be fed at every step."""
        summary, layers = encoded.summary, encoded.finals
        if self.condense:
            summary = self.condense(summary).tanh()
        if not layers:
            shape = (summary.shape[0], len(self.cells), self.settings.hidden_size)
            hidden = self.bridge(summary).tanh() if self.bridge else summary.new_zeros(shape)
            layers = tuple(map(CELLS[self.settings.cell].start, hidden.view(shape).unbind(1)))
        position = summary.new_zeros(summary.shape[0], dtype=torch.long)
        return Stack(layers, position), summary if self.settings.feed_summary else None

    def recur(self, word: Tensor, fed: list[Tensor], stack: Stack) -> Stack:
        if fed:
            word = word + self.feed(torch.cat(fed, -1) if len(fed) > 1 else fed[0])  # type: ignore[misc]
        layers = [self.cells[0](word, stack.layers[0])]
        for layer, between in enumerate(self.between, 1):
            input_gates = between(self.dropout(layers[-1][0]))
            layers.append(self.cells[layer](input_gates, stack.layers[layer]))
        return Stack(tuple(layers), stack.position + 1)

    def emit(self, stack: Stack, fed: list[Tensor], attention: Tensor | None = None) -> Decoded:
        """The top state. A maxout layer also reads what the cells were fed."""
        maxout = self.settings.output == "maxout"
        output = torch.cat([stack.top, *fed], -1) if maxout else stack.top
        return Decoded(self.dropout(output), attention)


def for_each_hypothesis(summary: Tensor | None, hypotheses: int) -> list[Tensor]:
    """The summary as [N, W], in a list that is empty if there is none."""
    if summary is None:
        return []
    return [summary[:, None].expand(-1, hypotheses // summary.shape[0], -1).flatten(0, 1)]
