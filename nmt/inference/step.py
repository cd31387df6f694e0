"""One step of beam search. It reads no tensor on the host, so it can be captured or exported.

A finished hypothesis keeps its place in the beam until better ones push it out, and a sentence
is done when its whole beam is finished. A `fast` search gives up sooner: when no other would
overtake the best finished one, even if its next two words were certain.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from nmt.inference.ensemble import Ensemble
from nmt.inference.model import RareWords
from nmt.model.decoders.base import Memory, State
from nmt.search.backend import OPEN, Rules, SearchBatch
from nmt.search.history import Choices
from nmt.search.nested import map_arrays
from nmt.text.vocabulary import BOS, EOS, PAD, SPECIALS, UNK

_BLOCK = 64
_FREE_WORDS = 2
_REMEMBERED = 32  # tokens, among which repeats are blocked


class Sentences(NamedTuple):
    """What no step changes."""

    shortest: Tensor  # [B, 1, 1]
    longest: Tensor  # [B, 1, 1]
    memories: tuple[Memory, ...]
    rare: Tensor | None  # [B, 1, R], each one's own part of the shortlist
    rare_words: tuple[RareWords | None, ...]


class Beams(NamedTuple):
    """Each sentence's K hypotheses, best first."""

    live: Tensor  # [B, K, 1], false once finished
    words: Tensor  # [B, K, 1], the latest
    scores: Tensor  # [B, K, 1], summed log-probabilities
    lengths: Tensor  # [B, K, 1]
    states: tuple[State, ...]
    recent: Tensor | None = None  # [B, K, W], the columns chosen 1 to W back, to block repeats
    matched: Tensor | None = None  # [B, K, W], how many of the latest equal the one that far back


def begin(
    ensemble: Ensemble,
    batch: SearchBatch[Tensor],
    rare: Tensor | None,
    beam: int,
    steps: int,
    *,
    blocks: bool,
) -> tuple[Sentences, Beams]:
    """Encode the sources for a search of at most `steps`.

    Each beam has one empty hypothesis, and then copies of it that nothing can continue.
    """
    source, shortest, longest = batch
    states, memories = ensemble.start(source, longest, steps)
    sentences = Sentences(
        shortest.view(-1, 1, 1).float(),
        longest.view(-1, 1, 1).float(),
        memories,
        None if rare is None else rare[:, None],
        tuple(None if rare is None else member.rare_words(rare) for member in ensemble.members),
    )
    first = torch.arange(beam, device=source.device).view(1, -1, 1) == 0
    scores = ensemble.length_log_probability(source, longest).view(-1, 1, 1).where(first, -math.inf)
    words = torch.full_like(scores, BOS, dtype=torch.long)
    states = map_arrays(lambda x: x[:, None].expand(-1, beam, *x.shape[1:]).flatten(0, 1), states)
    beams = Beams(scores > -math.inf, words, scores, torch.zeros_like(scores), states)
    if blocks:
        nothing = words.new_full((*words.shape[:2], _REMEMBERED), PAD)
        beams = beams._replace(recent=nothing, matched=torch.zeros_like(nothing))
    return sentences, beams


def take_step(
    ensemble: Ensemble, rules: Rules[Tensor], common: int, sentences: Sentences, beams: Beams
) -> tuple[Beams, Choices[Tensor]]:
    """The softmax's columns are the first `common` words, and then the sentence's rare ones."""
    batch, beam, _ = beams.words.shape
    log_probabilities, attention, states = ensemble.advance(
        beams.words.view(-1), beams.states, sentences.memories, common, sentences.rare_words
    )
    log_probabilities, recent, matched = log_probabilities.view(batch, beam, -1), *beams[-2:]
    if recent is not None and matched is not None:
        # A word is blocked if it would complete a doubled phrase, or a repeat of the length set.
        enough = torch.arange(_REMEMBERED, device=recent.device).minimum(rules.longest_repeat)
        log_probabilities.scatter_(2, recent.where(matched >= enough, PAD), -math.inf)

    lengths = beams.lengths + beams.live
    ending = log_probabilities[..., EOS : EOS + 1].where(lengths >= sentences.shortest, -math.inf)
    ending = ending.where(beams.live, 0.0)  # a finished one repeats its end for free
    gains, columns = _continuations(log_probabilities, ensemble.markers, beams.words)
    gains = gains.where(beams.live & (lengths < sentences.longest), -math.inf)
    scores = torch.cat([ending, gains], 2) + beams.scores  # [B, K, O]
    parents = torch.arange(batch * beam, device=scores.device).view(batch, beam, 1)

    best, chosen = (scores / lengths**rules.length_penalty).view(batch, -1, 1).topk(beam, 1)
    options = scores, columns, parents.expand(-1, -1, scores.shape[2])
    scores, columns, parents = (each.reshape(batch, -1, 1).gather(1, chosen) for each in options)
    rows, words = parents.view(-1), columns
    lengths = lengths.view(-1, 1).index_select(0, rows).view(batch, beam, 1)
    hopes = scores.masked_fill(columns == EOS, -math.inf)
    hope = (hopes / (lengths + _FREE_WORDS) ** rules.length_penalty).amax(1, True)
    live = (hopes > -math.inf) & ((hope >= best[:, :1]) | rules.patient)

    states = map_arrays(lambda part: part.index_select(0, rows), states)
    if sentences.rare is not None:
        own = sentences.rare.transpose(1, 2).gather(1, (columns - common).clamp(min=0))
        words = columns.where(columns < common, own)
    if recent is not None and matched is not None:
        recent, matched = (each.flatten(0, 1)[parents[..., 0]] for each in (recent, matched))
        # Markers are remembered as padding: all alike, and never blocked, as a name takes several.
        columns = columns.where(columns >= len(SPECIALS) + ensemble.markers, PAD)
        matched = (matched + 1) * (recent == columns)
        recent = torch.cat([columns, recent[..., :-1]], 2)
    beams = Beams(live, words, scores, lengths, states, recent, matched)
    return beams, Choices(words, scores, rows, attention)


def read_words(
    ensemble: Ensemble, words: Tensor, sentences: Sentences, beams: Beams
) -> tuple[Beams, tuple[Tensor, Tensor | None]]:
    """Continue beams of one with the words given [B]. Gives their scores, and the attention."""
    log_probabilities, attention, states = ensemble.advance(
        beams.words.view(-1),
        beams.states,
        sentences.memories,
        ensemble.vocabulary_size,
        [None] * len(ensemble.members),
    )
    words, log_probabilities = words.view(-1, 1, 1), log_probabilities[:, None]
    scores = log_probabilities.gather(2, words.clamp(min=0))
    if ensemble.markers:
        total, likeliest = _pooled(log_probabilities, ensemble.markers)
        scores, words = scores.where(words != OPEN, total), words.where(words != OPEN, likeliest)
    return beams._replace(words=words, states=states), (scores.view(-1), attention)


def _continuations(log_probabilities: Tensor, markers: int, like: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probabilities of the unknown word, a marker and the K best words, and their columns.

    The columns begin with one more, the end symbol's.
    """
    first = len(SPECIALS) + markers
    gains, columns = top(log_probabilities[..., first:], like.shape[1])
    symbols = torch.cat([like.new_full(like.shape, symbol) for symbol in (EOS, UNK)], 2)
    options = [(log_probabilities[..., UNK : UNK + 1], symbols)]
    options += [_pooled(log_probabilities, markers)] if markers else []
    options += [(gains, columns + first)]
    return torch.cat([each for each, _ in options], 2), torch.cat([each for _, each in options], 2)


def _pooled(log_probabilities: Tensor, markers: int) -> tuple[Tensor, Tensor]:
    """The log-probability of all the markers together, and the likeliest of them.

    Markers are one choice, an unknown word, split by offset. Left apart, each loses to a known
    word that is less likely than their sum, and names get translated as something else.
    """
    each = log_probabilities[..., len(SPECIALS) : len(SPECIALS) + markers]
    return each.logsumexp(2, True), each.argmax(2, True) + len(SPECIALS)


def top(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of [B, K, V], made quicker by looking only in the blocks with the largest maxima."""
    columns = values.shape[2]
    blocks = columns // _BLOCK
    if torch.compiler.is_exporting() or blocks < 4 * count or values.numel() < 20_000:
        return values.topk(torch.sym_min(count, columns))
    maxima = values.narrow(2, 0, blocks * _BLOCK).unflatten(2, (blocks, _BLOCK)).amax(3, True)
    within = torch.arange(_BLOCK, device=values.device)
    places = within.add(maxima.topk(count, 2).indices, alpha=_BLOCK).flatten(2)
    rest = torch.arange(blocks * _BLOCK, columns, device=values.device)
    places = torch.cat([places, rest.expand(*values.shape[:2], -1)], 2)
    best, chosen = values.gather(2, places).topk(count)
    return best, places.gather(2, chosen)
