"""One set of links from the two directions of an aligner (Koehn, Och and Marcu 2003).

Thousands of sentence pairs are handled at once. Their links are a sorted array of integers, each
packing a line number, a source position and a target position.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from nmt.settings.rare import Symmetrization

# Positions stop at 1022, so a step off either end of a sentence meets no link of another.
_WIDTH = 1024
_NEIGHBOURS = [di * _WIDTH + dj for di in (-1, 0, 1) for dj in (-1, 0, 1) if di or dj]


def pack(lines: Sequence[str]) -> np.ndarray:
    """The links in an aligner's own lines, which are trusted to be well formed."""
    sizes = [line.count("-") for line in lines]
    text = " ".join(lines).replace("-", " ")
    i, j = np.fromstring(text, np.int64, 2 * sum(sizes), sep=" ").reshape(-1, 2).T
    return np.sort((np.arange(len(lines)).repeat(sizes) * _WIDTH + i) * _WIDTH + j)


def unpack(links: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Line numbers, source positions and target positions."""
    return links // _WIDTH**2, links // _WIDTH % _WIDTH, links % _WIDTH


def format_packed(links: np.ndarray, lines: int) -> list[str]:
    texts = list(map(_format_link, (links % _WIDTH**2).tolist()))
    starts = links.searchsorted(np.arange(lines + 1) * _WIDTH**2).tolist()
    return [" ".join(texts[start:end]) for start, end in pairwise(starts)]


@cache
def _format_link(positions: int) -> str:
    return f"{positions // _WIDTH}-{positions % _WIDTH}"


def symmetrize(forward: np.ndarray, reverse: np.ndarray, method: Symmetrization) -> np.ndarray:
    links = np.intersect1d(forward, reverse, assume_unique=True)
    if method == "intersection":
        return links
    disputed = np.setxor1d(forward, reverse, assume_unique=True)
    if method == "grow-diag-final-and" and disputed.size:
        disputed = disputed[_grow_diag_final_and(links, disputed)]
    return np.sort(np.concatenate([links, disputed]))


def _grow_diag_final_and(agreed: np.ndarray, disputed: np.ndarray) -> np.ndarray:
    """Accept neighbours that link a new word until none is left, then links of two new words."""
    words, agreed_words = _words(disputed), _words(agreed)
    # Only disputed words matter. Number them, source and target alike, from 0.
    distinct, numbers = np.unique(words, return_inverse=True)
    linked = _among(distinct, np.sort(agreed_words, axis=None))
    accepted = np.zeros(len(disputed), bool)

    def accept(eligible: np.ndarray, new_words: int) -> np.ndarray:
        """One round. Where links compete for a new word, the first has it."""
        rivals = np.flatnonzero(eligible & ((~linked[numbers]).sum(axis=0) >= new_words))
        first = np.full(len(linked), len(disputed))
        for side in numbers:
            np.minimum.at(first, side[rivals], rivals)
        gains = (first[numbers[:, rivals]] == rivals) & ~linked[numbers[:, rivals]]
        winners = rivals[gains.sum(axis=0) >= new_words]
        accepted[winners] = linked[numbers[:, winners]] = True
        return disputed[winners]

    touching, added = np.zeros(len(disputed), bool), agreed
    while added.size:
        waiting = np.flatnonzero(~touching)
        for step in _NEIGHBOURS:
            touching[waiting] |= _among(disputed[waiting] + step, added)
        added = accept(touching, 1)
    while accept(~accepted, 2).size:
        pass
    return accepted


def _words(links: np.ndarray) -> np.ndarray:
    """[2, N]: an even number for each link's source word, and an odd one for its target word."""
    line, i, j = unpack(links)
    return np.stack([2 * (line * _WIDTH + i), 2 * (line * _WIDTH + j) + 1])


def _among(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return np.append(ordered, np.iinfo(np.int64).max)[ordered.searchsorted(values)] == values
