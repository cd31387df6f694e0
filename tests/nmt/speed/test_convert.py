import gc
import weakref

import pytest
import torch
from toys import sentences, toy_model

from nmt.inference.backend import TorchBackend
from nmt.model.cells import CELLS, LSTMCell
from nmt.search.forcing import force
from nmt.speed.convert import for_inference, for_training

PAIRS = list(zip(sentences(4), sentences(4, seed=1), strict=True))
BATCH = torch.tensor([[4, 5, 6]]), torch.tensor([[7, 8, 3]])


class Forgetful(LSTMCell):
    def forward(self, input_gates, state):
        return super().forward(input_gates, (state[0], 0 * state[1]))


def scores(backend):
    return [forced.log_probabilities for forced in force(backend, PAIRS)]


def test_a_subclass_keeps_its_own_arithmetic(monkeypatch):
    usual = toy_model()(*BATCH).outputs
    monkeypatch.setitem(CELLS, "lstm", Forgetful)
    model = toy_model()
    expected = model(*BATCH).outputs
    assert not torch.allclose(expected, usual, atol=1e-3)
    torch.testing.assert_close(for_training(model, torch.float32)(*BATCH).outputs, expected)
    with torch.inference_mode():
        torch.testing.assert_close(for_inference(model, False)(*BATCH).outputs, expected)


def test_a_fast_back_end_changes_neither_its_model_nor_an_exact_one():
    model = toy_model(dropout=0.5)
    parts, exact = list(model.modules()), TorchBackend([model])
    before = scores(exact)
    scores(TorchBackend([model], low_precision=True))
    assert scores(exact) == before
    assert list(model.modules()) == parts
    assert model.training and all(weight.requires_grad for weight in model.parameters())
    assert not any("forward" in vars(part) for part in parts)


@pytest.mark.parametrize("low_precision", [False, True])
def test_weights_are_freed_without_the_garbage_collector(low_precision):
    backend = TorchBackend([toy_model()], low_precision=low_precision)
    scores(backend)
    weight = weakref.ref(backend.ensemble.members[0].model.softmax_bias)
    gc.disable()
    try:
        del backend
        assert weight() is None
    finally:
        gc.enable()
