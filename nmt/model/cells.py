"""Recurrent cells.

A cell takes `input_gates`, which is `W x + b`, in place of the input, so that callers can compute
it for every position in one product.
"""

from typing import ClassVar

import torch
from torch import Tensor, nn

from nmt.settings.model import CellName

CellState = tuple[Tensor, ...]  # (h,) or (h, c), each [N, H]


class Cell(nn.Module):
    gates: ClassVar[int]
    parts: ClassVar[int] = 1  # tensors in a state

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        self.recurrent = nn.Linear(size, self.gates * size, bias=False)

    @classmethod
    def start(cls, hidden: Tensor) -> CellState:
        return (hidden, torch.zeros_like(hidden)) if cls.parts == 2 else (hidden,)


class VanillaCell(Cell):
    gates = 1

    def forward(self, input_gates: Tensor, state: CellState) -> CellState:
        return ((input_gates + self.recurrent(state[0])).tanh(),)


class LSTMCell(Cell):
    gates, parts = 4, 2

    def forward(self, input_gates: Tensor, state: CellState) -> CellState:
        h, c = state
        i, f, g, o = (input_gates + self.recurrent(h)).chunk(4, -1)
        c = torch.addcmul(f.sigmoid() * c, i.sigmoid(), g.tanh())
        return o.sigmoid() * c.tanh(), c


class PeepholeCell(Cell):
    """Graves 2013: the gates see the cell, and the output gate sees the new one."""

    gates, parts = 4, 2

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.peepholes = nn.Parameter(torch.zeros(3, size))

    def forward(self, input_gates: Tensor, state: CellState) -> CellState:
        h, c = state
        i, f, g, o = (input_gates + self.recurrent(h)).chunk(4, -1)
        peep_i, peep_f, peep_o = self.peepholes.to(c.dtype)
        c = (f + peep_f * c).sigmoid() * c + (i + peep_i * c).sigmoid() * g.tanh()
        return (o + peep_o * c).sigmoid() * c.tanh(), c


class GRUCell(Cell):
    """Cho et al. 2014: the reset gate acts before the recurrent product."""

    gates = 3

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.recurrent = nn.Linear(size, 2 * size, bias=False)
        self.candidate = nn.Linear(size, size, bias=False)

    def forward(self, input_gates: Tensor, state: CellState) -> CellState:
        (h,) = state
        gates, new = input_gates.split([2 * self.size, self.size], -1)
        reset, keep = (gates + self.recurrent(h)).sigmoid().chunk(2, -1)
        new = (new + self.candidate(reset * h)).tanh()
        return (torch.addcmul(new, keep, h - new),)


class CudnnGRUCell(Cell):
    """The variant of cuDNN and PyTorch: the reset gate acts after the recurrent product."""

    gates = 3

    def forward(self, input_gates: Tensor, state: CellState) -> CellState:
        (h,) = state
        gates, new = input_gates.split([2 * self.size, self.size], -1)
        old_gates, old = self.recurrent(h).split([2 * self.size, self.size], -1)
        reset, keep = (gates + old_gates).sigmoid().chunk(2, -1)
        new = torch.addcmul(new, reset, old).tanh()
        return (torch.addcmul(new, keep, h - new),)


CELLS: dict[CellName, type[Cell]] = {
    "vanilla": VanillaCell,
    "lstm": LSTMCell,
    "peephole": PeepholeCell,
    "gru": GRUCell,
    "cudnn-gru": CudnnGRUCell,
}
