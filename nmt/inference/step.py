"""One step of beam search. It reads no tensor on the host, so it can be captured as a graph.

A finished hypothesis keeps its place in the beam until better ones push it out, and a sentence
is done when its whole beam is finished. A `fast` search gives up sooner: when no other would
overtake the best finished one, even if its next two words were certain.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from nmt.inference.ensemble import Ensemble
from nmt.model.decoders.base import Memory, State
from nmt.search.backend import SearchBatch
from nmt.settings.search import SearchSettings
from nmt.speed.products import Product
from nmt.text.vocabulary import BOS, EOS, PAD, SPECIALS

_BLOCK = 64
_FREE_WORDS = 2
_REMEMBERED = 32  # tokens, among which repeats are blocked


class Beams(NamedTuple):
    """Each sentence's K hypotheses, best first."""

    shortest: Tensor  # [B, 1, 1]
    longest: Tensor  # [B, 1, 1]
    words: Tensor  # [B, K, 1], the latest
    scores: Tensor  # [B, K, 1], summed log-probabilities
    lengths: Tensor  # [B, K, 1]
    live: Tensor  # [B, K, 1], false once finished
    recent: Tensor | None = None  # [B, K, W], the words 1 to W back, if repeats are blocked
    matched: Tensor | None = None  # [B, K, W], how many of the latest equal the one that far back


class Step(NamedTuple):
    beams: Beams
    parents: Tensor  # [B, K, 1], the row that each continues, among the N that were extended
    attention: Tensor | None  # [N, S]
    states: tuple[State, ...]  # of those N too


def begin(
    ensemble: Ensemble, settings: SearchSettings, batch: SearchBatch[Tensor], steps: int
) -> tuple[Beams, tuple[State, ...], tuple[Memory, ...]]:
    """Encode the sources for a search of at most `steps`, and give each one empty hypothesis."""
    source, shortest, longest = batch
    scores = ensemble.length_log_probability(source, longest).view(-1, 1, 1)
    beams = Beams(
        shortest.view(-1, 1, 1).float(),
        longest.view(-1, 1, 1).float(),
        words=torch.full_like(scores, BOS, dtype=torch.long),
        scores=scores,
        lengths=torch.zeros_like(scores),
        live=torch.ones_like(scores, dtype=torch.bool),
    )
    if settings.block_repeats:
        nothing = beams.words.new_full((len(source), 1, _REMEMBERED), PAD)
        beams = beams._replace(recent=nothing, matched=torch.zeros_like(nothing))
    return beams, *ensemble.start(source, longest, steps)


def take_step(
    ensemble: Ensemble,
    settings: SearchSettings,
    beams: Beams,
    states: Sequence[State],
    memories: Sequence[Memory],
    softmaxes: Sequence[Product],
    bias: Tensor | None,
) -> Step:
    features, attention, states = ensemble.advance(beams.words.view(-1), states, memories)
    log_probabilities = ensemble.predict(features, softmaxes, bias)
    recent, matched = beams.recent, beams.matched
    if recent is None or matched is None or not settings.block_repeats:
        return Step(*_extend(beams, log_probabilities, settings), attention, states)
    # A word is blocked if it would complete a doubled phrase, or a repeat of the length set.
    enough = torch.arange(_REMEMBERED, device=recent.device).clamp_(max=settings.block_repeats - 1)
    log_probabilities.scatter_(
        1, recent.masked_fill(matched < enough, PAD).flatten(0, 1), -math.inf
    )
    beams, parents = _extend(beams, log_probabilities, settings)
    recent, matched = (each.flatten(0, 1)[parents[..., 0]] for each in (recent, matched))
    # Markers are remembered as padding: all alike, and never blocked, as a name takes several.
    words = beams.words.masked_fill(beams.words < len(SPECIALS) + ensemble.markers, PAD)
    recent, matched = torch.cat([words, recent[..., :-1]], 2), (matched + 1) * (recent == words)
    return Step(beams._replace(recent=recent, matched=matched), parents, attention, states)


def _extend(
    beams: Beams, log_probabilities: Tensor, settings: SearchSettings
) -> tuple[Beams, Tensor]:
    """Keep the best continuations, and give the row that each one continues."""
    shortest, longest, _, scores, lengths, live, *_ = beams
    sentences, width, _ = live.shape
    log_probabilities = log_probabilities.view(sentences, width, -1)
    lengths, finished = lengths + live, ~live
    ending = log_probabilities.narrow(2, EOS, 1).masked_fill(lengths < shortest, -math.inf)
    ending.masked_fill_(finished, 0.0)  # a finished one repeats its end for free
    log_probabilities.select(2, PAD).fill_(-math.inf)
    log_probabilities.narrow(2, BOS, 2).fill_(-math.inf)  # and EOS, which follows it
    gains, words = top(log_probabilities, settings.beam)
    gains.masked_fill_((lengths >= longest).logical_or_(finished), -math.inf)
    scores = torch.cat([ending, gains], 2).add_(scores)
    words = torch.constant_pad_nd(words, (1, 0), EOS)

    options = scores.shape[2]
    ranks = (scores / lengths.pow(settings.length_penalty)).view(sentences, -1, 1)
    best, chosen = ranks.topk(min(settings.beam, width * options), 1)
    if sentences > 1:
        chosen += torch.arange(0, ranks.numel(), width * options, device=live.device).view(-1, 1, 1)
    parents, scores, words = chosen.floor_divide(options), scores.take(chosen), words.take(chosen)
    lengths, live = lengths.take(parents), words.ne(EOS).logical_and_(scores.gt(-math.inf))
    if settings.fast and settings.n_best == 1 and not settings.coverage_penalty:
        hopes = scores / lengths.add(_FREE_WORDS).pow_(settings.length_penalty)
        live &= hopes.ge(best.narrow(1, 0, 1)).logical_and_(live).any(1, keepdim=True)
    return Beams(shortest, longest, words, scores, lengths, live), parents


def top(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of [B, K, V], made quicker by looking only in the blocks with the largest maxima."""
    columns = values.shape[2]
    blocks = columns // _BLOCK
    if blocks < 4 * count or values.numel() < 20_000:
        return values.topk(min(count, columns))
    maxima = values.narrow(2, 0, blocks * _BLOCK).unflatten(2, (blocks, _BLOCK)).amax(3, True)
    within = torch.arange(_BLOCK, device=values.device)
    places = within.add(maxima.topk(count, 2).indices, alpha=_BLOCK).flatten(2)
    rest = torch.arange(blocks * _BLOCK, columns, device=values.device)
    places = torch.cat([places, rest.expand(*values.shape[:2], -1)], 2)
    best, chosen = values.gather(2, places).topk(count)
    return best, places.gather(2, chosen)
