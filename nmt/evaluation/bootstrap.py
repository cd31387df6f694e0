"""Scores with bootstrap intervals, and paired tests between systems (Koehn 2004)."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmt.evaluation.groups import MIN_GROUP, Group
from nmt.evaluation.statistics import Statistics, scores

SIGNIFICANCE_LEVEL = 0.05
_SEED = 12345


class Estimate(NamedTuple):
    scores: NDArray[np.float64]  # [systems]
    samples: NDArray[np.float64]  # [resamples, systems]


def estimate(measure: str, counts: NDArray[np.int64], resamples: int) -> Estimate:
    """Score the lines, and samples drawn from them. Every system gets the same samples."""
    lines = len(counts)
    random = np.random.default_rng(_SEED)
    flat = counts.reshape(lines, -1).astype(np.float64)  # exact, and multiplied by BLAS
    draws = (random.integers(lines, size=lines) for _ in range(resamples))
    sums = [np.bincount(drawn, minlength=lines) @ flat for drawn in draws]
    samples = np.array(sums, dtype=np.int64).reshape(resamples, *counts.shape[1:])
    return Estimate(scores(measure, counts.sum(axis=0)), scores(measure, samples))


def _interval(samples: NDArray[np.float64]) -> list[float]:
    """Its ends are samples, chosen so that it leaves zero out just when a test is significant."""
    outside = math.ceil(len(samples) * SIGNIFICANCE_LEVEL / 2 - 1e-9) - 2
    return np.sort(samples)[[outside, -1 - outside]].tolist()


def score_systems(statistics: Statistics, names: Sequence[str], resamples: int) -> dict[str, Any]:
    """`systems`, with every measure and its interval, and `comparisons` of all pairs."""
    systems: dict[str, dict[str, Any]] = {name: {"intervals": {}} for name in names}
    comparisons = []
    for measure, counts in statistics.items():
        whole = estimate(measure, counts, resamples)
        for i, system in enumerate(systems.values()):
            system[measure] = float(whole.scores[i])
            system["intervals"][measure] = _interval(whole.samples[:, i])
        for i, j in combinations(range(len(names)), 2):
            test = _paired_test(whole, i, j, len(counts))
            comparisons.append({"measure": measure, "first": names[i], "second": names[j], **test})
    if "bleu" in statistics:
        lengths = statistics["bleu"][..., :2].sum(axis=0).tolist()
        for system, (produced, expected) in zip(systems.values(), lengths, strict=True):
            system["length_ratio"] = produced / max(expected, 1)
    return {"systems": systems, "comparisons": comparisons}


def _paired_test(whole: Estimate, first: int, second: int, lines: int) -> dict[str, Any]:
    """Two-sided: twice the share of the samples that are not on the winner's side of zero."""
    difference = float(whole.scores[first] - whole.scores[second])
    samples = whole.samples[:, first] - whole.samples[:, second]
    against = int(min((samples <= 0).sum(), (samples >= 0).sum()))
    p = min(2 * (against + 1) / len(samples), 1) if lines >= MIN_GROUP else None
    return {
        "difference": difference,
        "interval": _interval(samples),
        "p": p,
        "significant": p is not None and p < SIGNIFICANCE_LEVEL,
    }


def score_group(
    statistics: Statistics, names: Sequence[str], group: Group, resamples: int
) -> dict[str, Any]:
    """The first measure's corpus score, for each system, on a group's lines alone."""
    measure = next(iter(statistics))
    counts = statistics[measure][group.lines]
    part = estimate(measure, counts, resamples)
    # Where the references hold no 4-grams, BLEU is zero whatever a system writes.
    undefined = measure == "bleu" and counts[..., 1].max() < 4
    return {
        "label": group.label,
        "sentences": len(counts),
        "too_small": bool(len(counts) < MIN_GROUP or undefined),
        "systems": {
            name: {measure: float(part.scores[i]), "interval": _interval(part.samples[:, i])}
            for i, name in enumerate(names)
        },
        "lines": [line + 1 for line in group.lines],
    }
