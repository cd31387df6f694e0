"""A stand-in for CUDA graphs that runs on the CPU, and refuses what they would refuse."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
READS_ON_THE_HOST = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal}
READS_ON_THE_HOST |= {aten.item, aten.is_nonzero}  # their names in inference mode
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


class Recording(TorchDispatchMode):
    """Replays the recorded operations on the recorded tensors. No Python of the model runs."""

    def __init__(self, work):
        super().__init__()
        self.calls, self.before = [], []
        with self, pytest.MonkeyPatch.context() as patch:
            for unseen in ("tolist", "numpy", "cpu"):  # reads that dispatch nothing on the CPU
                patch.setattr(torch.Tensor, unseen, None)
            work()
        with torch.no_grad():  # recording a CUDA graph runs nothing
            for tensor, value in reversed(self.before):
                tensor.data.copy_(value)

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
    def __call__(self):
        new = {}
        for operation, args, kwargs, old in self.calls:
            args, kwargs = tree_map_only(torch.Tensor, lambda t: new.get(id(t), t), (args, kwargs))
            results = tree_leaves(operation(*args, **kwargs))
            new.update(zip(map(id, tree_leaves(old)), results, strict=True))
