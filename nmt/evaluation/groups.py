"""Ways to cut a test set into groups of lines that are large enough to score."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

MIN_GROUP = 30  # sentences, or words
RARITY_GROUP = 500  # sentences, as in Luong et al. 2015


class Group(NamedTuple):
    label: str
    lines: list[int]  # counted from 0


class Range(NamedTuple):
    label: str
    bins: slice
    too_small: bool


def merged_ranges(starts: Sequence[int], sizes: Sequence[int]) -> list[Range]:
    """Join neighbouring bins, given by their lowest values, until each holds `MIN_GROUP`."""
    cuts = [0]
    for end in range(1, len(sizes)):
        if sum(sizes[cuts[-1] : end]) >= MIN_GROUP and sum(sizes[end:]) >= MIN_GROUP:
            cuts.append(end)
    ranges = []
    for first, end in pairwise([*cuts, len(sizes)]):
        low = starts[first]
        if end == len(sizes):
            label = f"{low:,}+"
        else:
            high = starts[end] - 1
            label = f"{low:,}–{high:,}" if high > low else f"{low:,}"
        ranges.append(Range(label, slice(first, end), sum(sizes[first:end]) < MIN_GROUP))
    return ranges


def by_count(counts: Sequence[int], starts: Sequence[int]) -> list[Group]:
    """Lines by a count such as their length, in bins that begin at `starts`."""
    bins: list[list[int]] = [[] for _ in starts]
    for line, count in enumerate(counts):
        bins[max(bisect_right(starts, count) - 1, 0)].append(line)
    return [
        Group(merged.label, sorted(line for lines in bins[merged.bins] for line in lines))
        for merged in merged_ranges(starts, list(map(len, bins)))
    ]


def by_rarity(mean_ranks: Sequence[float]) -> list[Group]:
    """Lines by their words' mean frequency rank, in equal groups counted from the rare end.

    A group has 500 lines where that makes five to twelve groups. The commonest group takes
    what is left over, and each label is the group's mean rank.
    """
    total = len(mean_ranks)
    size = max(min(RARITY_GROUP, total // 5), total // 12, MIN_GROUP)
    order = sorted(range(total), key=mean_ranks.__getitem__)
    cuts = [0, *range(total % size + size, total, size), total]
    groups = (sorted(order[start:end]) for start, end in pairwise(cuts))
    return [Group(f"{fmean(mean_ranks[i] for i in lines):,.0f}", lines) for lines in groups]
