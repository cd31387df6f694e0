"""The numbers and syntax that a model wrote by itself, held against the source.

A number or symbol that the source has may stay. Any other number becomes a marker, for restoration
to put the right word in its place, and syntax that the source's words lack is dropped.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nmt.line.markup import Tag
from nmt.line.numbers import DIGIT, LITERAL, SYMBOLS, UNITS, values
from nmt.line.segments import Kept
from nmt.line.spans import MASKS, find_spans
from nmt.rare.dictionary import Dictionary
from nmt.rare.locate import Evidence
from nmt.rare.rendering import translate_word
from nmt.text.marks import SPACE, bare
from nmt.text.vocabulary import UNKNOWN, is_reserved

_SYNTAX = rf"<>{{}}\[\]&@#*_`\\|~⟦⟧{MASKS}"
# Every marker matches this too.
SUSPECT = re.compile(rf"[\d{_SYNTAX}{SYMBOLS}{UNITS}©®\u203c-\u2bff\U0001f000-\U000e007f]|//|www\.")
_HAS_SYNTAX, _HAS_UNIT = re.compile(f"[{_SYNTAX}]"), re.compile(f"[{UNITS}]")
_HALF_A_PAIR = re.compile(r"<[^<>]*(?<!/)>|[*_~]+|!?\[|\].*")
# What it takes for the dictionary to vouch that `March` is written in digits, or `3` in letters.
_SPELLED_LINKS = 3
_SPELLED_PROBABILITY = 0.1
_FEW_WORDS = 4
_RENDERED = 0.5  # the attention to a group of words that shows an output word to translate it


class Vetted(NamedTuple):
    evidence: Evidence
    rows: Sequence[int]  # where each of its words was before
    written: dict[int, int]  # output position > the source number or span that stands there
    missing: list[int]  # the source's other numbers and symbols
    spelled_out: list[str]  # numbers for which the source has words


def vet(
    evidence: Evidence, kept: Mapping[int, Kept], dictionary: Dictionary, strict: bool
) -> Vetted:
    """With `strict`, no syntax is left at all, so that none can run into a span."""
    source = [bare(word) for word in evidence.source]
    plain = {word for i, word in enumerate(source) if i not in kept}
    missing = [i for i, word in enumerate(source) if i not in kept and LITERAL.search(word)]
    carried = strict or any(_HAS_UNIT.search(word) for word in source if len(word) > 1)
    words, rows, written, spelled_out = list[str](), [], dict[int, int](), list[str]()
    owed = {*kept, *missing}  # source words that do not count as translated
    in_letters = _in_letters(source, missing, dictionary)
    for j, token in enumerate(evidence.words):
        if number := in_letters.get(bare(token).lower()):  # or it would stand beside its digits
            token = token.replace(bare(token), number)
        word = bare(token)
        if is_reserved(token) or not SUSPECT.search(word):
            pass
        elif spans := find_spans(word.replace(SPACE, " ")):
            text = word.replace(SPACE, " ")
            same = [
                i for i, span in kept.items() if span.text == text and i not in written.values()
            ]
            if same:
                written[len(words)] = same[0]
            elif kept and spans[0].kind != "accelerator" and not _HALF_A_PAIR.fullmatch(word):
                token = UNKNOWN
            else:
                continue
        elif same := [i for i in missing if _is_same(source[i], word)]:
            i = max(same, key=lambda i: evidence.weight(j, i))
            written[len(words)] = i
            missing.remove(i)
        elif not DIGIT.search(word):
            syntax = _HAS_SYNTAX.search(word) or (carried and _HAS_UNIT.search(word))
            if LITERAL.search(word) or (syntax and (strict or word not in plain)):
                continue
        elif _is_spelled_out(word, source, dictionary) and word not in spelled_out:
            spelled_out.append(word)
        else:
            owed.update(i for i in evidence.translated if token in dictionary.candidates(source[i]))
            token = UNKNOWN
        words.append(token)
        rows.append(j)
    done = set(written.values())
    vetted = replace(
        evidence.select(rows, words),
        unknown=sorted({*evidence.unknown, *missing, *kept} - done),
        translated=[*done, *(i for i in evidence.translated if i not in owed)],
    )
    return Vetted(vetted, rows, written, missing, spelled_out)


def dropped_words(
    evidence: Evidence, tags: Sequence[Tag], kept: Mapping[int, Kept], dictionary: Dictionary
) -> dict[int, list[str]]:
    """The dictionary's translations of the few words that markup sets apart, if all were left out.

    Those are the words of an element, or those beside a span in a short line.
    """
    if evidence.attention is None or not (tags or kept):
        return {}
    source, pairs = evidence.source, pairwise(tags)
    groups = [range(a.position, b.position) for a, b in pairs if a.opens and not b.opens]
    spans = sorted(i for i in kept if kept[i].kind != "term")
    if spans and len(source) - len(spans) <= _FEW_WORDS:
        groups += (range(a + 1, b) for a, b in pairwise([-1, *spans, len(source)]))
    spoken = [bare(word)[:1].isalpha() and not is_reserved(word) for word in evidence.words]
    attention = evidence.attention[np.flatnonzero(spoken)]
    return {
        i: [translate_word(source[i], dictionary, True) or source[i]]
        for group in groups
        if len(group) <= _FEW_WORDS and set(group).isdisjoint(evidence.translated)
        if attention[:, group].sum(1).max(initial=0) < _RENDERED
        for i in group
        if bare(source[i])[:1].isalpha() and i not in kept
    }


def _is_same(theirs: str, ours: str) -> bool:
    """`12 %` is `12%`, and `5e` is `5th`. But a name such as `MP3` is only itself."""
    if theirs == ours or theirs[0].isalpha() or ours[0].isalpha():
        return theirs == ours
    given, found = values(theirs), values(ours)
    return 0 < len(given) == len(found) and all(
        a.digits == b.digits and a.unit in ("", b.unit) for a, b in zip(given, found, strict=True)
    )


def _is_spelled_out(number: str, source: Sequence[str], dictionary: Dictionary) -> bool:
    words = (word for word in source if not DIGIT.search(word))
    return any(number.lower() in _vouched(word, dictionary) for word in words)


def _in_letters(
    source: Sequence[str], numbers: Iterable[int], dictionary: Dictionary
) -> dict[str, str]:
    """Target words such as `drei`, each with its number, unless a source word accounts for it."""
    found = {
        word: source[i]
        for i in numbers
        for word in _vouched(source[i], dictionary)
        if word.isalpha()
    }
    for word in source if found else ():
        for needed in () if LITERAL.search(word) else _vouched(word, dictionary):
            found.pop(needed, None)
    return found


def _vouched(word: str, dictionary: Dictionary) -> list[str]:
    return [
        bare(entry.target).lower()
        for entry in dictionary.entries(word)
        if (entry.links is None or entry.links >= _SPELLED_LINKS)
        and entry.probability >= _SPELLED_PROBABILITY
    ]
