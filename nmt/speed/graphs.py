"""Replay work of fixed shapes from CUDA graphs, one for each shape.

A graph holds kernels and addresses. So the work may not read a tensor on the host or copy one
from it, its Python values are fixed for good, and it must leave its results in tensors that
were there before: whatever it allocates is overwritten by the next replay of any graph.
"""

import gc
from collections.abc import Callable, Sequence
from functools import partial
from threading import Lock
from typing import Any, ClassVar, Generic, Self, TypeVar
from weakref import WeakSet

import torch
from torch import Tensor

from nmt.errors import UserError
from nmt.model.devices import first_cause, lacks_memory
from nmt.speed.checks import close
from nmt.speed.hardware import is_gpu

Work = Callable[[], object]
Tensors = TypeVar("Tensors", bound=tuple[Any, ...])  # a named tuple of tensors

_STREAMS = 32  # of each priority, which torch hands out in turn
_TOLERANCE = 0.01  # a GPU adds gradients in no fixed order


class Recorder:
    """Records kernel launches without running them. Its graphs share a pool, and die together."""

    _lock = Lock()  # torch allows one capture at a time in a process
    _living: ClassVar[WeakSet["Recorder"]] = WeakSet()

    def __init__(self, stream: torch.cuda.Stream, setting: str) -> None:
        self.setting, self._stream, self._pool = setting, stream, torch.cuda.graph_pool_handle()
        self._graphs: list[torch.cuda.CUDAGraph] = []

    @classmethod
    def of(cls, device: torch.device, setting: str) -> Self | None:
        """None where there can be no graphs. `setting` is how a user turns them off.

        Destroying a graph frees its stream's cuBLAS workspace, so no two recorders share a stream.
        Streams of high priority are the ones that other code is least likely to use.
        """
        with cls._lock:
            for _ in range(_STREAMS if is_gpu(device) else 0):
                stream = torch.cuda.Stream(device, priority=-1)
                if all(stream != other._stream for other in cls._living):
                    cls._living.add(recorder := cls(stream, setting))
                    return recorder
        return None

    def __call__(self, work: Work) -> Work:
        """The replay is valid for as long as this recorder lives."""
        with self._lock, torch.cuda.device(self._stream.device):
            self._graphs.append(graph := torch.cuda.CUDAGraph())
            collecting = gc.isenabled()
            gc.disable()  # a collection could destroy another recorder's graphs in mid-capture
            try:
                with torch.cuda.graph(graph, self._pool, self._stream, "thread_local"):
                    work()
            except RuntimeError as error:
                if lacks_memory(error):
                    raise
                # Torch leaves its stream and allocator half changed, so there is no carrying on.
                raise UserError(
                    f"Recording a CUDA graph failed ({first_cause(error)}). "
                    f"Start again with --set {self.setting}=false."
                ) from error
            finally:
                if collecting:
                    gc.enable()
        return graph.replay

    def rehearse(self, work: Work, reset: Work, results: Sequence[Tensor]) -> Work | None:
        """Record `work`, unless its replay leaves other `results` than running it does.

        `reset` puts back all that the work changes, and is the last thing done.
        """

        def outcome(run: Work) -> list[Tensor]:
            run()
            found = [result.clone() for result in results]
            reset()
            return found

        expected, replay = outcome(work), self(work)
        agree = all(map(partial(close, tolerance=_TOLERANCE), outcome(replay), expected))
        return replay if agree else None


class Replayed:
    """Runs `work` when first called. The second call records it, and from then on it is replayed.

    The first run creates what a recording must find in place, such as buffers and library
    handles, and work that is needed only once is never recorded.
    """

    def __init__(self, work: Work, record: Callable[[Work], Work]) -> None:
        self._work, self._record, self._calls = work, record, 0

    def __call__(self) -> None:
        if self._calls == 1:
            self._work = self._record(self._work)
        self._work()
        self._calls += 1


class Captured(Generic[Tensors]):
    """`function`, replayed for each shape of its input, which may be on any device."""

    def __init__(
        self,
        function: Callable[[Tensors], None],
        device: torch.device,
        recorder: Recorder,
        size: Callable[[Tensors], float],
    ) -> None:
        """`size` is a graph's share of the room for all. Without room, a shape runs plainly."""
        self._function, self._device, self._recorder = function, device, recorder
        self._size, self._room = size, 1.0
        self._graphs: dict[tuple[torch.Size, ...], tuple[Tensors, Work]] = {}

    def __call__(self, inputs: Tensors) -> None:
        if (shapes := _shapes(inputs)) not in self._graphs:
            new, work = self._prepare(inputs)
            self._graphs[shapes] = new, Replayed(work, self._recorder) if self._room >= 0 else work
        buffers, run = self._graphs[shapes]
        for buffer, part in zip(buffers, inputs, strict=True):
            buffer.copy_(part, non_blocking=True)
        run()

    def rehearse(self, inputs: Tensors, reset: Work, results: Sequence[Tensor]) -> bool:
        """Record this shape now, as `Recorder.rehearse` does, and tell whether that worked."""
        new, work = self._prepare(inputs)
        if replay := self._recorder.rehearse(work, reset, results):
            self._graphs[_shapes(inputs)] = new, replay
        return replay is not None

    def _prepare(self, inputs: Tensors) -> tuple[Tensors, Work]:
        self._room -= self._size(inputs)
        new = type(inputs)(*(part.to(self._device, copy=True) for part in inputs))
        return new, partial(self._function, new)


def _shapes(inputs: tuple[Tensor, ...]) -> tuple[torch.Size, ...]:
    return tuple(part.shape for part in inputs)
