"""How much of a GPU an update takes, from its tensors' sizes alone: no number is computed."""

import weakref

import pytest
import torch
from simulated_gpu import KERNELS
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from nmt.model.config import ModelConfig
from nmt.model.network import Model
from nmt.speed import convert, hardware
from nmt.training.distributed import ProcessGroup
from nmt.training.objective import Batch
from nmt.training.update import Update

_OTHER_BYTES = 1.5e9  # allowed for CUDA's context and libraries, the graphs, and validating


class _Peak(TorchDispatchMode):
    def __init__(self, existing):
        super().__init__()
        self.sizes, self.live, self.peak = {id(t.untyped_storage()): 0 for t in existing}, 0, 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = KERNELS.get(operation, operation)(*args, **kwargs or {})
        for storage in (t.untyped_storage() for t in tree_leaves(result) if torch.is_tensor(t)):
            if id(storage) not in self.sizes:
                self.sizes[id(storage)] = storage.nbytes()
                self.live += storage.nbytes()
                weakref.finalize(storage, self._free, id(storage))
        self.peak = max(self.peak, self.live)
        return result

    def _free(self, key):
        self.live -= self.sizes.pop(key)


def gigabytes(recipe, rows, length, precision):
    """For the widest batch, with its graph's pool beside the first, plain run of one as wide."""
    words = (recipe.vocab.pieces or recipe.vocab.size) + 20
    settings = recipe.train.model_copy(update={"precision": precision})
    with pytest.MonkeyPatch.context() as patch, torch.device("meta"):
        patch.setattr(hardware, "GPU_TYPES", {"meta"})
        patch.setattr(hardware, "_ONEDNN", False)
        patch.setattr("nmt.training.update._optimizer", lambda *_: None)
        patch.setattr(convert, "fused_cell_works", lambda device: True)
        patch.setattr(convert, "scan_works", lambda *_: True)
        model = Model(ModelConfig(recipe.model, words, words))
        update = Update(model, settings, ProcessGroup())
        ids = torch.empty(rows, length, dtype=torch.long)
        with _Peak(update.parameters) as used:
            for part in update.passes(Batch(ids, ids, ids, ids[:0, 0]))[:2]:
                update.objective(part)[0].backward()
    weights = sum(4 * weight.numel() for weight in model.parameters())
    return (4 * weights + 2 * used.peak + _OTHER_BYTES) / 1e9  # Adam's two, and validation's
