"""Faster LSTM operations for the CPU, when there are no gradients and the weights are final."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from nmt.model.cells import CellState, LSTMCell
from nmt.model.kernels import Replacements
from nmt.model.recurrent import Scan

_LSTM = 2  # among oneDNN's kinds of cell


def frozen_operations(model: nn.Module, faster: Replacements, dtype: torch.dtype) -> Replacements:
    """Improve on the float32 `fast_operations` of a CPU model. Whole scans will be in `dtype`."""
    frozen = dict(faster)
    for part in model.modules():
        if isinstance(part, LSTMCell):
            frozen[part] = partial(sigmoid_lstm_step, part)
        elif isinstance(part, Scan) and part in faster:
            frozen[part] = prepared_lstm_scan(part, dtype)
    return frozen


def sigmoid_lstm_step(cell: LSTMCell, input_gates: Tensor, state: CellState) -> CellState:
    """The cell in place, with `2 sigmoid(2 x) - 1` for tanh, which is several times slower."""
    hidden, memory = state
    gates = cell.recurrent(hidden).add_(input_gates)
    i, f, g, o = gates.chunk(4, -1)
    g.add_(g)
    gates.sigmoid_()
    memory = (f * memory).sub_(i).addcmul_(i, g, value=2)
    return o.neg().addcmul_(o, (memory + memory).sigmoid_(), value=2), memory


def prepared_lstm_scan(scan: Scan, dtype: torch.dtype) -> Callable[[Tensor], tuple[Tensor]]:
    """`fused_lstm_scan`, less the rearranging of weights that takes half of a lone line's time."""
    size, bias = scan.cell.size, scan.input.bias.to(dtype)
    weights = torch.ops.mkldnn._reorder_mkldnn_rnn_layer_weight(
        scan.input.weight.to(dtype), scan.cell.recurrent.weight.to(dtype), size, False, True, False
    )
    parameters = (*weights, bias, torch.zeros_like(bias))
    options = (_LSTM, size, 1, True, False, False, False)  # one layer, biases, one direction

    def read(inputs: Tensor) -> tuple[Tensor]:
        zeros = inputs.new_zeros(inputs.shape[1], size, dtype=dtype)
        states = torch.ops.aten.mkldnn_rnn_layer.default(
            inputs.to(dtype).contiguous(), *parameters, zeros, zeros, False, [], *options
        )
        return (states[0].float(),)

    return read
