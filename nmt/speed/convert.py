"""Copies of a model that share its weights, with faster modules in place of the plain ones.

Modules are matched by exact type: a subclass may compute something else, and is left as it is.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import torch
from torch import nn

from nmt.model.cells import LSTMCell, StepLinear
from nmt.model.network import Model
from nmt.model.recurrent import Scan
from nmt.speed.deferred import DeferredLinear
from nmt.speed.dropout import SlicedDropout
from nmt.speed.hardware import has_bfloat16, has_onednn, is_gpu
from nmt.speed.lstm import (
    FusedCell,
    FusedScan,
    InPlaceCell,
    PreparedScan,
    fused_cell_works,
    scan_works,
    scans_at_once,
)
from nmt.speed.products import PreparedLinear

Conversions = dict[type[nn.Module], Callable[[Any], nn.Module]]


def for_training(model: Model, dtype: torch.dtype) -> Model:
    """Its products are in `dtype`, and its gradients go to the model's own weights."""
    device = model.softmax_bias.device
    conversions = _shared(device, partial(DeferredLinear, dtype=dtype), FusedScan, dtype)
    if not is_gpu(device):
        conversions[nn.Dropout] = lambda dropout: SlicedDropout(dropout.p)
    weights = {id(weight): weight for weight in model.parameters()}
    return _convert(deepcopy(model, weights), conversions).train()


def for_inference(model: Model, low_precision: bool) -> Model:
    device, linear = model.softmax_bias.device, partial(PreparedLinear, low_precision=low_precision)
    dtype = torch.bfloat16 if low_precision and has_bfloat16(device) else torch.float32
    conversions = _shared(device, linear, PreparedScan, dtype) | {nn.Dropout: nn.Identity}
    if not is_gpu(device):
        conversions[LSTMCell] = InPlaceCell
    weights = {id(w): nn.Parameter(w.detach(), requires_grad=False) for w in model.parameters()}
    return _convert(deepcopy(model, weights), conversions).eval()


def _shared(
    device: torch.device,
    linear: Callable[[Any], nn.Module],
    faster_scan: type[FusedScan | PreparedScan],
    dtype: torch.dtype,
) -> Conversions:
    conversions: Conversions = {nn.Linear: linear, StepLinear: linear}
    if is_gpu(device) and fused_cell_works(device):
        conversions[LSTMCell] = FusedCell
    if has_onednn(device, dtype) and scan_works(faster_scan, dtype):
        conversions[Scan] = lambda scan: faster_scan(scan, dtype) if scans_at_once(scan) else scan
    return conversions


def _convert(module: Any, conversions: Conversions) -> Any:
    if type(module) in conversions:
        module = conversions[type(module)](module)
    for name, child in module.named_children():
        setattr(module, name, _convert(child, conversions))
    return module
