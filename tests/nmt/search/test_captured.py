"""Captured search, on a GPU where there is one, and otherwise with a recorder as strict."""

import gc
import weakref
from itertools import chain

import numpy as np
import pytest
from recording import Recording, needs_gpu
from toys import ARCHITECTURES, WORDS, sentences, toy_model

from nmt.model import kernels
from nmt.model.capture import CudaRecorder
from nmt.rare.dictionary import Dictionary
from nmt.search import beam, member
from nmt.search.beam import beam_search
from nmt.search.captured import CapturedLoop
from nmt.search.ensemble import Ensemble
from nmt.search.shortlist import CandidateLists
from nmt.settings.search import SearchSettings
from nmt.text.vocabulary import EOS, Vocabulary

# One shape, so that the graphs are replayed on batches that they never saw.
BATCHES = [[*sentences(2 + seed % 2, 1, 5, seed), [4 + seed] * 6] for seed in range(3)]
SETTINGS = {"beam": 3, "n_best": 3, "max_length_ratio": 0.5}
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


@pytest.fixture(autouse=True)
def without_what_only_a_cpu_runs(monkeypatch):
    monkeypatch.setattr(kernels, "_ONEDNN", False)
    monkeypatch.setattr(member, "_MAX_TABLE", 0)
    monkeypatch.setattr(member, "has_int8", lambda device: False)
    monkeypatch.setattr(beam, "_LENGTH_MARGIN", 4)


def assert_as_plain(models, device, lists=None, markers=3, **changes):
    settings = SearchSettings(**SETTINGS | changes)
    ensemble = Ensemble([model.to(device) for model in models], markers)
    loop = CapturedLoop(Recording if device == "cpu" else CudaRecorder())
    for sources in BATCHES:
        tokens = [list(map(str, source)) for source in sources]
        shortlist = lists and lists.for_batch(tokens, ensemble.device)
        plain = beam_search(ensemble, sources, settings, shortlist)
        captured = beam_search(ensemble, sources, settings, shortlist, loop)
        for first, second in zip(chain(*plain), chain(*captured), strict=True):
            assert first.words == second.words
            assert first.score == pytest.approx(second.score, abs=1e-3)
            if ensemble.attends:
                np.testing.assert_allclose(first.attention, second.attention, atol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_architecture_gives_the_plain_lines(name, device):
    assert_as_plain([toy_model(**ARCHITECTURES[name])], device)


@pytest.mark.parametrize("device", DEVICES)
def test_an_ensemble_gives_the_plain_lines(device):
    assert_as_plain([toy_model(preset=name) for name in ("bahdanau", "luong-local-m")], device)


@pytest.mark.parametrize("device", DEVICES)
def test_a_shortlist_gives_the_plain_lines(device):
    vocabulary = Vocabulary(map(str, range(4, WORDS)))
    lists = CandidateLists(Dictionary([("5", "11", 1, 1)]), vocabulary, 2, 1)
    assert_as_plain([toy_model()], device, lists, markers=0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "changes",
    [
        {"beam": 1, "n_best": 1},
        {"n_best": 1, "fast": True},
        {"n_best": 1, "length_penalty": 0},
        {"beam": 20, "coverage_penalty": 0.2},
    ],
    ids=str,
)
def test_sentences_that_end_early_give_the_plain_lines(changes, device):
    model = toy_model(seed=3)
    model.softmax_bias.data[EOS] = 0.7
    assert_as_plain([model], device, **changes)


def test_one_batch_records_only_its_step_and_a_shape_is_recorded_once():
    recorded, ensemble = [], Ensemble([toy_model()])
    loop = CapturedLoop(lambda work: recorded.append(work.__name__) or Recording(work))
    for sources, expected in zip(BATCHES, (["step"], *[["step", "start"]] * 2), strict=True):
        beam_search(ensemble, sources, SearchSettings(**SETTINGS), None, loop)
        assert recorded == expected


def test_graphs_die_with_their_loop():
    """Left to the garbage collector, they could be destroyed in the middle of another capture."""
    graphs = weakref.WeakSet()

    def record(work):
        graphs.add(graph := lambda: work())
        return graph

    loop = CapturedLoop(record)
    beam_search(Ensemble([toy_model()]), BATCHES[0], SearchSettings(), None, loop)
    gc.disable()
    try:
        assert len(graphs) == 1
        del loop
        assert not graphs
    finally:
        gc.enable()


@needs_gpu
def test_lower_precision_is_captured_too():
    ensemble, loop = Ensemble([toy_model().cuda()], 3, rough=True), CapturedLoop(CudaRecorder())
    for sources in BATCHES:
        plain = beam_search(ensemble, sources, SearchSettings())
        captured = beam_search(ensemble, sources, SearchSettings(), None, loop)
        assert [h.score for (h,) in captured] == pytest.approx([h.score for (h,) in plain], abs=0.1)
