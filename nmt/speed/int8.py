"""Products in 8-bit integers, for inference on x86 CPUs.

Inputs are never scaled by a batch's largest value, so a row's result ignores the other rows.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from nmt.speed.checks import checked
from nmt.speed.hardware import has_onednn

# Without VNNI, two products are summed in 16 bits, which 2 * 255 * 64 just fits.
_WEIGHT_LEVELS = 64
_INPUT_LEVELS = 127
_ZERO = 128


def has_int8(device: torch.device) -> bool:
    vectorized = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return vectorized and has_onednn(device) and _int8_works()


def int8_product(
    weight: Tensor, bias: Tensor | None, *, bounded: bool
) -> Callable[[Tensor], Tensor]:
    """About `x @ weight.T + bias`. If `bounded`, x is clipped to between -1 and 1."""
    scales = weight.abs().amax(1).clamp_(min=1e-12).div_(_WEIGHT_LEVELS)
    packed = torch.ops.onednn.qlinear_prepack((weight / scales[:, None]).round_().char(), None)
    linear, zeros = torch.ops.onednn.qlinear_pointwise.default, torch.zeros(len(weight)).long()
    options = (packed, scales, zeros, bias if bounded else None, 1.0, 0, torch.float32)
    offset = torch.tensor(_ZERO + 0.5)  # with the half, casting rounds to the nearest

    def of_bounded(x: Tensor) -> Tensor:
        levels = torch.add(offset, x, alpha=_INPUT_LEVELS).clamp_(1, 255).byte()
        return linear(levels, 1 / _INPUT_LEVELS, _ZERO, *options, "none", [], "")

    def of_any(x: Tensor) -> Tensor:
        largest = x.abs().amax(-1, keepdim=True).clamp_(min=1e-12)
        result = of_bounded(x / largest).mul_(largest)
        return result if bias is None else result.add_(bias)

    return of_bounded if bounded else of_any


@checked("8-bit product", tolerance=0.05)
def _int8_works() -> tuple[Tensor, Tensor]:
    x, weight, bias = torch.randn(5, 24).tanh(), torch.randn(40, 24), torch.randn(40)
    return int8_product(weight, bias, bounded=True)(x), x @ weight.T + bias
