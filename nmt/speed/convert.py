"""Copies of a model that share its weights, with faster modules in place of the plain ones.

Modules are matched by exact type: a subclass may compute something else, and is left as it is.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmt.model.cells import LSTMCell
from nmt.model.network import Model
from nmt.model.recurrent import Scan, SteppedScan
from nmt.model.residual import LockedDropout
from nmt.speed.deferred import DeferredLinear
from nmt.speed.dropout import SlicedDropout
from nmt.speed.hardware import has_bfloat16, has_onednn, is_gpu
from nmt.speed.lstm import (
    FusedCell,
    FusedScan,
    InPlaceCell,
    fused_cell_works,
    scan_works,
    scans_at_once,
)
from nmt.speed.products import PreparedLinear

Conversion = Callable[[Any], nn.Module]
Conversions = dict[type[nn.Module], Conversion]


def for_training(model: Model, dtype: torch.dtype) -> Model:
    """Its products are in `dtype`, and its gradients go to the model's own weights."""
    device = model.softmax_bias.device
    conversions = _shared(device, partial(DeferredLinear, dtype=dtype))
    conversions[nn.LayerNorm] = partial(CastLayerNorm, dtype=dtype)
    if not is_gpu(device):
        conversions[nn.Dropout] = lambda dropout: SlicedDropout(dropout.p)
    if has_onednn(device, dtype) or (is_gpu(device) and not model.decoder.stepwise):
        conversions |= dict.fromkeys((Scan, SteppedScan), _at_once(device, dtype))
    weights = {id(weight): weight for weight in model.parameters()}
    return _convert(deepcopy(model, weights), conversions).train()


def for_inference(model: Model, low_precision: bool) -> Model:
    device = model.softmax_bias.device
    conversions = _shared(device, partial(PreparedLinear, low_precision=low_precision))
    conversions |= dict.fromkeys((nn.Dropout, LockedDropout), nn.Identity)
    dtype = torch.bfloat16 if low_precision and has_bfloat16(device) else torch.float32
    if is_gpu(device):
        conversions[nn.LayerNorm] = partial(CastLayerNorm, dtype=dtype)
    else:
        conversions[LSTMCell] = InPlaceCell
    if has_onednn(device):
        conversions[Scan] = _at_once(device, torch.float32)
    return converted(model, conversions)


def converted(model: Model, conversions: Conversions) -> Model:
    """For use without gradients."""
    weights = {id(w): nn.Parameter(w.detach(), requires_grad=False) for w in model.parameters()}
    return _convert(deepcopy(model, weights), conversions).eval()


class CastLayerNorm(nn.Module):
    """Torch wants a normalisation's weights in the type of its input."""

    def __init__(self, norm: nn.LayerNorm, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight, self.bias, self.dtype = norm.weight, norm.bias, dtype

    def forward(self, inputs: Tensor) -> Tensor:
        inputs, weight, bias = (x.to(self.dtype) for x in (inputs, self.weight, self.bias))
        return F.layer_norm(inputs, weight.shape, weight, bias)


def _shared(device: torch.device, linear: Conversion) -> Conversions:
    conversions: Conversions = {nn.Linear: linear}
    if is_gpu(device) and fused_cell_works(device):
        conversions[LSTMCell] = FusedCell
    return conversions


def _at_once(device: torch.device, dtype: torch.dtype) -> Conversion:
    def convert(scan: Scan) -> nn.Module:
        usable = scans_at_once(scan) and scan_works(device, dtype)
        return FusedScan(scan, dtype) if usable else scan

    return convert


def _convert(module: Any, conversions: Conversions) -> Any:
    if type(module) in conversions:
        module = conversions[type(module)](module)
    for name, child in module.named_children():
        setattr(module, name, _convert(child, conversions))
    return module
