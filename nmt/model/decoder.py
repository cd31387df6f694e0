"""The decoder: one step, which training, scoring and search all loop over."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from nmt.model.attention import Attention, Memory
from nmt.model.cells import CELLS, CellState
from nmt.model.recurrent import Encoded, take
from nmt.settings.model import ModelSettings


class DecoderState(NamedTuple):
    layers: tuple[CellState, ...]
    output: Tensor  # [N, O], what the output layer reads
    position: Tensor  # [N], steps taken; advanced only by the architectures that read it


class Decoder(nn.Module):
    def __init__(self, settings: ModelSettings, width: int, summary_size: int) -> None:
        """`width` and `summary_size` are those of the encoder's states and summary."""
        super().__init__()
        self.settings, size = settings, settings.hidden_size
        self.cells = nn.ModuleList(CELLS[settings.cell](size) for _ in range(settings.layers))
        gates = CELLS[settings.cell].gates * size
        self.input = nn.Linear(settings.embedding_size, gates)
        self.between = nn.ModuleList(nn.Linear(size, gates) for _ in range(settings.layers - 1))
        self.attention = Attention(settings, width) if settings.attention != "none" else None
        self.dropout = nn.Dropout(settings.dropout)

        self.condense = None  # Cho et al. 2014a: c = tanh(V h)
        if settings.feed_summary and settings.recurrent_encoder:
            self.condense, summary_size = nn.Linear(summary_size, size), size
        self.bridge = None
        if settings.start == "summary":
            self.bridge = nn.Linear(summary_size, settings.layers * size)

        guided = settings.encoder == "conv-ngram"
        attends_first = self.attention is not None and not settings.attends_after_cell
        conditions = width * (guided or attends_first) + summary_size * settings.feed_summary
        fed = conditions + size * settings.feeds_input
        self.feed = nn.Linear(fed, gates, bias=False) if fed else None
        maxout = settings.output == "maxout"
        combines = settings.attends_after_cell or (settings.attention == "additive" and not maxout)
        self.combine = nn.Linear(width + size, size) if combines else None
        self.outputs_conditions = maxout and not combines
        self.output_size = size + conditions * self.outputs_conditions
        self.counts_steps = (
            guided or settings.attention == "position" or settings.window == "local-m"
        )

    def start(self, encoded: Encoded, mask: Tensor) -> tuple[DecoderState, Memory]:
        states, summary, layers = encoded
        if self.condense:
            summary = self.condense(summary).tanh()
        if not layers:
            shape = (len(mask), len(self.cells), self.settings.hidden_size)
            zeros = summary.new_zeros(shape)
            hidden = self.bridge(summary).tanh().view(shape) if self.bridge else zeros
            layers = tuple(map(CELLS[self.settings.cell].start, hidden.unbind(1)))
        memory = (
            self.attention.remember(states, mask) if self.attention else Memory(states, mask.sum(1))
        )
        output = layers[0][0].new_zeros(len(mask), self.output_size)
        state = DecoderState(layers, output, torch.zeros_like(memory.lengths))
        return state, memory._replace(summary=summary if self.settings.feed_summary else None)

    def step(
        self, embedded: Tensor, state: DecoderState, memory: Memory
    ) -> tuple[DecoderState, Tensor | None]:
        """Advance N hypotheses by one word, and give their attention [N, S] if there is any.

        `embedded` is `self.input` of the previous words' embeddings. Nothing here reads a
        tensor's value on the host, so a loop of steps can be captured as a CUDA graph.
        """
        weights, conditions = None, []
        if self.attention and not self.settings.attends_after_cell:
            context, weights = self.attention(state.layers[-1][0], memory, state.position)
            conditions.append(context)
        if memory.guide is not None:
            positions = state.position.view(len(memory.guide), -1).T  # [K, B]
            columns = take(memory.guide.transpose(0, 1), positions)
            conditions.append(columns.transpose(0, 1).flatten(0, 1))
        if memory.summary is not None:
            hypotheses = len(embedded) // len(memory.summary)
            conditions.append(memory.summary[:, None].expand(-1, hypotheses, -1).flatten(0, 1))

        if self.feed:
            fed = [*conditions, state.output] if self.settings.feeds_input else conditions
            embedded = embedded + self.feed(torch.cat(fed, -1) if len(fed) > 1 else fed[0])
        layers = [self.cells[0](embedded, state.layers[0])]
        for layer, between in enumerate(self.between, 1):
            input_gates = between(self.dropout(layers[-1][0]))
            layers.append(self.cells[layer](input_gates, state.layers[layer]))

        output = layers[-1][0]
        if self.attention and self.settings.attends_after_cell:
            context, weights = self.attention(output, memory, state.position)
        if self.combine:
            output = self.combine(torch.cat([context, output], -1)).tanh()
        elif self.outputs_conditions:
            output = torch.cat([output, *conditions], -1)
        position = state.position + 1 if self.counts_steps else state.position
        return DecoderState(tuple(layers), self.dropout(output), position), weights
