"""Capture, on a GPU where there is one, and otherwise with a recorder as strict as CUDA's."""

import pytest
import torch
from recording import Recording, needs_gpu
from toys import ARCHITECTURES, batch_of, sentences, toy_corpus, toy_model

from nmt.settings.training import TrainSettings
from nmt.speed import hardware
from nmt.speed.graphs import Captured, CudaRecorder
from nmt.training.distributed import ProcessGroup
from nmt.training.update import Update


def losses(corpus, architecture, device, recorder, **settings):
    """Six updates on two shapes, so that each graph is replayed on batches it never saw."""
    model = toy_model(**architecture).to(device)
    update = Update(model, TrainSettings(**settings), ProcessGroup(), fixed_shapes=True)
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
    monkeypatch.setattr(hardware, "_ONEDNN", False)  # leave out what only a CPU runs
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
