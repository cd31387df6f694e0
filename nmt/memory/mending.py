"""A match, mended where its source differs from the sentence.

match     Open the old file     Öffnen Sie die alte Datei
draft     Open the new file     Die neue Datei öffnen
mended                          Öffnen Sie die neue Datei
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from nmt.line.numbers import NUMBER
from nmt.rare.dictionary import Dictionary
from nmt.text.marks import bare
from nmt.text.vocabulary import is_span

Tokens = tuple[str, ...]
_SPAN, _NUMBER = "⟦⟧", "0"


class Linked(NamedTuple):
    source: Tokens
    target: Tokens
    links: np.ndarray  # [T, S], how much each target word translates each source word


class Example(NamedTuple):
    """A match as it bears on one sentence."""

    trust: float
    target: Tokens  # with the sentence's own numbers and spans
    holds: np.ndarray  # [T], how far each of those words translates what the sentence has too
    shared: list[int]  # the sentence's words that the match has too
    mended: Tokens


def similarity(first: Sequence[str], second: Sequence[str]) -> float:
    return Levenshtein.normalized_similarity(_keys(first), _keys(second))


def shared_words(first: Sequence[str], second: Sequence[str]) -> dict[int, int]:
    """The places in the second of the first's words that it has too, in the same order."""
    blocks = Indel.opcodes(_keys(first), _keys(second)).as_matching_blocks()
    return {block.a + n: block.b + n for block in blocks for n in range(block.size)}


def anchored(pair: Linked, dictionary: Dictionary) -> Linked:
    """Link each word that only one source word can account for, wherever attention went.

    That is a copy of it, also within a compound, or its best translation.
    """
    words, links = [bare(word).lower() for word in pair.target], pair.links.copy()
    fits = np.zeros(links.shape, bool)
    for i, token in enumerate(pair.source):
        own = bare(token).lower()
        if any(map(str.isalnum, own)):
            listed = {own, *(bare(word).lower() for word in dictionary.candidates(token)[:1])}
            fits[:, i] = [word in listed or own in word.split("-") for word in words]
    sure = (fits.sum(1) == 1) & (fits[:, fits.sum(0) == 1].sum(1) == 1)
    links[sure] = fits[sure]
    return pair._replace(links=links)


def compare(match: Linked, draft: Linked, trust: float) -> Example:
    """`draft` is the sentence with the model's own translation."""
    same = shared_words(match.source, draft.source)
    match = match._replace(target=_with_values(match, draft.source, same))
    holds = match.links[:, list(same)].sum(1)
    return Example(trust, match.target, holds, list(same.values()), _mended(match, draft, same))


def crossings(tokens: Tokens, other: Tokens) -> Iterator[Tokens]:
    """The tokens, with each stretch in turn where they differ taken from the `other`."""
    blocks = Levenshtein.opcodes([*map(bare, tokens)], [*map(bare, other)]).as_matching_blocks()
    start = other_start = 0
    for block in blocks:
        if (start, other_start) != (block.a, block.b):
            yield tokens[:start] + other[other_start : block.b] + tokens[block.a :]
        start, other_start = block.a + block.size, block.b + block.size


def _with_values(match: Linked, source: Tokens, same: dict[int, int]) -> Tokens:
    """The target with the sentence's own numbers and spans for those that it copies."""
    values = [i for i, key in enumerate(_keys(match.source)) if key in (_SPAN, _NUMBER)]
    target, waiting = list(match.target), [i for i in values if i in same]
    for j, word in enumerate(match.target if waiting else ()):
        if places := [i for i in waiting if bare(match.source[i]) == bare(word)]:
            waiting.remove(i := places[match.links[j, places].argmax()])
            target[j] = word.replace(bare(word), bare(source[same[i]]))
    return tuple(target)


def _mended(match: Linked, draft: Linked, same: dict[int, int]) -> Tokens:
    """Where the sources differ, the draft's words for that part replace the match's."""
    theirs, ours = match.links.argmax(1).tolist(), draft.links.argmax(1).tolist()
    ends = len(match.source), len(draft.source)
    added, dropped = defaultdict[int, list[str]](list), set[int]()
    for (i, k), (next_i, next_k) in pairwise([(-1, -1), *same.items(), ends]):
        if next_i == i + 1 and next_k == k + 1:
            continue
        old = [j for j, linked in enumerate(theirs) if i < linked < next_i]
        new = [j for j, linked in enumerate(ours) if k < linked < next_k]
        dropped.update(old)
        if not new:
            continue
        # With nothing to replace, they follow the word that they follow in the draft.
        after = [j + 1 for j, linked in enumerate(theirs) if same.get(linked) == ours[new[0] - 1]]
        later = [j for j, linked in enumerate(theirs) if linked >= next_i]
        at, *_ = old or (after[-1:] if new[0] else [0]) or later or [len(theirs)]
        added[at] += (draft.target[j] for j in new)
    kept = ([] if j in dropped else [word] for j, word in enumerate(match.target))
    return tuple(word for j, own in enumerate([*kept, []]) for word in added[j] + own)


def _keys(tokens: Sequence[str]) -> list[str]:
    return list(map(_key, tokens))


@lru_cache(100_000)
def _key(token: str) -> str:
    word = bare(token)
    return _SPAN if is_span(word) else _NUMBER if NUMBER.fullmatch(word) else word.lower()
