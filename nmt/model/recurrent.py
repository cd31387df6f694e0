"""The recurrent encoder: stacked, in one direction or both, over right-padded sentences.

Nothing is packed, because packing needs lengths on the host. Instead each sentence is reversed
within its own length, so that its padding always comes last and cannot reach a real state.
"""

from functools import partial

import torch
from torch import Tensor, nn

from nmt.model.cells import CELLS, CellState
from nmt.model.encoder import Encoded, Encoder
from nmt.settings.model import CellName, ModelSettings


def take(sequence: Tensor, positions: Tensor) -> Tensor:
    """Pick `positions` [..., B] from each sentence of `sequence` [S, B, W]."""
    sentences = sequence.shape[1]
    rows = positions * sentences + torch.arange(sentences, device=positions.device)
    return sequence.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, rows.shape)


def mirrored(positions: Tensor, lengths: Tensor) -> Tensor:
    return torch.where(positions < lengths, lengths - 1 - positions, positions)


class Scan(nn.Module):
    """One cell run over a sequence. Returns every hidden state, and every cell if asked."""

    def __init__(self, cell: CellName, input_size: int, size: int, cells: bool = False) -> None:
        super().__init__()
        self.cell = CELLS[cell](size)
        self.input = nn.Linear(input_size, self.cell.gates * size)
        self.kept_parts = self.cell.parts if cells else 1

    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:  # each [S, B, H]
        input_gates = self.input(inputs)
        zeros = input_gates.new_zeros(inputs.shape[1], self.cell.size)
        state, states = self.cell.start(zeros), []
        for position in input_gates.unbind():
            state = self.cell(position, state)
            states.append(state[: self.kept_parts])
        return tuple(torch.stack(part) for part in zip(*states, strict=True))


class SteppedScan(Scan):
    """One that search also takes a position at a time."""

    def step(self, inputs: Tensor, state: CellState) -> CellState:
        return self.cell(self.input(inputs), state)


class RecurrentEncoder(Encoder):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.settings = settings
        self.width = settings.direction_size * settings.directions
        self.summary_size = (
            settings.direction_size if settings.summary == "backward" else self.width
        )
        inputs = [settings.embedding_size] + [self.width] * (settings.layers - 1)
        scan = partial(
            Scan, settings.cell, size=settings.direction_size, cells=settings.start == "encoder"
        )
        self.forwards = nn.ModuleList(map(scan, inputs))
        self.backwards = nn.ModuleList(map(scan, inputs if settings.directions == 2 else []))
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
        flip = mirrored(torch.arange(inputs.shape[0], device=inputs.device)[:, None], lengths)
        finals = []
        for layer, forwards in enumerate(self.forwards):
            scans = [forwards(inputs)]
            if self.backwards:
                scans.append(self.backwards[layer](take(inputs, flip)))
                outputs = torch.cat([scans[0][0], take(scans[1][0], flip)], -1)
            else:
                outputs = scans[0][0]
            inputs = self.join(layer, inputs, outputs)
            ends = [[take(part, lengths - 1) for part in scan] for scan in scans]
            finals.append(tuple(torch.cat(parts, -1) for parts in zip(*ends, strict=True)))
        return inputs, tuple(finals)

    def join(self, layer: int, inputs: Tensor, outputs: Tensor) -> Tensor:
        """What a layer passes on."""
        return self.dropout(outputs) if layer + 1 < len(self.forwards) else outputs

    def _summarize(self, states: Tensor, mask: Tensor, last: Tensor) -> Tensor:
        if self.settings.summary in ("last", "backward"):
            return last[:, -self.summary_size :]
        total = (states * mask[:, :, None]).sum(1)
        return total if self.settings.summary == "sum" else total / mask.sum(1, keepdim=True)
