"""Products in 8-bit integers, for inference on x86 CPUs.

Inputs are never scaled by a batch's largest value, so a row's result ignores the other rows.
"""

import torch
from torch import Tensor, nn

from nmt.model.cells import Cell
from nmt.model.kernels import Product
from nmt.model.network import Model

# Without VNNI, two products are summed in 16 bits, which 2 * 255 * 64 just fits.
_WEIGHT_LEVELS = 64
_INPUT_LEVELS = 127
_ZERO = 128


def has_int8(device: torch.device) -> bool:
    vectorized = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and vectorized and torch.backends.mkldnn.is_available()


def int8_product(weight: Tensor, bias: Tensor | None, *, bounded: bool) -> Product:
    """About `x @ weight.T + bias`. If `bounded`, every x lies between -1 and 1."""
    scales = weight.abs().amax(1).clamp_(min=1e-12).div_(_WEIGHT_LEVELS)
    packed = torch.ops.onednn.qlinear_prepack((weight / scales[:, None]).round_().char(), None)
    linear, zeros = torch.ops.onednn.qlinear_pointwise.default, torch.zeros(len(weight)).long()
    options = (packed, scales, zeros, bias if bounded else None, 1.0, 0, torch.float32)
    offset = torch.tensor(_ZERO + 0.5)  # with the half, casting rounds to the nearest

    def of_bounded(x: Tensor) -> Tensor:
        levels = torch.add(offset, x, alpha=_INPUT_LEVELS).byte()
        return linear(levels, 1 / _INPUT_LEVELS, _ZERO, *options, "none", [], "")

    def of_any(x: Tensor) -> Tensor:
        largest = x.abs().amax(-1, keepdim=True).clamp_(min=1e-12)
        result = of_bounded(x / largest).mul_(largest)
        return result if bias is None else result.add_(bias)

    return of_bounded if bounded else of_any


def int8_layers(model: Model) -> dict[nn.Module, Product]:
    """Products for the large layers that run at every step."""
    decoder = model.decoder
    cells = [part for part in model.modules() if isinstance(part, Cell)]
    recurrent = [part for cell in cells for part in cell.modules()]
    layers = [*recurrent, *decoder.between, decoder.combine, decoder.feed, model.maxout]
    # All that these read has come through a tanh, but for embeddings and grConv's summary.
    unbounded = [model.maxout, decoder.feed if decoder.settings.encoder == "grconv" else None]
    return {
        layer: int8_product(layer.weight, layer.bias, bounded=layer not in unbounded)
        for layer in layers
        if isinstance(layer, nn.Linear)
    }
