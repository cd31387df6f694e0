"""The softmax layer and its cross-entropy as one operation.

The logits are the largest tensor in training. Here each block of them is turned into its
gradient in place and used at once, where autograd would keep several copies of them all.
"""

from typing import Any

import torch
from torch import Tensor

from nmt.speed.hardware import is_gpu
from nmt.speed.products import aligned, large_product, prepared_product

_BLOCK_ENTRIES = {"cpu": 1 << 22, "gpu": 1 << 26}


def softmax_loss(
    features: Tensor,
    weight: Tensor,
    bias: Tensor,
    labels: Tensor,
    token_weights: Tensor,
    smoothing: float,
    consistency: float = 0.0,
) -> Tensor:
    """Sum of `token_weights` [N] times each row's negative log-probability of its label.

    The gradient is that of the label-smoothed loss; the value is left unsmoothed, which makes
    it comparable with perplexity and saves a pass over the logits.

    With `consistency`, rows come in twos, and the gradient is also that of this weight times
    each row's cross-entropy with the other's distribution, which is held fixed.
    """
    return _SoftmaxLoss.apply(features, weight, bias, labels, token_weights, smoothing, consistency)


class _SoftmaxLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        features: Tensor,
        weight: Tensor,
        bias: Tensor,
        labels: Tensor,
        token_weights: Tensor,
        smoothing: float,
        consistency: float,
    ) -> Tensor:
        words = len(weight)
        weight, bias = aligned(weight, features.dtype), aligned(bias, features.dtype, -torch.inf)
        logits = prepared_product(weight, bias, features.dtype)
        entries = _BLOCK_ENTRIES["gpu" if is_gpu(features.device) else "cpu"]
        # Few sizes, since oneDNN keeps code for each. They are even, which keeps twos together.
        rows = max(256, entries // len(weight) // 128 * 128)
        loss, to_features = token_weights.new_zeros(()), []
        totals: list[Tensor] = []
        parts = (
            features.split(rows),
            labels[:, None].split(rows),
            token_weights[:, None].split(rows),
        )
        for block, label, scale in zip(*parts, strict=True):
            errors = logits(block)  # [rows, V]
            torch.softmax(errors, -1, out=errors)
            loss -= (scale * errors.gather(1, label).float().clamp(min=1e-37).log()).sum()
            if consistency:
                gap = errors[0::2] - errors[1::2]
                errors[0::2].add_(gap, alpha=consistency)
                errors[1::2].sub_(gap, alpha=consistency)
            # By index, since a CPU's `scatter_` converts a whole bfloat16 tensor and back.
            right = label[:, 0] + torch.arange(len(label), device=label.device) * len(weight)
            lowered = errors.view(-1).index_select(0, right).float() - 1 + smoothing
            errors.view(-1).index_copy_(0, right, lowered.to(errors.dtype))
            if smoothing:
                errors -= smoothing / words
            # Token weights scale the narrow operand of each product, not the wide `errors`.
            to_features.append(large_product(errors, weight) * scale)
            weighted, scale = (block * scale).to(block.dtype), scale.to(block.dtype)
            gradients = [large_product(errors.T, weighted), scale.T @ errors]
            totals = list(map(Tensor.add_, totals, gradients)) or gradients
        to_weight, to_bias = totals
        ctx.save_for_backward(torch.cat(to_features), to_weight[:words], to_bias[0, :words])
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * scale for gradient in ctx.saved_tensors), None, None, None, None
