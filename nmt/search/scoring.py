"""Forced decoding: how likely the models find translations that are given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from nmt.search.ensemble import Ensemble, select_rows
from nmt.text.vocabulary import BOS, EOS, PAD

_OPEN = -1


class Forced(NamedTuple):
    log_probabilities: list[float]  # of each token, then of the end symbol
    attention: NDArray[np.float32] | None  # [tokens + 1, S], from the step that predicts each


@torch.inference_mode()
def force(
    ensemble: Ensemble,
    pairs: Sequence[tuple[Sequence[int], Sequence[int | None]]],
) -> list[Forced]:
    """Score targets, given without their end symbols.

    None stands for whichever marker is likeliest, which has the probability of them all.
    """
    source = ensemble.padded([words for words, _ in pairs])
    target = ensemble.padded([[_OPEN if w is None else w for w in [*t, EOS]] for _, t in pairs])
    lengths = (target != PAD).sum(1)
    states, memories = ensemble.start(source, lengths)
    scores = torch.zeros(target.shape, device=source.device)
    attention = None
    rows = torch.arange(len(source), device=source.device)
    words = torch.full_like(rows, BOS)
    for t in range(target.shape[1]):
        distribution, weights, states = ensemble.step(words, states, memories, ensemble.softmaxes)
        words = target[rows, t]
        if markers := ensemble.markers:
            likeliest = markers.start + distribution[:, markers].argmax(1)
            words = torch.where(words == _OPEN, likeliest, words)
        scores[rows, t] = distribution.gather(1, words[:, None])[:, 0]
        if weights is not None:
            if attention is None:
                attention = scores.new_zeros(*target.shape, source.shape[1])
            attention[rows, t] = weights
        if (words == EOS).any():
            going = (words != EOS).nonzero()[:, 0]
            rows, words, states, memories = select_rows((rows, words, states, memories), going)
    scores.scatter_add_(
        1, lengths[:, None] - 1, ensemble.length_log_probability(source, lengths)[:, None]
    )
    matrices = None if attention is None else attention.cpu().numpy()
    return [
        Forced(row[: len(t) + 1], None if matrices is None else matrices[i, : len(t) + 1, : len(s)])
        for i, (row, (s, t)) in enumerate(zip(scores.tolist(), pairs, strict=True))
    ]
