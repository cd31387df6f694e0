"""Capture, on a GPU where there is one, and otherwise with a recorder as strict as CUDA's."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from toys import ARCHITECTURES, batch_of, sentences, toy_corpus, toy_model

from nmt.model import kernels
from nmt.settings.training import TrainSettings
from nmt.training.capture import Captured, CudaRecorder
from nmt.training.team import Team
from nmt.training.update import Update

aten = torch.ops.aten
READS_ON_THE_HOST = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


class Recording(TorchDispatchMode):
    """Replays the recorded operations on the recorded tensors. No Python of the model runs."""

    def __init__(self, work):
        super().__init__()
        self.calls, self.before = [], []
        with self:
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


def losses(corpus, architecture, device, recorder, **settings):
    """Six updates on two shapes, so that each graph is replayed on batches it never saw."""
    model = toy_model(**architecture).to(device)
    update = Update(model, TrainSettings(**settings), Team(), fixed_shapes=True)
    captured = Captured(update, torch.device(device), recorder) if recorder else None
    curve = []
    for step in range(6):
        start = step // 2 * 4 + step % 2 * 12
        batch = batch_of(corpus, range(start, start + 4 - step // 4), 4, to_bucket=True)
        update.rate.fill_(0.01 * (step + 1))
        captured(batch) if captured else update(batch._make(part.to(device) for part in batch))
        curve.append(update.loss.item())
    return curve


@pytest.fixture
def corpus(tmp_path):
    return toy_corpus(tmp_path, sentences(12, 1, 3) + sentences(12, 4, 7))


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_replayed_updates_follow_the_plain_ones(name, corpus, monkeypatch):
    monkeypatch.setattr(kernels, "_ONEDNN", False)  # leave out what only a CPU runs
    plain, replayed = (losses(corpus, ARCHITECTURES[name], "cpu", r) for r in (None, Recording))
    assert replayed == pytest.approx(plain, rel=1e-5)


@needs_gpu
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_cuda_graphs_follow_the_cpu(name, corpus):
    plain = losses(corpus, ARCHITECTURES[name], "cpu", None, precision="float32")
    exact = losses(corpus, ARCHITECTURES[name], "cuda", CudaRecorder(), precision="float32")
    assert exact == pytest.approx(plain, rel=1e-3)
    assert losses(corpus, ARCHITECTURES[name], "cuda", CudaRecorder()) == pytest.approx(
        plain, rel=0.05
    )


@needs_gpu
@pytest.mark.parametrize("optimizer", ["sgd", "adadelta"])
def test_cuda_graphs_hold_every_optimizer(optimizer, corpus):
    settings = {"optimizer": optimizer, "precision": "float32", "accumulate": 2}
    plain = losses(corpus, {}, "cpu", None, **settings)
    assert losses(corpus, {}, "cuda", CudaRecorder(), **settings) == pytest.approx(plain, rel=1e-3)
