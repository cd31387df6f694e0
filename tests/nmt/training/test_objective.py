"""The fast loss against plain autograd over the plain model."""

import pytest
import torch
import torch.nn.functional as F
from toys import ARCHITECTURES, batch_of, sentences, toy_corpus, toy_model

from nmt.settings.training import TrainSettings
from nmt.speed import softmax
from nmt.text.vocabulary import PAD
from nmt.training.objective import Objective, alignment_loss

SETTINGS = TrainSettings(label_smoothing=0.1, alignment_weight=0.3)


@pytest.fixture
def corpus(tmp_path):
    return toy_corpus(tmp_path, sentences(6, words=10))


def plain_loss(model, batch, words=slice(None)):
    outputs, embedded, attention = model(batch.source, batch.target)
    real = batch.target.T != PAD
    logits = F.linear(model.features(outputs, embedded), model.softmax_weight, model.softmax_bias)
    labels = F.one_hot(batch.target.T[real], logits.shape[-1])[:, words].float()
    loss = F.cross_entropy(logits[real][:, words], labels, reduction="sum", label_smoothing=0.1)
    nll = F.cross_entropy(logits[real][:, words], labels, reduction="sum")
    return loss + (0 if attention is None else 0.3 * alignment_loss(attention, batch.linked.T)), nll


def gradient(model, loss):
    parts = torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


@pytest.mark.parametrize("fixed_shapes", [False, True])
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_loss_and_gradient_equal_the_plain_ones(name, fixed_shapes, corpus):
    model = toy_model(**ARCHITECTURES[name])
    expected, expected_nll = plain_loss(model, batch_of(corpus, range(6)))
    batch = batch_of(corpus, range(6), 8 if fixed_shapes else 6, to_bucket=fixed_shapes)
    loss, nll = Objective(model, SETTINGS, torch.float32, fixed_shapes=fixed_shapes)(batch)
    assert nll.item() == pytest.approx(expected_nll.item(), rel=1e-5)
    torch.testing.assert_close(
        gradient(model, loss), gradient(model, expected), atol=1e-4, rtol=1e-3
    )


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_bfloat16_points_the_same_way(name, corpus):
    model, batch = toy_model(**ARCHITECTURES[name]), batch_of(corpus, range(6))
    loss, _ = Objective(model, SETTINGS, torch.bfloat16, fixed_shapes=True)(batch)
    exact = gradient(model, plain_loss(model, batch)[0])
    assert F.cosine_similarity(gradient(model, loss), exact, 0) > 0.98


def test_a_partition_normalises_over_its_words_alone(corpus):
    model, words = toy_model(), [0, *range(3, 10)]
    batch = batch_of(corpus, range(6), partition=words)
    loss, _ = Objective(model, SETTINGS, torch.float32, fixed_shapes=True)(batch)
    expected = gradient(model, plain_loss(model, batch, words)[0])
    torch.testing.assert_close(gradient(model, loss), expected, atol=1e-4, rtol=1e-3)


def test_blocks_of_logits_add_up(monkeypatch):
    monkeypatch.setitem(softmax._BLOCK_ENTRIES, "cpu", 1)
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((700, 5), (70, 5), (70,))]
    labels, shares = torch.randint(70, (700,)), torch.rand(700)
    loss = softmax.softmax_loss(*inputs, labels, shares, 0.0)
    expected = F.cross_entropy(F.linear(*inputs), labels, reduction="none") @ shares
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(
        torch.autograd.grad(loss, inputs),
        torch.autograd.grad(expected, inputs),
        atol=1e-4,
        rtol=1e-4,
    )


def test_consistency_pulls_each_row_towards_its_twin(monkeypatch):
    monkeypatch.setitem(softmax._BLOCK_ENTRIES, "cpu", 70 * 300)
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((1030, 5), (70, 5), (70,))]
    labels = torch.randint(70, (515,)).repeat_interleave(2)
    loss = softmax.softmax_loss(*inputs, labels, torch.ones(1030), 0.0, consistency=1.5)
    logits = F.linear(*inputs)
    twins = logits.detach().softmax(1).view(515, 2, 70).flip(1).flatten(0, 1)
    nll, disagreement = (F.cross_entropy(logits, y, reduction="sum") for y in (labels, twins))
    torch.testing.assert_close(loss, nll)
    torch.testing.assert_close(
        torch.autograd.grad(loss, inputs),
        torch.autograd.grad(nll + 1.5 * disagreement, inputs),
        atol=1e-3,
        rtol=1e-3,
    )


@pytest.mark.parametrize("fixed_shapes", [False, True])
def test_without_dropout_consistency_changes_nothing(fixed_shapes, corpus):
    model, batch = toy_model(), batch_of(corpus, range(6))
    twice = SETTINGS.model_copy(update={"consistency": 2.0})
    loss, nll = Objective(model, twice, torch.float32, fixed_shapes=fixed_shapes)(batch)
    expected, expected_nll = plain_loss(model, batch)
    assert nll.item() == pytest.approx(expected_nll.item(), rel=1e-5)
    torch.testing.assert_close(
        gradient(model, loss), gradient(model, expected), atol=1e-4, rtol=1e-3
    )
