import numpy as np
import pytest

from nmt.evaluation.bootstrap import score_systems


def compare(*wrong, resamples=1000):
    """Score systems given as arrays that say which lines are wrong."""
    lines = np.stack(wrong, axis=1).astype(np.int64)
    statistics = {"word_error_rate": np.stack([lines, np.ones_like(lines)], axis=-1)}
    return score_systems(statistics, "abc"[: len(wrong)], resamples)


def test_the_interval_of_a_proportion_is_the_textbook_one():
    low, high = compare(np.arange(2000) < 600)["systems"]["a"]["intervals"]["word_error_rate"]
    margin = 100 * 1.96 * (0.3 * 0.7 / 2000) ** 0.5
    assert (low, high) == pytest.approx((30 - margin, 30 + margin), abs=0.25)


def test_identical_systems_do_not_differ_and_pairing_finds_a_small_steady_gain():
    lines = np.arange(1000)
    same, better, _ = compare(lines < 500, lines < 500, lines < 485)["comparisons"]
    assert (same["p"], same["significant"]) == (1, False)
    assert better["significant"]
    assert better["difference"] == 1.5


def test_equally_good_systems_are_seldom_called_different():
    pairs = np.random.default_rng(0).random((200, 2, 200)) < 0.4
    alarms = sum(compare(*pair, resamples=100)["comparisons"][0]["significant"] for pair in pairs)
    assert 2 <= alarms <= 20


@pytest.mark.parametrize("resamples", [100, 120, 333])
def test_an_interval_leaves_zero_out_just_when_the_difference_is_significant(resamples):
    chances = np.array([[0.4], [0.28]])  # so that about half of the tests are significant
    pairs = np.random.default_rng(0).random((100, 2, 100)) < chances
    tests = [compare(*pair, resamples=resamples)["comparisons"][0] for pair in pairs]
    apart = [test["interval"][0] > 0 or test["interval"][1] < 0 for test in tests]
    assert apart == [test["p"] < 0.05 for test in tests] == [test["significant"] for test in tests]
    assert 20 < sum(apart) < 80


def test_a_few_lines_prove_nothing():
    (test,) = compare(np.ones(3), np.zeros(3))["comparisons"]
    assert (test["p"], test["significant"]) == (None, False)
