"""Batched beam search. A sentence's result never depends on the others in its batch."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch

from nmt.errors import UserError
from nmt.search.ensemble import Ensemble, select_rows
from nmt.search.history import Choices, History, Hypothesis
from nmt.search.shortlist import Shortlist
from nmt.search.step import Problem, begin, take_step
from nmt.settings.search import SearchSettings

Loop = Callable[[Ensemble, SearchSettings, Problem, int, Shortlist | None], History]

_LENGTH_MARGIN = 10
_LENGTHS_TRIED = 7  # for models that must be told the length


def plain_loop(
    ensemble: Ensemble,
    settings: SearchSettings,
    problem: Problem,
    steps: int,
    shortlist: Shortlist | None,
) -> History:
    """Take steps until all sentences are done, dropping each from the batch when it is."""
    beams, states, memories = begin(ensemble, problem, steps)
    if shortlist:
        rare, bias = shortlist.words[shortlist.common :], shortlist.bias
        softmaxes = [member.softmax(shortlist.common, rare) for member in ensemble.members]
    else:
        softmaxes, bias = ensemble.softmaxes(), None
    history = History(len(problem.source))
    while True:
        step = take_step(ensemble, settings, beams, states, memories, softmaxes, bias)
        beams, parents = step.beams, step.parents
        if shortlist:
            beams = beams._replace(words=shortlist.words.take(beams.words))
        history.add(Choices(beams.words, beams.scores, parents, step.attention))
        going = beams.live.any((1, 2)).tolist()
        if not any(going):
            return history
        if not all(going):
            history.keep(going)
            kept = torch.tensor([i for i, on in enumerate(going) if on], device=ensemble.device)
            beams, memories, bias, parents = select_rows((beams, memories, bias, parents), kept)
        states = select_rows(step.states, parents.view(-1))


@torch.inference_mode()
def beam_search(
    ensemble: Ensemble,
    sources: Sequence[Sequence[int]],
    settings: SearchSettings,
    shortlist: Shortlist | None = None,
    loop: Loop = plain_loop,
) -> list[list[Hypothesis]]:
    """Every source's `n_best` hypotheses, best first. None is empty."""
    expected = [len(source) * ensemble.length_ratio for source in sources]
    if ensemble.needs_length:
        starts = [max(2, round(words) + 1 - _LENGTHS_TRIED // 2) for words in expected]
        tries = [(i, m, m) for i, at in enumerate(starts) for m in range(at, at + _LENGTHS_TRIED)]
    else:
        limits = (
            math.ceil(settings.max_length_ratio * words) + _LENGTH_MARGIN for words in expected
        )
        tries = [(i, 2, limit + 1) for i, limit in enumerate(limits)]
    owners, shortest, longest = zip(*tries, strict=True)
    if shortlist and ensemble.needs_length:
        shortlist = shortlist._replace(bias=shortlist.bias[list(owners)])
    source = ensemble.padded([sources[i] for i in owners])
    problem = Problem(source, *torch.tensor([shortest, longest], device=ensemble.device))
    history = loop(ensemble, settings, problem, max(longest), shortlist)
    beams = history.hypotheses(settings.beam if settings.coverage_penalty else settings.n_best)
    found: list[list[Hypothesis]] = [[] for _ in sources]
    for i, beam in zip(owners, beams, strict=False):  # a loop may add rows of its own
        found[i] += (_ranked(hypothesis, len(sources[i]), settings) for hypothesis in beam)
    if not all(found):
        raise UserError(
            "The model's scores are not numbers. Train it with a lower train.learning_rate."
        )
    return [sorted(beam, key=lambda h: -h.score)[: settings.n_best] for beam in found]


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
