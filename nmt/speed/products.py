"""Matrix products without gradients, each by the quickest route that the device has."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmt.speed.checks import checked
from nmt.speed.hardware import has_bfloat16, has_onednn, is_gpu

Product = Callable[[Tensor], Tensor]
_ALIGNMENT = 64


def prepared_product(weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> Product:
    """`x @ weight.T + bias` in `dtype`, for a weight that is used many times.

    oneDNN multiplies a few rows several times faster once the weight is in its own layout.
    """
    weight, bias = weight.detach().to(dtype), None if bias is None else bias.detach().to(dtype)
    if has_onednn(weight.device, dtype) and _onednn_works(dtype):
        return _packed_product(weight, bias)
    return lambda x: F.linear(x.to(dtype), weight, bias)


def large_product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`. In float32 on AMD's CPUs, torch's usual library is half as fast."""
    if left.dtype == torch.float32 and has_onednn(left.device) and _onednn_works(left.dtype):
        return _unpacked_product(left, right)
    return left @ right


def _packed_product(weight: Tensor, bias: Tensor | None) -> Product:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 64)
    linear, dtype = torch.ops.mkldnn._linear_pointwise.default, weight.dtype
    return lambda x: linear(x.to(dtype), packed, bias, "none", [], "")


def _unpacked_product(left: Tensor, right: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")


@checked("oneDNN product")
def _onednn_works(dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    x, weight, bias = (torch.randn(shape, dtype=dtype) for shape in ((5, 24), (40, 24), (40,)))
    fast = _packed_product(weight, bias)(x), _unpacked_product(weight, x.T).T + bias
    return torch.stack(fast), F.linear(x.float(), weight.float(), bias.float()).expand(2, -1, -1)


def aligned(rows: Tensor, dtype: torch.dtype, filler: float = 0.0) -> Tensor:
    """A copy with rows added: tensor cores slow down badly on a vocabulary of odd size."""
    longer = rows.new_empty(len(rows) + -len(rows) % _ALIGNMENT, *rows.shape[1:], dtype=dtype)
    longer[: len(rows)] = rows
    longer[len(rows) :].fill_(filler)
    return longer


def inference_product(weight: Tensor, bias: Tensor | None, low_precision: bool) -> Product:
    """A CPU's results are in float32, since its other kernels are no faster in bfloat16."""
    half = low_precision and has_bfloat16(weight.device)
    product = prepared_product(weight, bias, torch.bfloat16 if half else torch.float32)
    return (lambda x: product(x).float()) if half and not is_gpu(weight.device) else product


class PreparedLinear(nn.Module):
    """A layer whose weights are final."""

    def __init__(self, layer: nn.Linear, low_precision: bool) -> None:
        super().__init__()
        self._product = inference_product(layer.weight, layer.bias, low_precision)

    def forward(self, inputs: Tensor) -> Tensor:
        return self._product(inputs)
