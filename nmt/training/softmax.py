"""The softmax layer and its cross-entropy as one operation.

The logits are the largest tensor in training. Here each block of them is turned into its
gradient in place and used at once, where autograd would keep several copies of them all.
"""

from typing import Any

import torch
from torch import Tensor

_BLOCK_ENTRIES = {"cpu": 1 << 22, "cuda": 1 << 29}
_ALIGNMENT = 64  # tensor cores slow down badly on a vocabulary of odd size


def softmax_loss(
    features: Tensor, weight: Tensor, bias: Tensor, labels: Tensor, shares: Tensor, smoothing: float
) -> Tensor:
    """Sum of `shares` [N] times each row's negative log-probability of its label.

    The gradient is that of the label-smoothed loss; the value is left unsmoothed, which makes
    it comparable with perplexity and saves a pass over the logits.
    """
    return _SoftmaxLoss.apply(features, weight, bias, labels, shares, smoothing)


class _SoftmaxLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        features: Tensor,
        weight: Tensor,
        bias: Tensor,
        labels: Tensor,
        shares: Tensor,
        smoothing: float,
    ) -> Tensor:
        words = len(weight)
        weight, bias = _aligned(weight, features, 0.0), _aligned(bias, features, -torch.inf)
        rows = max(256, _BLOCK_ENTRIES[features.device.type] // len(weight))
        loss, to_features = shares.new_zeros(()), []
        to_weight = to_bias = None
        blocks = (features.split(rows), labels[:, None].split(rows), shares[:, None].split(rows))
        for block, label, share in zip(*blocks, strict=True):
            errors = torch.addmm(bias, block, weight.T).softmax(-1)  # [rows, V]
            right = errors.gather(1, label).float()
            loss -= (share * right.clamp(min=1e-37).log()).sum()
            errors.scatter_(1, label, (right - 1 + smoothing).to(errors.dtype))
            if smoothing:
                errors -= smoothing / words
            # Shares scale the narrow operand of each product, not the wide `errors`.
            to_features.append(errors @ weight * share)
            weighted, share = (block * share).to(block.dtype), share.to(block.dtype)
            if to_weight is None or to_bias is None:
                to_weight, to_bias = errors.T @ weighted, share.T @ errors
            else:
                to_weight.addmm_(errors.T, weighted)
                to_bias.addmm_(share.T, errors)
        assert to_weight is not None and to_bias is not None
        ctx.save_for_backward(torch.cat(to_features), to_weight[:words], to_bias[0, :words])
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * scale for gradient in ctx.saved_tensors), None, None, None


def _aligned(rows: Tensor, like: Tensor, filler: float) -> Tensor:
    aligned = like.new_empty(len(rows) + -len(rows) % _ALIGNMENT, *rows.shape[1:])
    aligned[: len(rows)] = rows
    aligned[len(rows) :].fill_(filler)
    return aligned
