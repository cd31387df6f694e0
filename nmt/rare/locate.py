"""Which source word each marker stands for, chosen for the whole sentence at once."""

from collections.abc import Mapping, Sequence

import numpy as np

# Scores are log-odds, roughly.
_ATTENTION_FLOOR = 0.02
_OFF_BY_ONE = 0.5
_REACH = 4
_UNKNOWN_BONUS = 2.0


def locate(
    markers: Sequence[int],
    pointers: Mapping[int, int],
    attention: np.ndarray | None,  # [T, S]
    unknown: np.ndarray,  # [S], true for an unknown word
) -> dict[int, int]:
    """Source positions by output position. No two markers share one, and some may get none."""
    positions = np.arange(len(unknown))
    scores = np.full((len(markers), len(unknown)), -np.inf)  # [M, S]
    for row, j in zip(scores, markers, strict=True):
        distance = np.abs(positions - pointers[j]) if j in pointers else None
        if attention is not None and attention[j].any():
            row[:] = np.log(attention[j] + _ATTENTION_FLOOR)
            if distance is not None:
                row -= _OFF_BY_ONE * distance.clip(max=_REACH)
        elif distance is not None:
            allowed = (distance == 0) | (unknown & (distance < _REACH))
            row[allowed] = -_OFF_BY_ONE * distance[allowed]
    scores += _UNKNOWN_BONUS * unknown
    located = {}
    while scores.size and np.isfinite(scores.max()):
        m, i = divmod(int(scores.argmax()), len(unknown))
        located[markers[m]] = i
        scores[m], scores[:, i] = -np.inf, -np.inf
    return located
