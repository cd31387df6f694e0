"""Matrix products without gradients, each by the quickest route that the device has."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmt.speed.hardware import has_bfloat16, has_onednn, is_gpu
from nmt.speed.int8 import has_int8, int8_product

Product = Callable[[Tensor], Tensor]


def prepared_product(weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> Product:
    """`x @ weight.T + bias` in `dtype`, for a weight that is used many times.

    oneDNN multiplies a few rows several times faster once the weight is in its own layout.
    """
    weight, bias = weight.detach().to(dtype), None if bias is None else bias.detach().to(dtype)
    if has_onednn(weight.device, dtype):
        packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 64)
        linear = torch.ops.mkldnn._linear_pointwise.default
        return lambda x: linear(x.to(dtype), packed, bias, "none", [], "")
    return lambda x: F.linear(x.to(dtype), weight, bias)


def large_product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`. On AMD's CPUs, torch's usual library is half as fast."""
    if has_onednn(left.device, left.dtype):
        return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")
    return left @ right


def inference_product(
    weight: Tensor, bias: Tensor | None, low_precision: bool, *, bounded: bool | None
) -> Product:
    """`bounded` is as for `int8_product`, or None for a layer that is not worth 8 bits."""
    device = weight.device
    if low_precision and bounded is not None and has_int8(device):
        return int8_product(weight, bias, bounded=bounded)
    half = low_precision and is_gpu(device) and has_bfloat16(device)
    return prepared_product(weight, bias, torch.bfloat16 if half else torch.float32)


class PreparedLinear(nn.Module):
    """A layer whose weights are final."""

    def __init__(self, layer: nn.Linear, low_precision: bool) -> None:
        super().__init__()
        bounded = getattr(layer, "bounded", None)
        self._product = inference_product(layer.weight, layer.bias, low_precision, bounded=bounded)

    def forward(self, inputs: Tensor) -> Tensor:
        return self._product(inputs)
