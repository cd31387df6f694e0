"""Captured search, on a GPU where there is one, and otherwise with a recorder as strict."""

import gc
import weakref
from itertools import chain

import numpy as np
import pytest
from recording import Recording, needs_gpu
from toys import ARCHITECTURES, WORDS, sentences, toy_model

from nmt.inference import model as inference_model
from nmt.inference.backend import TorchBackend
from nmt.inference.captured import CapturedLoop
from nmt.rare.dictionary import Dictionary
from nmt.search import beam
from nmt.search.beam import beam_search
from nmt.search.shortlist import CandidateLists
from nmt.settings.search import SearchSettings
from nmt.speed import hardware
from nmt.speed.graphs import CudaRecorder
from nmt.text.vocabulary import EOS, Vocabulary

# One shape, so that the graphs are replayed on batches that they never saw.
BATCHES = [[*sentences(2 + seed % 2, 1, 5, seed), [4 + seed] * 6] for seed in range(3)]
SETTINGS = {"beam": 3, "n_best": 3, "max_length_ratio": 0.5}
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


@pytest.fixture(autouse=True)
def without_what_only_a_cpu_runs(monkeypatch):
    monkeypatch.setattr(hardware, "_ONEDNN", False)
    monkeypatch.setattr(inference_model, "_MAX_TABLE", 0)
    monkeypatch.setattr(beam, "_LENGTH_MARGIN", 4)


def captured_backend(models, record, markers=0, **options):
    backend = TorchBackend(models, markers, **options)
    backend._loop = CapturedLoop(record)
    return backend


def assert_as_plain(models, device, lists=None, markers=3, **changes):
    settings = SearchSettings(**SETTINGS | changes)
    backend = TorchBackend([model.to(device) for model in models], markers, capture=False)
    replaying = captured_backend(models, Recording if device == "cpu" else CudaRecorder(), markers)
    for sources in BATCHES:
        tokens = [list(map(str, source)) for source in sources]
        shortlist = lists and lists.for_batch(tokens)
        plain = beam_search(backend, sources, settings, shortlist)
        captured = beam_search(replaying, sources, settings, shortlist)
        for first, second in zip(chain(*plain), chain(*captured), strict=True):
            assert first.words == second.words
            assert first.score == pytest.approx(second.score, abs=1e-3)
            if backend.attends:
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
    recorded = []
    backend = captured_backend(
        [toy_model()], lambda work: recorded.append(work.__name__) or Recording(work)
    )
    for sources, expected in zip(BATCHES, (["step"], *[["step", "start"]] * 2), strict=True):
        beam_search(backend, sources, SearchSettings(**SETTINGS))
        assert recorded == expected


def test_graphs_die_with_their_loop():
    """Left to the garbage collector, they could be destroyed in the middle of another capture."""
    graphs = weakref.WeakSet()

    def record(work):
        graphs.add(graph := lambda: work())
        return graph

    backend = captured_backend([toy_model()], record)
    beam_search(backend, BATCHES[0], SearchSettings())
    gc.disable()
    try:
        assert len(graphs) == 1
        del backend
        assert not graphs
    finally:
        gc.enable()


@needs_gpu
def test_lower_precision_is_captured_too():
    backend, replaying = (
        TorchBackend([toy_model().cuda()], 3, low_precision=True, capture=capture)
        for capture in (False, True)
    )
    for sources in BATCHES:
        plain = beam_search(backend, sources, SearchSettings())
        captured = beam_search(replaying, sources, SearchSettings())
        assert [h.score for (h,) in captured] == pytest.approx([h.score for (h,) in plain], abs=0.1)
