"""Forced decoding: how likely the models find translations that are given.

Only the recurrence goes a step at a time. The softmax waits, and takes many positions at once.
"""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nmt.inference.ensemble import Ensemble
from nmt.inference.nested import map_tensors, select_rows, to_numpy
from nmt.search.backend import Forced, Pair, padded
from nmt.speed.hardware import is_gpu
from nmt.text.vocabulary import BOS, EOS

_OPEN = -1
_LOGITS_AT_ONCE = {"cpu": 2_000_000, "gpu": 50_000_000}


def force(ensemble: Ensemble, pairs: Sequence[Pair]) -> list[Forced]:
    # With the longest first, those still going at any step are the first rows.
    order = sorted(range(len(pairs)), key=lambda i: -len(pairs[i][1]))
    targets = [[*(_OPEN if w is None else w for w in pairs[i][1]), EOS] for i in order]
    columns = [[row[t] for row in targets if t < len(row)] for t in range(len(targets[0]))]
    source = torch.from_numpy(padded([pairs[i][0] for i in order])).to(ensemble.device)
    lengths = torch.tensor([len(row) for row in targets], device=ensemble.device)
    words, features, attention = _unroll(ensemble, source, lengths, columns)
    scores = _scores(ensemble, features, words).cpu().numpy()
    of_lengths = ensemble.length_log_probability(source, lengths).tolist()
    starts = np.array([0, *accumulate(map(len, columns))])
    found = {}
    for row, i in enumerate(order):
        places = starts[: len(targets[row])] + row
        own = scores[places].tolist()
        own[-1] += of_lengths[row]
        found[i] = Forced(own, None if attention is None else attention[places, : len(pairs[i][0])])
    return [found[i] for i in range(len(pairs))]


def _unroll(
    ensemble: Ensemble, source: Tensor, lengths: Tensor, columns: list[list[int]]
) -> tuple[Tensor, list[Tensor], NDArray[np.float32] | None]:
    """The word, each member's features and the attention at every position, column by column."""
    targets = torch.tensor([word for column in columns for word in column], device=source.device)
    states, memories = ensemble.start(source, lengths, len(columns))
    previous, steps = torch.full_like(lengths, BOS), []
    for column, words in zip(columns, targets.split([len(c) for c in columns]), strict=True):
        if len(column) < len(previous):
            first = partial(torch.narrow, dim=0, start=0, length=len(column))
            previous, states, memories = map_tensors(first, (previous, states, memories))
        features, weights, states = ensemble.advance(previous, states, memories)
        if _OPEN in column:
            rows = torch.tensor(
                [i for i, w in enumerate(column) if w == _OPEN], device=words.device
            )
            words[rows] = ensemble.likeliest_markers(select_rows(features, rows))
        steps.append((weights, *features))
        previous = words
    attention, *members = zip(*steps, strict=True)
    matrix = None if attention[0] is None else to_numpy(torch.cat(attention))
    return targets, [torch.cat(each) for each in members], matrix


def _scores(ensemble: Ensemble, features: list[Tensor], words: Tensor) -> Tensor:
    logits = _LOGITS_AT_ONCE["gpu" if is_gpu(ensemble.device) else "cpu"]
    rows = max(64, logits // ensemble.vocabulary_size)
    softmaxes = ensemble.softmaxes()
    blocks = zip(words.split(rows), *(each.split(rows) for each in features), strict=True)
    return torch.cat(
        [
            ensemble.predict(block, softmaxes).gather(1, said[:, None])[:, 0]
            for said, *block in blocks
        ]
    )
