"""Models saved by each release load, and compute what they did then. Never regenerate them.

`demo` was trained on the synthetic corpus. The others have random weights, and between them every
kind of layer.
"""

import json
from pathlib import Path

import pytest
import torch

from nmt import Translator
from nmt.inference.backend import TorchBackend
from nmt.model.store import load_model
from nmt.search.forcing import force

FORMATS = sorted(Path(__file__).parent.glob("data/format-*"))
PAIR = ([4, 5, 6, 7, 5, 4, 6], [7, 6, 5, 4, 4])


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def stored(request):
    return request.param, json.loads((request.param / "expected.json").read_bytes())


def test_a_stored_model_translates_as_it_did(stored):
    folder, expected = stored
    sources, translations = zip(*expected["translations"].items(), strict=True)
    assert Translator.load(folder / "demo", "cpu").translate(sources) == list(translations)


def test_every_kind_of_layer_scores_as_it_did(stored):
    folder, expected = stored
    scores = {
        name: force(TorchBackend([load_model(folder / name, torch.device("cpu"))]), [PAIR])[0]
        for name in expected["scores"]
    }
    totals = {name: sum(forced.log_probabilities) for name, forced in scores.items()}
    assert totals == pytest.approx(expected["scores"], abs=1e-3)
