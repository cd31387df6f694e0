"""The recurrent encoder: stacked, in one direction or both, over right-padded sentences.

Nothing is packed, because packing needs lengths on the host. Instead each sentence is reversed
within its own length, so that its padding always comes last and cannot reach a real state.
"""

import torch
from torch import Tensor, nn

from nmt.model.cells import CELLS, CellState
from nmt.model.encoder import Encoded, Encoder
from nmt.settings.model import ModelSettings


def take(sequence: Tensor, positions: Tensor) -> Tensor:
    """Pick `positions` [..., B] from each sentence of `sequence` [S, B, W]."""
    sentences = sequence.shape[1]
    rows = positions * sentences + torch.arange(sentences, device=positions.device)
    return sequence.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, rows.shape)


def mirrored(positions: Tensor, lengths: Tensor) -> Tensor:
    return torch.where(positions < lengths, lengths - 1 - positions, positions)


class Scan(nn.Module):
    """One cell run over a sequence. Returns every hidden state, and every cell if asked."""

    def __init__(self, settings: ModelSettings, input_size: int) -> None:
        super().__init__()
        self.cell = CELLS[settings.cell](settings.direction_size)
        self.input = nn.Linear(input_size, self.cell.gates * self.cell.size)
        self.kept_parts = self.cell.parts if settings.start == "encoder" else 1

    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:  # each [S, B, H]
        input_gates = self.input(inputs)
        zeros = input_gates.new_zeros(inputs.shape[1], self.cell.size)
        state, states = self.cell.start(zeros), []
        for position in input_gates.unbind():
            state = self.cell(position, state)
            states.append(state[: self.kept_parts])
        return tuple(torch.stack(part) for part in zip(*states, strict=True))


class RecurrentEncoder(Encoder):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.settings = settings
        self.width = settings.direction_size * settings.directions
        self.summary_size = (
            settings.direction_size if settings.summary == "backward" else self.width
        )
        inputs = [settings.embedding_size] + [self.width] * (settings.layers - 1)
        self.forwards = nn.ModuleList(Scan(settings, size) for size in inputs)
        self.backwards = nn.ModuleList(
            Scan(settings, size) for size in inputs if settings.directions == 2
        )
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, embedded: Tensor, mask: Tensor) -> Encoded:
        lengths, readings = mask.sum(1), 1 + self.settings.repeat_source
        positions = torch.arange(readings * mask.shape[1], device=mask.device)[:, None]
        reordered = self.settings.reverse_source or self.settings.repeat_source
        order = positions % lengths  # [S, B], the word read at each step
        if self.settings.reverse_source:
            order = mirrored(order, lengths)
        inputs = embedded.transpose(0, 1)
        states, finals = self._read(
            take(inputs, order) if reordered else inputs, readings * lengths
        )
        if reordered:  # reversing is its own inverse, so `order` also finds each word's state
            states = take(states, order[: mask.shape[1]] + (readings - 1) * lengths)
        states = states.transpose(0, 1).contiguous()
        summary = self._summarize(states, mask, finals[-1][0])
        return Encoded(states, summary, mask, finals if self.settings.start == "encoder" else ())

    def _read(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, tuple[CellState, ...]]:
        flip = mirrored(torch.arange(len(inputs), device=inputs.device)[:, None], lengths)
        finals = []
        for layer, forwards in enumerate(self.forwards):
            inputs = self.dropout(inputs) if layer else inputs
            scans = [forwards(inputs)]
            if self.backwards:
                scans.append(self.backwards[layer](take(inputs, flip)))
                inputs = torch.cat([scans[0][0], take(scans[1][0], flip)], -1)
            else:
                inputs = scans[0][0]
            ends = [[take(part, lengths - 1) for part in scan] for scan in scans]
            finals.append(tuple(torch.cat(parts, -1) for parts in zip(*ends, strict=True)))
        return inputs, tuple(finals)

    def _summarize(self, states: Tensor, mask: Tensor, last: Tensor) -> Tensor:
        if self.settings.summary in ("last", "backward"):
            return last[:, -self.summary_size :]
        total = (states * mask[:, :, None]).sum(1)
        return total if self.settings.summary == "sum" else total / mask.sum(1, keepdim=True)
