"""Nested arrays on their way between NumPy and a device."""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from nmt.search.history import Choices
from nmt.search.nested import leaves, map_arrays


def to_torch(nested: Any, device: torch.device) -> Any:
    return map_arrays(lambda array: torch.from_numpy(array).to(device), nested)


def to_numpy(nested: Any) -> Any:
    return map_arrays(
        lambda x: (x.float() if x.dtype == torch.bfloat16 else x).numpy(force=True), nested
    )


def stacked(steps: Sequence[Choices[Tensor]]) -> Choices[NDArray[Any]]:
    fields = zip(*map(leaves, steps), strict=True)
    return Choices(*(to_numpy(torch.stack(field)) for field in fields))
