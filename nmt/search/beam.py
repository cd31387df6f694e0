"""Batched beam search. A sentence's result never depends on the others in its batch."""

import heapq
import math
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from nmt.errors import UserError
from nmt.search.backend import Backend, SearchBatch, padded
from nmt.search.history import Hypothesis
from nmt.search.shortlist import Shortlist
from nmt.settings.search import SearchSettings

_LENGTH_MARGIN = 10
_LENGTHS_TRIED = 7  # for models that must be told the length


def beam_search(
    backend: Backend,
    sources: Sequence[Sequence[int]],
    settings: SearchSettings,
    shortlist: Shortlist | None = None,
) -> list[list[Hypothesis]]:
    """Every source's `n_best` hypotheses, best first. None is empty."""
    expected = [len(source) * backend.length_ratio for source in sources]
    if backend.needs_length:
        starts = [max(2, round(words) + 1 - _LENGTHS_TRIED // 2) for words in expected]
        tries = [(i, m, m) for i, at in enumerate(starts) for m in range(at, at + _LENGTHS_TRIED)]
    else:
        limits = (
            math.ceil(settings.max_length_ratio * words) + _LENGTH_MARGIN for words in expected
        )
        tries = [(i, 2, limit + 1) for i, limit in enumerate(limits)]
    owners, shortest, longest = zip(*tries, strict=True)
    if shortlist and backend.needs_length:
        shortlist = shortlist._replace(rare=shortlist.rare[list(owners)])
    batch = SearchBatch(padded([sources[i] for i in owners]), np.array(shortest), np.array(longest))
    history = backend.search(batch, settings, shortlist)
    beams = history.hypotheses(settings.beam if settings.coverage_penalty else settings.n_best)
    found: list[list[Hypothesis]] = [[] for _ in sources]
    for i, beam in zip(owners, beams, strict=False):  # a back end may add rows of its own
        found[i] += (_ranked(hypothesis, len(sources[i]), settings) for hypothesis in beam)
    if not all(found):
        raise UserError(
            "The model's scores are not numbers. Train it with a lower train.learning_rate."
        )
    return [sorted(beam, key=lambda h: -h.score)[: settings.n_best] for beam in found]


def best_combinations(beams: Sequence[Sequence[Hypothesis]], count: int) -> list[list[Hypothesis]]:
    """The `count` best ways to take one hypothesis from each beam, by their summed scores."""
    totals, steps = [0.0], []
    for beam in beams:
        options = ((total + h.score, i, h) for i, total in enumerate(totals) for h in beam)
        steps.append(heapq.nlargest(count, options, key=itemgetter(0)))
        totals = [total for total, _, _ in steps[-1]]

    def traced(at: int) -> list[Hypothesis]:
        parts = []
        for step in reversed(steps):
            _, at, part = step[at]
            parts.append(part)
        return parts[::-1]

    return list(map(traced, range(len(totals))))


def _ranked(hypothesis: Hypothesis, source_length: int, settings: SearchSettings) -> Hypothesis:
    """Trim the attention's padding, and apply the penalties of Wu et al. 2016, section 7."""
    words, log_probability, attention, _ = hypothesis
    score = log_probability / (len(words) + 1) ** settings.length_penalty
    if attention is not None:
        attention = attention[:, :source_length]
        if settings.coverage_penalty:
            coverage = np.log(attention.sum(0).clip(1e-6, 1)).sum()
            score += settings.coverage_penalty * float(coverage)
    return Hypothesis(words, log_probability, attention, score)
