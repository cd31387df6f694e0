"""Where a model runs."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from nmt.errors import UserError


def find_device(name: str = "auto") -> torch.device:
    """Resolve the `device` setting. Under torchrun, each process takes its own GPU."""
    if not (match := re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", name)):
        raise UserError(f"Setting device = {name!r}: use auto, cpu, cuda or cuda:N.")
    gpus = 0 if name == "cpu" else torch.cuda.device_count()
    if name in ("auto", "cpu") and not gpus:
        return torch.device("cpu")
    index = int(match[1] or os.environ.get("LOCAL_RANK", 0))
    if index >= gpus:
        raise UserError(f"There is no GPU {index}: torch sees {gpus}. Use --set device=cpu.")
    return torch.device("cuda", index)


@contextmanager
def explaining_memory(remedy: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError):
            raise UserError(f"The GPU ran out of memory. {remedy}") from None
        if "can't allocate memory" in str(error):  # the CPU's allocator has no class of its own
            raise UserError(f"There is not enough memory. {remedy}") from None
        raise
