import math
from itertools import product

import numpy as np
import pytest
import torch
from toys import WORDS, sentences, toy_model

from nmt.errors import UserError
from nmt.inference.backend import TorchBackend
from nmt.inference.step import top
from nmt.search import beam
from nmt.search.beam import beam_search, best_combinations
from nmt.search.forcing import force
from nmt.search.history import Hypothesis
from nmt.search.shortlist import Shortlist
from nmt.settings.search import SearchSettings
from nmt.text.vocabulary import BOS, EOS, PAD, UNK

SOURCES = sentences(6)


def log_probabilities(backend, source, targets):
    return [sum(f.log_probabilities) for f in force(backend, [(source, t) for t in targets])]


@pytest.mark.parametrize("penalty", [0.0, 1.0])
def test_a_wide_beam_equals_exhaustive_search(penalty, monkeypatch):
    monkeypatch.setattr(beam, "_LENGTH_MARGIN", 0)
    backend, source = TorchBackend([toy_model(words=6)]), [4, 5]
    everything = [list(t) for n in range(1, 5) for t in product([UNK, 4, 5], repeat=n)]
    scores = log_probabilities(backend, source, everything)
    ranks = [score / (len(t) + 1) ** penalty for score, t in zip(scores, everything, strict=True)]
    settings = SearchSettings(beam=200, n_best=200, length_penalty=penalty)
    (found,) = beam_search(backend, [source], settings)
    assert sorted(h.words for h in found) == sorted(everything)
    assert [h.score for h in found] == pytest.approx(sorted(ranks, reverse=True), abs=1e-5)
    assert found[0].words == everything[np.argmax(ranks)]


def test_a_lines_best_combinations_are_those_of_exhaustive_search():
    scores = np.random.default_rng(0).normal(size=(4, 3))
    beams = [[Hypothesis([i], x, None, x) for i, x in enumerate(row)] for row in scores]
    ranked = sorted(product(*beams), key=lambda parts: -sum(part.score for part in parts))
    assert best_combinations(beams, 7) == [list(parts) for parts in ranked[:7]]
    assert best_combinations([], 7) == [[]]


def test_a_beam_of_one_is_greedy():
    model = toy_model(seed=3)
    model.softmax_bias.data[EOS] = 0.5
    backend = TorchBackend([model])
    for source, (found,) in zip(
        SOURCES, beam_search(backend, SOURCES, SearchSettings(beam=1)), strict=True
    ):
        words = []
        while len(words) < 2 * len(source) + 10:
            options = [w for w in range(WORDS) if w not in (PAD, BOS, EOS)]
            *going_on, ending = force(
                backend, [(source, [*words, w]) for w in options] + [(source, words)]
            )
            gains = [forced.log_probabilities[len(words)] for forced in going_on]
            if words and ending.log_probabilities[-1] > max(gains):
                break
            words.append(options[np.argmax(gains)])
        assert found.words == words


@pytest.mark.parametrize(("eagerness", "length"), [(-50, lambda n: 2 * n + 10), (50, lambda n: 1)])
def test_a_translation_is_never_endless_nor_empty(eagerness, length):
    model = toy_model()
    model.softmax_bias.data[EOS] = eagerness
    found = beam_search(TorchBackend([model]), SOURCES, SearchSettings(length_penalty=0))
    assert [len(best.words) for best, *_ in found] == [length(len(s)) for s in SOURCES]
    assert all(math.isfinite(best.score) for best, *_ in found)


def test_a_diverged_model_is_reported():
    model = toy_model()
    model.softmax_bias.data[5] = math.inf
    with pytest.raises(UserError, match="not numbers"):
        beam_search(TorchBackend([model]), SOURCES, SearchSettings())


def test_the_coverage_penalty_follows_its_equation():
    settings = SearchSettings(
        coverage_penalty=0.4, length_penalty=0, max_length_ratio=0.1, n_best=5
    )
    for found in beam_search(TorchBackend([toy_model()]), SOURCES, settings):
        penalties = [sum(math.log(min(1, a)) for a in h.attention.sum(0)) for h in found]
        expected = [h.log_probability + 0.4 * p for h, p in zip(found, penalties, strict=True)]
        assert [h.score for h in found] == pytest.approx(expected, abs=1e-4)
        assert expected == sorted(expected, reverse=True)


def test_an_ensemble_of_different_architectures_averages_probabilities():
    models = [toy_model(preset=preset) for preset in ("bahdanau", "sutskever", "luong-local-p")]
    source = SOURCES[0]
    ((best, *_),) = beam_search(TorchBackend(models), [source], SearchSettings())
    alone = [force(TorchBackend([model]), [(source, best.words)])[0] for model in models]
    mean = np.exp([forced.log_probabilities for forced in alone]).mean(0)
    assert best.log_probability == pytest.approx(np.log(mean).sum(), abs=1e-3)
    attention = (alone[0].attention + alone[2].attention)[:-1] / 2
    np.testing.assert_allclose(best.attention, attention, atol=1e-5)


def test_a_model_that_needs_the_length_joins_an_ensemble():
    backend, source = TorchBackend([toy_model(preset="rctm2"), toy_model()]), SOURCES[0]
    (found,) = beam_search(backend, [source], SearchSettings(n_best=5))
    forced = log_probabilities(backend, source, [h.words for h in found])
    assert [h.log_probability for h in found] == pytest.approx(forced, abs=1e-3)


def test_each_sentence_keeps_to_its_own_shortlist():
    backend, own = TorchBackend([toy_model()]), ([6, 9], [9, 11])

    def search(sources, lists):
        shortlist = Shortlist(4, np.array([[*allowed, PAD] for allowed in lists]))
        return [best for best, *_ in beam_search(backend, sources, SearchSettings(), shortlist)]

    for source, allowed, found in zip(SOURCES, own, search(SOURCES[:2], own), strict=False):
        assert set(found.words) <= {UNK, *allowed}
        assert found.score == pytest.approx(search([source], [allowed])[0].score, abs=1e-5)


def test_the_likeliest_marker_gets_the_probability_of_them_all():
    source, markers = SOURCES[0], [4, 5, 6]
    each = force(TorchBackend([toy_model()]), [(source, [7, marker, 8]) for marker in markers])
    chances = np.exp([forced.log_probabilities[1] for forced in each])
    expected = each[chances.argmax()].log_probabilities
    expected[1] = math.log(chances.sum())
    (pooled,) = force(TorchBackend([toy_model()], markers=3), [(source, [7, None, 8])])
    assert pooled.log_probabilities == pytest.approx(expected, abs=1e-5)


def test_search_pools_markers_as_scoring_does():
    backend, source = TorchBackend([toy_model()], markers=4), SOURCES[0]
    (found,) = beam_search(backend, [source], SearchSettings(n_best=5))
    undecided = [[None if 4 <= word < 8 else word for word in h.words] for h in found]
    assert all(None in words for words in undecided)
    forced = log_probabilities(backend, source, undecided)
    assert [h.log_probability for h in found] == pytest.approx(forced, abs=1e-3)


@pytest.mark.parametrize("columns", [3, 1280, 5001])
def test_the_quick_top_equals_topk(columns):
    values = torch.randn(9, 2, columns, generator=torch.Generator().manual_seed(0))
    values[0, 0, -1] = 9
    torch.testing.assert_close(top(values, 5), tuple(values.topk(min(5, columns))))


def test_a_fast_search_stops_sooner_and_loses_nothing_when_length_does_not_pay():
    model = toy_model(seed=3)
    model.softmax_bias.data[EOS] = 0.3
    backend, steps = TorchBackend([model]), []
    search = backend.search

    def counting(*arguments):
        history = search(*arguments)
        steps.append(history.steps)
        return history

    backend.search = counting
    exact, fast = (
        beam_search(backend, SOURCES, SearchSettings(length_penalty=0, fast=fast))
        for fast in (False, True)
    )
    assert [h.words for (h,) in fast] == [h.words for (h,) in exact]
    assert steps[1] < steps[0]
