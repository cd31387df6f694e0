import numpy as np
import pytest

from nmt.evaluation.inspection import coverage, principal_components
from nmt.text.vocabulary import Vocabulary


def test_points_of_a_tilted_plane_are_recovered():
    plane = np.array([[4, 0], [-2, 1], [-2, -1], [0, 0]])
    axes, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(16, 2)))
    points, variance = principal_components(plane @ axes.T + 7)
    assert np.abs(points) == pytest.approx(np.abs(plane), abs=1e-9)
    assert variance == pytest.approx([100 * 24 / 26, 100 * 2 / 26])


def test_coverage_grows_with_the_vocabulary():
    curve = coverage([["a", "a", "b"], ["z"]], Vocabulary(["a", "c", "b"]))
    assert curve == {"tokens": 4, "sizes": [1, 2, 3], "percent": [50, 50, 75]}
