"""What makes inference quick, against the model's own arithmetic."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from toys import ARCHITECTURES, sentences, toy_model

from nmt.inference.backend import TorchBackend
from nmt.search.forcing import force
from nmt.text.vocabulary import EOS

PAIRS = list(zip(sentences(6), sentences(6, seed=1), strict=True))


@torch.no_grad()
def plain_scores(model, source, target):
    target = torch.tensor([[*target, EOS]])
    unrolled = model(torch.tensor([source]), target)
    features = model.features(unrolled.outputs, unrolled.embedded)[:, 0]
    logits = F.linear(features, model.softmax_weight, model.softmax_bias)
    return logits.log_softmax(1).gather(1, target.T)[:, 0].numpy()


@pytest.mark.parametrize(("low_precision", "tolerance"), [(False, 1e-4), (True, 0.08)])
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_scores_are_those_of_the_plain_model(name, low_precision, tolerance):
    model = toy_model(**ARCHITECTURES[name])
    expected = [plain_scores(model, *pair) for pair in PAIRS]
    for forced, plain in zip(
        force(TorchBackend([model], low_precision=low_precision), PAIRS), expected, strict=True
    ):
        tokens = slice(
            -1 if model.decoder.needs_length else None
        )  # the end also pays for the length
        np.testing.assert_allclose(forced.log_probabilities[tokens], plain[tokens], atol=tolerance)


@pytest.mark.parametrize("members", [1, 2])
def test_neighbours_do_not_change_the_scores_of_open_markers(members):
    backend = TorchBackend([toy_model(seed) for seed in range(members)], markers=3)
    pairs = [(source, [None if word < 7 else word for word in t]) for source, t in PAIRS] * 4
    for pair, together in zip(pairs, force(backend, pairs), strict=True):
        (alone,) = force(backend, [pair])
        assert np.isfinite(alone.log_probabilities).all()
        assert together.log_probabilities == pytest.approx(alone.log_probabilities, abs=1e-5)
