"""Exported search against torch's, on models with random weights."""

from itertools import chain

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper
from toys import ARCHITECTURES, WORDS, sentences, toy_model

from nmt.export.backend import OnnxBackend
from nmt.export.graphs import finished
from nmt.export.layers import INT8_PRODUCT
from nmt.export.search import write_graphs
from nmt.inference.backend import TorchBackend
from nmt.model.store import save_model
from nmt.search.beam import beam_search
from nmt.search.forcing import force
from nmt.search.shortlist import Shortlist
from nmt.settings.search import SearchSettings
from nmt.text.vocabulary import EOS, PAD

SOURCES, MARKERS = sentences(7, seed=4), 2
LISTED = Shortlist(8, np.array([[8 + i % 4, PAD] for i in range(len(SOURCES))]))


# A run's two choices are exported whole elsewhere. These have the other kinds of part.
@pytest.fixture(scope="module", params=["bahdanau", "cudnn-concat"])
def backends(request, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("graphs"), toy_model(**ARCHITECTURES[request.param])
    model.softmax_bias.data[EOS] = 0.5  # so that sentences leave the batch at different steps
    save_model(model.config, model.state_dict(), folder)
    write_graphs(model, MARKERS, sentences(20), folder)
    return OnnxBackend(folder, model.config), TorchBackend([model], MARKERS)


@pytest.mark.parametrize(
    ("changes", "shortlist"),
    [
        ({"beam": 1}, None),
        ({"n_best": 5, "length_penalty": 0.5}, None),
        ({"beam": 2 * WORDS, "coverage_penalty": 0.2}, None),
        ({"n_best": 3, "block_repeats": 2}, LISTED),
    ],
    ids=str,
)
def test_search_gives_torchs_lines(backends, changes, shortlist):
    found = (beam_search(each, SOURCES, SearchSettings(**changes), shortlist) for each in backends)
    for exported, plain in zip(*map(chain.from_iterable, found), strict=True):
        assert exported.words == plain.words
        assert exported.score == pytest.approx(plain.score, abs=1e-4)
        np.testing.assert_allclose(exported.attention, plain.attention, atol=1e-4)


def test_scores_and_summaries_are_torchs(backends):
    targets = ([None if word < 6 else word for word in each] for each in sentences(7))
    pairs = list(zip(SOURCES, targets, strict=True))
    for exported, plain in zip(*(force(each, pairs) for each in backends), strict=True):
        assert exported.log_probabilities == pytest.approx(plain.log_probabilities, abs=1e-4)
        np.testing.assert_allclose(exported.attention, plain.attention, atol=1e-4)
    np.testing.assert_allclose(*(each.summarize(SOURCES) for each in backends), atol=1e-5)


def test_in_eight_bits_a_line_ignores_its_neighbours(backends):
    fast = SearchSettings(fast=True)
    together, exact = (beam_search(backends[0], SOURCES, x) for x in (fast, SearchSettings()))
    for source, (found,) in zip(SOURCES, together, strict=True):
        ((alone,),) = beam_search(backends[0], [source], fast)
        assert (alone.words, alone.score) == (found.words, pytest.approx(found.score, abs=1e-5))
    assert (
        0
        < np.median([abs(a.score - b.score) for (a,), (b,) in zip(together, exact, strict=True)])
        < 0.05
    )


def eight_bit_product(x, weight, limit):
    parts = {"x": x, "weight": weight, "bias": np.zeros(len(weight)), "limit": np.array(limit)}
    node = helper.make_node("Linear", list(parts), ["y"], domain="nmt")
    *inputs, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in (*parts, "y"))
    traced = helper.make_model(helper.make_graph([node], "product", inputs, [y]), ir_version=10)
    graph = finished(traced, INT8_PRODUCT, lambda name: False).SerializeToString()
    given = {name: part.astype(np.float32) for name, part in parts.items()}
    return onnxruntime.InferenceSession(graph).run(None, given)[0]


def test_an_input_past_its_limit_is_clipped_and_never_wraps():
    found = eight_bit_product(np.array([[1.1, -1.1, 300, -300]]), np.eye(4), 1.0)
    assert found[0].tolist() == pytest.approx([1, -1, 1, -1], abs=0.01)


def test_eight_bits_are_close_even_for_a_row_of_zeros():
    x, weight = (np.random.default_rng(0).normal(size=(rows, 50)) for rows in (9, 70))
    weight[3] = 0
    exact = x @ weight.T
    assert (eight_bit_product(x, weight, np.abs(x).max()) - exact).std() < 0.02 * exact.std()
