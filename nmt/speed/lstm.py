"""Faster LSTM steps, and whole sequences in one call."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nmt.model.cells import CellState, LSTMCell
from nmt.model.recurrent import Scan
from nmt.speed.checks import checked


class _FasterCell(LSTMCell):
    def __init__(self, cell: LSTMCell) -> None:
        nn.Module.__init__(self)
        self.size, self.recurrent = cell.size, cell.recurrent


class FusedCell(_FasterCell):
    """All of the element-wise work as one CUDA kernel."""

    def forward(self, input_gates: Tensor, state: CellState) -> CellState:
        hidden, memory = state
        return torch.ops.aten._thnn_fused_lstm_cell(
            input_gates, self.recurrent(hidden), memory.to(input_gates.dtype)
        )[:2]


class InPlaceCell(_FasterCell):
    """Without gradients, and with `2 sigmoid(2 x) - 1` for tanh, which a CPU is slow at."""

    def forward(self, input_gates: Tensor, state: CellState) -> CellState:
        hidden, memory = state
        gates = self.recurrent(hidden).add_(input_gates)
        i, f, g, o = gates.chunk(4, -1)
        g.add_(g)
        gates.sigmoid_()
        memory = (f * memory).sub_(i).addcmul_(i, g, value=2)
        return o.neg().addcmul_(o, (memory + memory).sigmoid_(), value=2), memory


def scans_at_once(scan: Scan) -> bool:
    """One call for a sequence does not give the cells along the way."""
    return type(scan.cell) is LSTMCell and scan.kept_parts == 1


class FusedScan(nn.Module):
    def __init__(self, scan: Scan, dtype: torch.dtype) -> None:
        super().__init__()
        self.size, self.dtype = scan.cell.size, dtype
        self.weights = nn.ParameterList(
            [scan.input.weight, scan.cell.recurrent.weight, scan.input.bias]
        )

    def forward(self, inputs: Tensor) -> tuple[Tensor]:
        weights = [weight.to(self.dtype) for weight in self.weights]
        weights.append(torch.zeros_like(weights[-1]))
        zeros = inputs.new_zeros(1, inputs.shape[1], self.size, dtype=self.dtype)
        options = (True, 1, 0.0, self.training, False, False)  # biases, one layer, one direction
        return (torch.lstm(inputs.to(self.dtype), (zeros, zeros), weights, *options)[0],)


@checked("fused LSTM cell", tolerance=0.01)
def fused_cell_works(device: torch.device) -> tuple[Tensor, Tensor]:
    cell = LSTMCell(8).to(device)
    gates, *state = inputs = [torch.randn(3, n).to(device).requires_grad_() for n in (32, 8, 8)]
    fast, plain = (torch.cat(each(gates, state)) for each in (FusedCell(cell), cell))
    return _with_gradients(fast, inputs), _with_gradients(plain, inputs)


@checked("LSTM over a whole sequence")
def scan_works(device: torch.device, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    scan, inputs = Scan("lstm", 12, 8).to(device), torch.randn(4, 3, 12).to(device)
    (fast,), (plain,) = FusedScan(scan, dtype)(inputs), scan(inputs)
    weights = list(scan.parameters())
    return _with_gradients(fast, weights), _with_gradients(plain, weights)


def _with_gradients(result: Tensor, inputs: Sequence[Tensor]) -> Tensor:
    gradients = torch.autograd.grad(result.square().sum(), inputs)
    return torch.cat([part.flatten().float() for part in (result, *gradients)])
