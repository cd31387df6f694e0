"""Linear layers whose weight gradient is one large product, not one small product a step."""

from typing import Any

import torch
from torch import Tensor, nn

from nmt.speed.products import Product, large_product, prepared_product


class DeferredLinear(nn.Module):
    """Computes in `dtype`. Call `finish` after each forward pass."""

    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight, self.bias, self.dtype = layer.weight, layer.bias, dtype
        self._pass: list[Any] = []

    def forward(self, inputs: Tensor) -> Tensor:
        if not self._pass:
            tape = _Tape(self.weight, self.bias, self.dtype)
            self._pass += tape, _WeightGradient.apply(tape, self.weight, self.bias)
        return _Use.apply(*self._pass, inputs.to(self.dtype))

    def finish(self) -> None:
        self._pass.clear()


class _Tape:
    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        weight = weight.detach().to(dtype)
        self.forward: Product = prepared_product(weight, bias, dtype)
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
