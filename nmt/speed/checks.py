"""Torch's private operators may change in any release, so each is tried before it is used."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

logger = logging.getLogger(__name__)
Comparison = Callable[..., tuple[Tensor, Tensor]]


def checked(name: str, tolerance: float = 0.0) -> Callable[[Comparison], Callable[..., bool]]:
    """Make a function that gives an operator's result and the plain one tell, once, if they agree.

    They may differ by `tolerance` times the largest value, or by the rounding of the result's type.
    """

    def decorate(compare: Comparison) -> Callable[..., bool]:
        @cache
        def works(*arguments: Any) -> bool:
            try:
                with torch.random.fork_rng([]), torch.inference_mode(False), torch.enable_grad():
                    torch.default_generator.manual_seed(0)
                    fast, plain = compare(*arguments)
                rounding = 0.05 if torch.bfloat16 in arguments else 1e-3
                if fast.shape == plain.shape and close(fast, plain, max(tolerance, rounding)):
                    return True
            except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
                logger.debug(error)
            logger.warning(f"Torch {torch.__version__} has no usable {name}. Using a slower way.")
            return False

        return works

    return decorate


def close(found: Tensor, expected: Tensor, tolerance: float) -> bool:
    """Whether they differ by at most `tolerance` times the largest finite value expected."""
    found, expected = found.detach().double(), expected.detach().double()
    largest = expected.nan_to_num(0, 0, 0).abs().max().item() if expected.numel() else 0
    return torch.allclose(found, expected, 0, tolerance * largest, equal_nan=True)
