"""A torch whose private operators are gone, or changed, still gives the right numbers."""

import pytest
import torch
from simulated_gpu import simulated_gpu
from toys import batch_of, sentences, toy_corpus, toy_model

from nmt.inference.backend import TorchBackend
from nmt.search.forcing import force
from nmt.settings.training import TrainSettings
from nmt.speed import lstm, products
from nmt.speed.hardware import has_bfloat16, has_onednn
from nmt.training.objective import Objective

CPU = torch.device("cpu")
CHECKS = products._onednn_works, lstm.scan_works, lstm.fused_cell_works
pytestmark = pytest.mark.skipif(not has_onednn(CPU), reason="no oneDNN")


@pytest.fixture(autouse=True)
def forget():
    """What was checked, before the test, after it, and when it asks."""

    def clear():
        for check in CHECKS:
            check.cache_clear()

    clear()
    yield clear
    clear()


def results(folder):
    model, batch = toy_model(), batch_of(toy_corpus(folder, sentences(4)), range(4))
    loss, _ = Objective(model, TrainSettings(), torch.float32, fixed_shapes=False)(batch)
    gradients = torch.autograd.grad(loss, list(model.parameters()))
    exact, fast = (
        torch.tensor(force(TorchBackend([model], low_precision=low), [([4, 5], [6, 7])])[0][0])
        for low in (False, True)
    )
    torch.testing.assert_close(fast, exact, atol=0.1, rtol=0)
    return gradients, exact


def spoiled(operator, how):
    def missing(*_):
        raise AttributeError

    def changed(*arguments):
        result = operator(*arguments)
        return tuple(x if x is None else -x for x in result) if type(result) is tuple else -result

    function = {"missing": missing, "changed": changed}[how]
    function.default = function
    return function


@pytest.mark.parametrize("how", ["missing", "changed"])
@pytest.mark.parametrize(
    ("home", "name"),
    [
        (torch.ops.mkldnn, "_linear_pointwise"),
        (torch, "lstm"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_public_operation_takes_over(home, name, how, tmp_path, forget, monkeypatch, caplog):
    expected = results(tmp_path)
    assert not caplog.text
    forget()
    monkeypatch.setattr(home, name, spoiled(getattr(home, name), how))
    torch.testing.assert_close(results(tmp_path), expected, atol=1e-4, rtol=1e-3)
    assert "Using a slower way" in caplog.text


@pytest.mark.parametrize("how", ["missing", "changed"])
def test_the_plain_cell_takes_over_from_the_fused_one(how, tmp_path, forget, monkeypatch, caplog):
    expected, aten = results(tmp_path), torch.ops.aten
    with simulated_gpu():
        forget()
        monkeypatch.setattr(aten, "_thnn_fused_lstm_cell", spoiled(aten._thnn_fused_lstm_cell, how))
        torch.testing.assert_close(results(tmp_path), expected, atol=1e-4, rtol=1e-3)
    assert "fused LSTM cell" in caplog.text


def test_this_torch_passes_every_check_and_no_random_number_is_used():
    state = torch.get_rng_state()
    for dtype in [torch.float32] + [torch.bfloat16] * has_bfloat16(CPU):
        assert products._onednn_works(dtype)
        assert lstm.scan_works(CPU, dtype)
    assert torch.equal(state, torch.get_rng_state())
