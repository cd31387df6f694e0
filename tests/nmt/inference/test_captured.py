"""Captured search, on a GPU where there is one, and otherwise with a recorder as strict."""

import gc
import weakref
from contextlib import nullcontext
from itertools import chain

import numpy as np
import pytest
import torch.nn.functional as F
from toys import ARCHITECTURES, WORDS, sentences, toy_model

from nmt.inference import captured
from nmt.inference.backend import TorchBackend
from nmt.rare.dictionary import Dictionary
from nmt.search import beam
from nmt.search.beam import beam_search
from nmt.search.shortlist import CandidateLists
from nmt.settings.search import SearchSettings
from nmt.speed.graphs import Recorder
from nmt.text.vocabulary import EOS, Vocabulary

# One shape, so that the graphs are replayed on batches that they never saw.
BATCHES = [[*sentences(2 + seed % 2, 1, 5, seed), [4 + seed] * 6] for seed in range(3)]
SETTINGS = {"beam": 3, "n_best": 3, "max_length_ratio": 0.5}


@pytest.fixture(autouse=True)
def short_and_exact(monkeypatch):
    """TF32 rounds differently for each shape, and random weights leave many near-ties."""
    monkeypatch.setattr(beam, "_LENGTH_MARGIN", 4)
    monkeypatch.setattr("nmt.inference.backend.tensor_cores", nullcontext)


def assert_as_plain(models, device, lists=None, markers=3, graphs=2, **changes):
    settings, models = SearchSettings(**SETTINGS | changes), [m.to(device) for m in models]
    backend, replaying = TorchBackend(models, markers, capture=None), TorchBackend(models, markers)
    for sources in BATCHES:
        shortlist = lists and lists.for_batch([list(map(str, source)) for source in sources])
        plain, replayed = (
            beam_search(b, sources, settings, shortlist) for b in (backend, replaying)
        )
        for first, second in zip(chain(*plain), chain(*replayed), strict=True):
            assert first.words == second.words
            assert first.score == pytest.approx(second.score, abs=1e-3)
            if backend.attends:
                np.testing.assert_allclose(first.attention, second.attention, atol=1e-3)
    assert len(replaying._captured._recorder._graphs) == graphs


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_architecture_gives_the_plain_lines(name, gpu):
    assert_as_plain([toy_model(**ARCHITECTURES[name])], gpu)


def test_an_ensemble_gives_the_plain_lines(gpu):
    assert_as_plain([toy_model(preset=name) for name in ("bahdanau", "luong-local-m")], gpu)


def test_blocked_repeats_give_the_plain_lines(gpu):
    assert_as_plain([toy_model()], gpu, block_repeats=2)


def test_a_shortlist_gives_the_plain_lines(gpu):
    vocabulary = Vocabulary(map(str, range(4, WORDS)))
    lists = CandidateLists(Dictionary([("5", "11", 1, 1)]), vocabulary, 2, 1)
    assert_as_plain([toy_model()], gpu, lists, markers=0)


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
def test_sentences_that_end_early_give_the_plain_lines(changes, gpu):
    model = toy_model(seed=3)
    model.softmax_bias.data[EOS] = 0.7
    assert_as_plain([model], gpu, **changes)


def test_a_graph_that_computes_something_else_is_not_used(gpu, monkeypatch, caplog):
    monkeypatch.setattr(Recorder, "__call__", lambda self, work: lambda: None)
    assert_as_plain([toy_model()], gpu, graphs=0)
    assert caplog.text.count("Going on without graphs") == 1


def test_one_batch_records_only_its_step_and_shapes_are_bounded(gpu, monkeypatch):
    monkeypatch.setattr(captured, "_MAX_SHAPES", 1)
    backend, settings = TorchBackend([toy_model().to(gpu)]), SearchSettings(**SETTINGS)
    for sources, graphs in zip([*BATCHES, [[5]], [[6]]], (1, 2, 2, 2, 2), strict=True):
        assert len(beam_search(backend, sources, settings)) == len(sources)
        assert len(backend._captured._recorder._graphs) == graphs


def test_graphs_die_with_their_back_end(gpu):
    """Left to the garbage collector, they could be destroyed in the middle of another capture."""
    backend = TorchBackend([toy_model().to(gpu)])
    beam_search(backend, BATCHES[0], SearchSettings())
    (graph,) = map(weakref.ref, backend._captured._recorder._graphs)
    gc.disable()
    try:
        del backend
        assert graph() is None
    finally:
        gc.enable()


def test_lower_precision_is_captured_too(gpu):
    backend, replaying = (
        TorchBackend([toy_model().to(gpu)], 3, low_precision=True, capture=capture)
        for capture in (None, "search.capture")
    )
    for sources in BATCHES:
        plain, replayed = (beam_search(b, sources, SearchSettings()) for b in (backend, replaying))
        assert [h.score for (h,) in replayed] == pytest.approx([h.score for (h,) in plain], abs=0.1)


def test_the_softmax_is_aligned_and_its_added_words_never_come_out(gpu, monkeypatch):
    sizes, linear = set(), F.linear
    monkeypatch.setattr(F, "linear", lambda x, w, b: sizes.add(len(w)) or linear(x, w, b))
    backend = TorchBackend([toy_model(words=101).to(gpu)], capture=None)
    (found,) = beam_search(backend, [[5]], SearchSettings(beam=120, n_best=120))
    assert 128 in sizes and 101 not in sizes
    assert max(max(hypothesis.words) for hypothesis in found) == 100
