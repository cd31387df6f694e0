"""Tensors inside tuples and named tuples. Torch's own tree functions would slow every step."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def map_tensors(function: Callable[[Any], Any], nested: Any) -> Any:
    if isinstance(nested, tuple):
        return tuple.__new__(type(nested), [map_tensors(function, part) for part in nested])
    return None if nested is None else function(nested)


def leaves(nested: Any) -> list[Tensor]:
    found: list[Tensor] = []
    map_tensors(found.append, nested)
    return found


def select_rows(nested: Any, rows: Tensor) -> Any:
    return map_tensors(lambda tensor: tensor.index_select(0, rows), nested)


def to_numpy(tensor: Tensor) -> Any:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
