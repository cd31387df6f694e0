"""Replay a function of fixed shapes from CUDA graphs, one for each shape."""

from collections.abc import Callable

import torch

from nmt.training.objective import Batch

Replay = Callable[[], object]
Recorder = Callable[[Callable[[], None]], Replay]


class CudaRecorder:
    """Records kernel launches without running them. All graphs share one memory pool."""

    def __init__(self) -> None:
        self._pool = torch.cuda.graph_pool_handle()

    def __call__(self, work: Callable[[], None]) -> Replay:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=self._pool):
            work()
        return graph.replay


class Captured:
    """Calls `function` on each shape's first batch, and replays its recording from then on.

    The first call is eager because it creates what a recording must find in place: optimiser
    state, library handles and workspaces. Results must go to tensors that outlive the call.
    """

    def __init__(
        self, function: Callable[[Batch], None], device: torch.device, record: Recorder
    ) -> None:
        self._function, self._device, self._record = function, device, record
        self._graphs: dict[tuple[torch.Size, ...], tuple[Batch, Replay]] = {}

    def __call__(self, batch: Batch) -> None:
        shapes = tuple(part.shape for part in batch)
        if shapes in self._graphs:
            inputs, replay = self._graphs[shapes]
            for buffer, part in zip(inputs, batch, strict=True):
                buffer.copy_(part, non_blocking=True)
            replay()
        else:
            inputs = Batch(*(part.to(self._device, copy=True) for part in batch))
            self._function(inputs)
            self._graphs[shapes] = inputs, self._record(lambda: self._function(inputs))
