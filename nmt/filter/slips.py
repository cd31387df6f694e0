"""Stretches in which the two sides are out of step, as after a lost or an extra line.

Neighbouring sentences of a document share words, so a long slip can pass for loose translation.
Their lengths give it away: they correlate with those some lines further on, and not side by side.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nmt.filter.bags import Floats, Integers, Mask

_MIN_EXCESS = 20  # unrelated pairs in a stretch, less twice its translations
_OFFSETS = sorted(range(-50, 51), key=abs)[1:]
_WINDOW = 50  # lines whose lengths are correlated
_LOW, _HIGH = 0.4, 0.7  # correlations
_MARGIN = 0.15  # by which the logarithm of one target's length fits better than another's


class Slip(NamedTuple):
    start: int
    end: int  # after its last pair
    offset: int | None  # how many lines later a source's translation stands, if that shows


def find_slips(unrelated: Mask, translated: Mask, lengths: Integers) -> Iterator[Slip]:
    """The masks are what the words of each pair say, if anything. `lengths` is [2, N]."""
    logs = np.log1p(lengths, dtype=np.float32)
    gains = unrelated - 2 * translated.astype(np.int8)
    offsets = _offsets(logs, np.arange(0, len(gains), _WINDOW), _WINDOW)
    # A slip begins and ends in the windows beside those that show it.
    for beside in np.append(offsets[1:], 0), np.append(0, offsets[:-1]):
        offsets = np.where(offsets, offsets, beside)
    offsets = offsets.repeat(_WINDOW)[: len(gains)]
    if (lines := np.flatnonzero(offsets)).size:
        expected = logs[0, lines] + (logs[1].mean() - logs[0].mean())
        here, there = (
            abs(logs[1].take(at, mode="clip") - expected) for at in (lines, lines + offsets[lines])
        )
        fit = (there < here - _MARGIN) - 2 * (here < there - _MARGIN)
        gains[lines] = np.where(unrelated[lines], 1, fit)
    for start, end in _stretches(gains):
        (offset,) = _offsets(logs, np.array([start]), min(end - start, 2 * _WINDOW))
        yield Slip(start, end, int(offset) or None)


def _stretches(gains: Integers) -> Iterator[tuple[int, int]]:
    """Where the sum of the gains rises by `_MIN_EXCESS`, until it has fallen again by as much."""
    lines = np.flatnonzero(gains)
    start = end = total = peak = 0
    for index, gain in enumerate([*gains[lines].tolist(), -len(gains)]):
        total += gain
        if total > peak:
            peak, end = total, index
        elif total <= max(peak - _MIN_EXCESS, 0):
            if peak >= _MIN_EXCESS:
                yield int(lines[start]), int(lines[end]) + 1
            start, total, peak = index + 1, 0, 0


def _offsets(logs: Floats, starts: Integers, width: int) -> Integers:
    """For each window, the offset at which alone its lengths clearly fit, or 0."""

    def standardized(side: int, firsts: Integers) -> Floats:
        windows = logs[side].take(firsts[:, None] + np.arange(width), mode="clip")
        windows -= windows.mean(1, keepdims=True)
        return windows / np.linalg.norm(windows, axis=1, keepdims=True).clip(min=1e-3)

    sources, found = standardized(0, starts), np.zeros(len(starts), np.int8)
    whole = starts + width <= logs.shape[1]
    poor = np.flatnonzero(whole & (np.vecdot(sources, standardized(1, starts)) < _LOW))
    fits = np.stack([np.vecdot(sources[poor], standardized(1, starts[poor] + d)) for d in _OFFSETS])
    found[poor] = np.take(_OFFSETS, fits.argmax(0)) * (fits.max(0) > _HIGH)
    return found
