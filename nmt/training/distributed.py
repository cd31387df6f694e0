"""The processes that train one model: usually one, several under torchrun."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import torch
import torch.distributed as dist

Value = TypeVar("Value")


class ProcessGroup(NamedTuple):
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader alone validates, reports and writes files."""
        return self.rank == 0

    def from_leader(self, compute: Callable[[], Value]) -> Value:
        """Give every process what the leader computes."""
        values: list[Any] = [compute() if self.leads else None]
        if self.size > 1:
            dist.broadcast_object_list(values)
        return values[0]

    def total(self, value: float) -> float:
        if self.size == 1:
            return value
        values = torch.tensor(value, dtype=torch.float64)
        dist.all_reduce(values)
        return values.item()


@contextmanager
def joined_group(device: torch.device) -> Iterator[ProcessGroup]:
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if not dist.is_available() or not dist.is_torchelastic_launched():
        yield ProcessGroup()
        return
    dist.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield ProcessGroup(dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
