"""What must hold for every preset, and for every other value of a model setting."""

import numpy as np
import pytest
import torch
from toys import ARCHITECTURES, sentences, toy_corpus, toy_model, train, with_every_part

from nmt.inference.backend import TorchBackend
from nmt.model.decoders import DECODERS
from nmt.model.store import load_model, save_model
from nmt.search.beam import beam_search
from nmt.search.forcing import force
from nmt.settings.search import SearchSettings

SEARCH = SearchSettings(beam=3, n_best=3, max_length_ratio=0.5)
SOURCES = sentences(5, longest=12)


@pytest.fixture(params=ARCHITECTURES)
def architecture(request):
    return ARCHITECTURES[request.param]


def test_every_part_is_tested_without_being_listed():
    found = with_every_part({"default": {}, "plain": {"attention": "none"}})
    assert {"cell=peephole", "attention=location", "encoder=conv-ngram"} <= found.keys()
    for architectures in (found, ARCHITECTURES):
        decoders = {type(toy_model(**each).decoder) for each in architectures.values()}
        assert decoders == set(DECODERS.values())


def test_it_learns_to_copy(architecture, tmp_path):
    model = toy_model(**architecture | {"embedding_size": 32, "hidden_size": 48}, words=8)
    corpus = toy_corpus(tmp_path, sentences(3200, longest=3, words=8))
    train(model, corpus, tmp_path, epochs=1, learning_rate=0.01, label_smoothing=0)
    tests = sentences(30, longest=3, seed=1, words=8)
    found = beam_search(TorchBackend([model]), tests, SearchSettings(beam=2))
    assert sum(beam[0].words == test for beam, test in zip(found, tests, strict=True)) >= 24


def test_padding_and_neighbours_change_nothing(architecture):
    backend = TorchBackend([toy_model(**architecture)])
    for source, together in zip(SOURCES, beam_search(backend, SOURCES, SEARCH), strict=True):
        (alone,) = beam_search(backend, [source], SEARCH)
        assert [h.words for h in alone] == [h.words for h in together]
        assert [h.score for h in alone] == pytest.approx([h.score for h in together], abs=1e-4)


def test_search_scores_and_attention_equal_the_forced_ones(architecture):
    backend = TorchBackend([toy_model(**architecture)])
    beams = beam_search(backend, SOURCES, SEARCH)
    found = [(source, h) for source, beam in zip(SOURCES, beams, strict=True) for h in beam]
    forced = force(backend, [(source, h.words) for source, h in found])
    assert len(forced) == SEARCH.beam * len(SOURCES)
    for (_, hypothesis), scored in zip(found, forced, strict=True):
        assert hypothesis.log_probability == pytest.approx(sum(scored.log_probabilities), abs=1e-3)
        if backend.attends:
            np.testing.assert_allclose(hypothesis.attention, scored.attention[:-1], atol=1e-4)


def test_a_saved_model_gives_the_same_output(architecture, tmp_path):
    model = toy_model(**architecture)
    save_model(model.config, model.state_dict(), tmp_path)
    before, after = (
        [
            (h.words, h.score)
            for beam in beam_search(TorchBackend([m]), SOURCES, SEARCH)
            for h in beam
        ]
        for m in (model, load_model(tmp_path, torch.device("cpu")))
    )
    assert before == after
