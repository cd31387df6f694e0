"""Numbers about a model itself, from arrays and counts that it has already produced."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmt.text.vocabulary import Vocabulary

_COVERAGE_POINTS = 40


def principal_components(vectors: NDArray[np.floating]) -> tuple[list[list[float]], list[float]]:
    """Each vector on the two main axes, and the percentage of variance along each."""
    centred = vectors.astype(np.float64) - vectors.mean(axis=0, dtype=np.float64)
    left, lengths, _ = np.linalg.svd(centred, full_matrices=False)
    points = left[:, :2] * lengths[:2]
    points *= np.sign(points[np.abs(points).argmax(axis=0), [0, 1]])  # an axis' sign is arbitrary
    variance = 100 * lengths[:2] ** 2 / ((lengths**2).sum() or 1)
    return points.tolist(), variance.tolist()


def coverage(sentences: Iterable[Sequence[str]], vocabulary: Vocabulary) -> dict[str, Any]:
    """The percentage of tokens among the vocabulary's first N words, for N up to all of them."""
    counts = Counter(token for tokens in sentences for token in tokens)
    covered = list(accumulate((counts[word] for word in vocabulary.words), initial=0))
    sizes = np.geomspace(1, max(len(vocabulary.words), 1), _COVERAGE_POINTS).round().astype(int)
    sizes = np.unique(sizes.clip(max=len(vocabulary.words))).tolist()
    return {
        "tokens": counts.total(),
        "sizes": sizes,
        "percent": [100 * covered[size] / counts.total() for size in sizes],
    }
