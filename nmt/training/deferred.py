"""Linear layers whose weight gradient is one large product, not one small product a step."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from nmt.model.kernels import Product, large_product, prepared_product


class DeferredLinear:
    """Stands in for a layer during one forward and backward pass, computing in `dtype`."""

    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        self.layer, self.dtype = layer, dtype

    @cached_property
    def _pass(self) -> tuple["_Tape", Tensor]:
        tape = _Tape(self.layer, self.dtype)
        return tape, _WeightGradient.apply(tape, self.layer.weight, self.layer.bias)

    def __call__(self, inputs: Tensor) -> Tensor:
        return _Use.apply(*self._pass, inputs.to(self.dtype))


class _Tape:
    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        weight = layer.weight.detach().to(dtype)
        self.forward: Product = prepared_product(weight, layer.bias, dtype)
        self.backward: Product = prepared_product(weight.T, None, dtype)
        self.inputs: list[Tensor] = []
        self.gradients: list[Tensor] = []


class _Use(torch.autograd.Function):
    """One call of the layer. It depends on `anchor`, so the anchor's backward runs after it."""

    @staticmethod
    def forward(ctx: Any, tape: _Tape, anchor: Tensor, inputs: Tensor) -> Tensor:
        ctx.tape = tape
        ctx.save_for_backward(inputs)
        return tape.forward(inputs)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, Tensor | None]:
        ctx.tape.inputs.append(ctx.saved_tensors[0].flatten(0, -2))
        ctx.tape.gradients.append(gradient.flatten(0, -2))
        return None, None, ctx.tape.backward(gradient) if ctx.needs_input_grad[2] else None


class _WeightGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tape: _Tape, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.tape = tape
        return weight.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        if not ctx.tape.inputs:  # the loss did not depend on this layer
            return None, None, None
        inputs, gradients = _drain(ctx.tape.inputs), _drain(ctx.tape.gradients)
        to_bias = gradients.sum(0) if ctx.needs_input_grad[2] else None
        return None, large_product(gradients.T, inputs), to_bias


def _drain(rows: list[Tensor]) -> Tensor:
    joined = torch.cat(rows) if len(rows) > 1 else rows[0]
    rows.clear()
    return joined
