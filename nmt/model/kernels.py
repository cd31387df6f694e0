"""Faster ways to do single operations of the model, swapped in from outside it."""

import platform
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmt.model.cells import CellState, LSTMCell
from nmt.model.recurrent import Scan

Product = Callable[[Tensor], Tensor]
Replacements = Mapping[nn.Module, Callable[..., Any]]

_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")
_DRAWS = 1 << 16


def prepared_product(weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> Product:
    """`x @ weight.T + bias` in `dtype`, without gradients, for a weight that is used many times.

    oneDNN multiplies a few rows several times faster once the weight is in its own layout.
    """
    weight, bias = weight.detach().to(dtype), None if bias is None else bias.detach().to(dtype)
    if _suits_onednn(weight.device, dtype):
        packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 64)
        linear = torch.ops.mkldnn._linear_pointwise.default
        return lambda x: linear(x.to(dtype), packed, bias, "none", [], "")
    return lambda x: F.linear(x.to(dtype), weight, bias)


def large_product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, without gradients. On AMD's CPUs, torch's usual library is half as fast."""
    if _suits_onednn(left.device, left.dtype):
        return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")
    return left @ right


def sliced_dropout(dropout: nn.Dropout, inputs: Tensor) -> Tensor:
    """Dropout that cuts four draws from each random number, which a CPU makes one at a time."""
    bits = torch.empty(-(-inputs.numel() // 4), dtype=torch.int64).random_(-(1 << 63), None)
    draws = bits.view(torch.int16)[: inputs.numel()].view(inputs.shape)
    dropped = int(dropout.p * _DRAWS)
    kept = draws.ge_(dropped - _DRAWS // 2).to(inputs.dtype)
    return inputs * kept.mul_(_DRAWS / (_DRAWS - dropped))


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is built in. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return _ONEDNN and torch.cpu._is_avx512_bf16_supported()


def fused_lstm_step(cell: LSTMCell, input_gates: Tensor, state: CellState) -> CellState:
    """All of a cell's element-wise work as one CUDA kernel."""
    hidden, memory = state
    return torch.ops.aten._thnn_fused_lstm_cell(
        input_gates, cell.recurrent(hidden), memory.to(input_gates.dtype)
    )[:2]


def fused_lstm_scan(scan: Scan, dtype: torch.dtype, inputs: Tensor) -> tuple[Tensor]:
    """A whole sequence as one call, which does not give the cells along the way."""
    weights = [
        w.to(dtype) for w in (scan.input.weight, scan.cell.recurrent.weight, scan.input.bias)
    ]
    weights.append(torch.zeros_like(weights[-1]))
    zeros = inputs.new_zeros(1, inputs.shape[1], scan.cell.size, dtype=dtype)
    options = (True, 1, 0.0, scan.training, False, False)  # biases, one layer, one direction
    return (torch.lstm(inputs.to(dtype), (zeros, zeros), weights, *options)[0],)


def _scans_at_once(scan: Scan, dtype: torch.dtype) -> bool:
    plain = isinstance(scan.cell, LSTMCell) and scan.kept_parts == 1
    return plain and _suits_onednn(scan.input.weight.device, dtype)


def _suits_onednn(device: torch.device, dtype: torch.dtype) -> bool:
    return device.type == "cpu" and _ONEDNN and (dtype == torch.float32 or has_bfloat16(device))


def fast_operations(
    model: nn.Module, dtype: torch.dtype, product: Callable[[nn.Linear], Product]
) -> Replacements:
    """Pair each part of the model that has a faster equivalent with it."""
    on_gpu = next(model.parameters()).is_cuda
    faster: dict[nn.Module, Callable[..., Any]] = {}
    for part in model.modules():
        if isinstance(part, nn.Linear):
            faster[part] = product(part)
        elif isinstance(part, LSTMCell) and on_gpu:
            faster[part] = partial(fused_lstm_step, part)
        elif isinstance(part, nn.Dropout) and part.training and part.p and not on_gpu:
            faster[part] = partial(sliced_dropout, part)
        elif isinstance(part, Scan) and _scans_at_once(part, dtype):
            faster[part] = partial(fused_lstm_scan, part, dtype)
    return faster


@contextmanager
def replaced(replacements: Replacements) -> Iterator[None]:
    """Within the block, calling each module calls its replacement."""
    for part, function in replacements.items():
        part.forward = function
    try:
        yield
    finally:
        for part in replacements:
            del part.forward
