"""Replay work of fixed shapes from CUDA graphs, one for each shape.

A graph holds kernels and addresses. So the work may not read a tensor on the host or copy one
from it, its Python values are fixed for good, and it must leave its results in tensors that
were there before: whatever it allocates is overwritten by the next replay of any graph.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

import torch

Work = Callable[[], object]
Recorder = Callable[[Work], Work]
Tensors = TypeVar("Tensors", bound=tuple[Any, ...])  # a named tuple of tensors


class CudaRecorder:
    """Records kernel launches without running them. Its graphs share one memory pool."""

    def __init__(self, device: torch.device | None = None) -> None:
        self._pool = torch.cuda.graph_pool_handle()
        # Destroying a graph frees its stream's cuBLAS workspace. On a shared stream, the end of
        # a validation would take it from under the graphs of training.
        self._stream = torch.cuda.Stream(device)

    def __call__(self, work: Work) -> Work:
        graph = torch.cuda.CUDAGraph()
        with (
            torch.cuda.device(self._stream.device),
            torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"),
        ):
            work()
        return graph.replay


class Replayed:
    """Runs `work` when first called. The second call records it, and from then on it is replayed.

    The first run creates what a recording must find in place, such as optimiser state and
    library handles, and work that is needed only once is never recorded.
    """

    def __init__(self, work: Work, record: Recorder) -> None:
        self._work, self._record, self._calls = work, record, 0

    def __call__(self) -> None:
        if self._calls == 1:
            self._work = self._record(self._work)
        self._work()
        self._calls += 1


class Captured(Generic[Tensors]):
    """`function`, replayed for each shape of its input, which may be on any device."""

    def __init__(
        self, function: Callable[[Tensors], None], device: torch.device, record: Recorder
    ) -> None:
        self._function, self._device, self._record = function, device, record
        self._graphs: dict[tuple[torch.Size, ...], tuple[Tensors, Replayed]] = {}

    def __call__(self, inputs: Tensors) -> None:
        shapes = tuple(part.shape for part in inputs)
        if shapes not in self._graphs:
            new = type(inputs)(*(torch.empty_like(part, device=self._device) for part in inputs))
            self._graphs[shapes] = new, Replayed(partial(self._function, new), self._record)
        buffers, run = self._graphs[shapes]
        for buffer, part in zip(buffers, inputs, strict=True):
            buffer.copy_(part, non_blocking=True)
        run()
