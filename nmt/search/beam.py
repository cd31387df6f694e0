"""Batched beam search. A sentence's result never depends on the others in its batch.

A finished hypothesis keeps its place in the beam until better ones push it out, and a sentence
is done when its whole beam is finished.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nmt.errors import UserError
from nmt.search.ensemble import Ensemble, Shortlist, select_rows
from nmt.search.history import History, Hypothesis
from nmt.settings.search import SearchSettings
from nmt.text.vocabulary import BOS, EOS, PAD

_LENGTH_MARGIN = 10
_LENGTHS_TRIED = 7  # for models that must be told the length
_BLOCK = 64


class _Beams(NamedTuple):
    """The unfinished sentences, each with K hypotheses."""

    sentence: Tensor  # [B], index in the batch
    shortest: Tensor  # [B], the limits on length, end symbol included
    longest: Tensor  # [B]
    bias: Tensor | None  # [B, 1, V'], of the shortlist
    words: Tensor  # [B, K], the latest
    scores: Tensor  # [B, K], summed log-probabilities
    lengths: Tensor  # [B, K]
    finished: Tensor  # [B, K]


@torch.inference_mode()
def beam_search(
    ensemble: Ensemble,
    sources: Sequence[Sequence[int]],
    settings: SearchSettings,
    shortlist: Shortlist | None = None,
) -> list[list[Hypothesis]]:
    """Every source's final beam, best first. No hypothesis is empty."""
    expected = [len(source) * ensemble.length_ratio for source in sources]
    if ensemble.needs_length:
        starts = [max(2, round(words) + 1 - _LENGTHS_TRIED // 2) for words in expected]
        tries = [(i, m, m) for i, at in enumerate(starts) for m in range(at, at + _LENGTHS_TRIED)]
    else:
        limits = (
            math.ceil(settings.max_length_ratio * words) + _LENGTH_MARGIN for words in expected
        )
        tries = [(i, 2, limit + 1) for i, limit in enumerate(limits)]
    owner, shortest, longest = torch.tensor(tries, device=ensemble.device).T
    if shortlist:
        shortlist = shortlist._replace(bias=shortlist.bias[owner])
    source = ensemble.padded(sources)[owner]
    found: list[list[Hypothesis]] = [[] for _ in sources]
    beams = _search(ensemble, source, shortest, longest, settings, shortlist)
    for (i, _, _), beam in zip(tries, beams, strict=True):
        found[i] += (_ranked(hypothesis, len(sources[i]), settings) for hypothesis in beam)
    if not all(found):
        raise UserError(
            "The model's scores are not numbers. Train it with a lower train.learning_rate."
        )
    return [sorted(beam, key=lambda h: -h.score)[: settings.beam] for beam in found]


def _search(
    ensemble: Ensemble,
    source: Tensor,
    shortest: Tensor,
    longest: Tensor,
    settings: SearchSettings,
    shortlist: Shortlist | None,
) -> list[list[Hypothesis]]:
    states, memories = ensemble.start(source, longest)
    softmaxes = ensemble.narrowed_softmaxes(shortlist.words) if shortlist else ensemble.softmaxes
    zeros = torch.zeros_like(longest)[:, None]
    beams = _Beams(
        torch.arange(len(source), device=source.device),
        shortest,
        longest,
        shortlist.bias if shortlist else None,
        words=zeros + BOS,
        scores=ensemble.length_log_probability(source, longest)[:, None],
        lengths=zeros,
        finished=zeros.bool(),
    )
    history = History(len(source), settings.beam)
    while len(beams.sentence):
        prediction = ensemble.step(beams.words.flatten(), states, memories, softmaxes, beams.bias)
        beams, parents = _extend(beams, prediction.log_probabilities, len(history) + 1, settings)
        if shortlist:
            beams = beams._replace(words=shortlist.words[beams.words])
        history.add(beams.sentence, beams.words, beams.scores, parents, prediction.attention)
        if (done := beams.finished.all(1)).any():
            going = (~done).nonzero()[:, 0]
            beams, memories, parents = select_rows((beams, memories, parents), going)
        states = select_rows(prediction.states, parents.flatten())
    return history.hypotheses()


def _extend(
    beams: _Beams, log_probabilities: Tensor, length: int, settings: SearchSettings
) -> tuple[_Beams, Tensor]:
    """Keep the best continuations, and give the row [B, K] that each one continues."""
    sentences, width = beams.words.shape
    ending = log_probabilities[:, EOS].view(sentences, width)
    ending = ending.masked_fill((beams.shortest > length)[:, None], -math.inf)
    ending = ending.masked_fill(beams.finished, 0.0)  # a finished one repeats its end for free
    for special in (PAD, BOS, EOS):
        log_probabilities[:, special] = -math.inf
    gains, words = (
        x.unflatten(0, (sentences, width)) for x in top(log_probabilities, settings.beam)
    )
    closed = beams.finished | (beams.longest <= length)[:, None]
    gains = torch.cat([ending[:, :, None], gains.masked_fill(closed[:, :, None], -math.inf)], 2)
    words = torch.nn.functional.pad(words, (1, 0), value=EOS)

    lengths = beams.lengths + ~beams.finished
    scores = beams.scores[:, :, None] + gains
    ranks = (scores / lengths[:, :, None] ** settings.length_penalty).flatten(1)
    chosen = ranks.topk(min(settings.beam, ranks.shape[1])).indices
    parents = chosen // gains.shape[2]
    scores, words = scores.flatten(1).gather(1, chosen), words.flatten(1).gather(1, chosen)
    extended = beams._replace(
        words=words,
        scores=scores,
        lengths=lengths.gather(1, parents),
        finished=(words == EOS) | ~(scores > -math.inf),
    )
    return extended, parents + width * torch.arange(sentences, device=parents.device)[:, None]


def top(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` along rows. It looks only in the blocks with the largest maxima, which is quicker."""
    rows, columns = values.shape
    blocks = columns // _BLOCK
    if blocks < 4 * count or rows < 4:
        return values.topk(min(count, columns))
    maxima = values[:, : blocks * _BLOCK].unflatten(1, (blocks, _BLOCK)).amax(2)
    within = torch.arange(_BLOCK, device=values.device)
    places = (maxima.topk(count).indices[:, :, None] * _BLOCK + within).flatten(1)
    rest = torch.arange(blocks * _BLOCK, columns, device=values.device)
    places = torch.cat([places, rest.expand(rows, -1)], 1)
    best, chosen = values.gather(1, places).topk(count)
    return best, places.gather(1, chosen)


def _ranked(hypothesis: Hypothesis, source_length: int, settings: SearchSettings) -> Hypothesis:
    """Trim the attention's padding, and apply the penalties of Wu et al. 2016, section 7."""
    score = hypothesis.log_probability / (len(hypothesis.words) + 1) ** settings.length_penalty
    if hypothesis.attention is None:
        return hypothesis._replace(score=score)
    attention = hypothesis.attention[:, :source_length]
    if settings.coverage_penalty:
        score += settings.coverage_penalty * float(np.log(attention.sum(0).clip(1e-6, 1)).sum())
    return hypothesis._replace(score=score, attention=attention)
