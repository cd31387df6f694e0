"""Stand-ins for CUDA's streams, graphs and fused cell, so that a CPU takes every GPU branch."""

from contextlib import contextmanager, nullcontext
from itertools import count
from typing import NamedTuple

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from nmt.speed import hardware, lstm

aten = torch.ops.aten
READS_ON_THE_HOST = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal}
READS_ON_THE_HOST |= {aten.item, aten.is_nonzero}  # their names in inference mode


class Graph(TorchDispatchMode):
    """Refuses what a CUDA graph would, and replays the recorded operations without their Python."""

    def __init__(self):
        super().__init__()
        self.calls, self.before = [], []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert operation.overloadpacket not in READS_ON_THE_HOST, operation
        assert operation.overloadpacket is not aten.lift_fresh, "a copy from the host"
        for declared, value in zip(operation._schema.arguments, args, strict=False):
            if declared.alias_info and declared.alias_info.is_write:
                self.before += [(tensor, tensor.clone()) for tensor in tree_leaves(value)]
        result = operation(*args, **kwargs or {})
        if operation.namespace != "profiler":
            self.calls.append((operation, args, kwargs or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        new = {}
        for operation, args, kwargs, old in self.calls:
            args, kwargs = tree_map_only(torch.Tensor, lambda t: new.get(id(t), t), (args, kwargs))
            if operation is aten.mkldnn_rnn_layer.default:  # or it keeps nothing for the way back
                with torch.enable_grad():
                    results = operation(*tree_map_only(torch.Tensor, torch.detach, args))
            else:
                results = tree_leaves(operation(*args, **kwargs))
            new.update(zip(map(id, tree_leaves(old)), results, strict=True))


@contextmanager
def recording(graph, pool, stream, capture_error_mode):
    with torch.random.fork_rng([]), pytest.MonkeyPatch.context() as patch, graph:
        for unseen in ("tolist", "numpy", "cpu"):  # reads that dispatch nothing on the CPU
            patch.setattr(torch.Tensor, unseen, None)
        yield
    with torch.no_grad():  # recording a CUDA graph runs nothing
        while graph.before:
            tensor, value = graph.before.pop()
            tensor.data.copy_(value)


class Stream(NamedTuple):
    device: torch.device
    number: int


def fused_cell(input_gates, hidden_gates, memory, *biases):
    """Like the kernel, it takes one type alone, and keeps the gates' values for the way back."""
    assert input_gates.dtype == hidden_gates.dtype == memory.dtype
    assert input_gates.shape == hidden_gates.shape == (len(memory), 4 * memory.shape[1])
    summed = (input_gates.float() + hidden_gates.float()).unflatten(1, (4, -1))
    gates = summed.sigmoid()
    gates[:, 2] = summed[:, 2].tanh()
    new = gates[:, 1] * memory + gates[:, 0] * gates[:, 2]
    return tuple(x.to(memory.dtype) for x in (gates[:, 3] * new.tanh(), new, gates.flatten(1)))


def fused_cell_backward(to_hidden, to_new, memory, new, gates, has_bias):
    to_hidden, to_new = (0 if each is None else each.float() for each in (to_hidden, to_new))
    (write, keep, candidate, read), shown = gates.float().chunk(4, 1), new.float().tanh()
    to_new = to_new + to_hidden * read * (1 - shown.square())
    to_values = [to_new * candidate, to_new * memory, to_new * write, to_hidden * shown]
    slopes = [write * (1 - write), keep * (1 - keep), 1 - candidate.square(), read * (1 - read)]
    to_gates = torch.cat(to_values, 1) * torch.cat(slopes, 1)
    return to_gates.to(gates.dtype), (to_new * keep).to(gates.dtype), None


KERNELS = {
    aten._thnn_fused_lstm_cell.default: fused_cell,
    aten._thnn_fused_lstm_cell_backward_impl.default: fused_cell_backward,
}
_library = torch.library.Library("aten", "IMPL")
for _operation, _kernel in KERNELS.items():
    _library.impl(_operation, _kernel, "CPU")


@contextmanager
def simulated_gpu():
    numbers = count()
    stand_ins = {
        "Stream": lambda device, priority: Stream(device, next(numbers) % 32),
        "CUDAGraph": Graph,
        "graph": recording,
        "graph_pool_handle": object,
        "device": nullcontext,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hardware, "GPU_TYPES", {"cpu"})
        for name, stand_in in stand_ins.items():
            patch.setattr(torch.cuda, name, stand_in)
        assert lstm.fused_cell_works(torch.device("cpu"))
        yield torch.device("cpu")
