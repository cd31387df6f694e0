"""The numbers and syntax that a model wrote by itself, held against the source.

A number that the source has may stay. Any other becomes a marker, for restoration to put the right
word in its place, and syntax that the source's words lack is dropped.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from nmt.line.numbers import DIGIT, UNITS, values
from nmt.line.segments import Kept
from nmt.line.spans import MASKS, find_spans
from nmt.rare.dictionary import Dictionary
from nmt.rare.locate import Evidence
from nmt.text.marks import SPACE, bare
from nmt.text.vocabulary import UNKNOWN, is_reserved

_SYNTAX = rf"<>{{}}\[\]&@#*_`\\|~⟦⟧{MASKS}"
# Every marker matches this too.
SUSPECT = re.compile(rf"[\d{_SYNTAX}{UNITS}©®\u203c-\u2bff\U0001f000-\U000e007f]|//|www\.")
_HAS_SYNTAX, _HAS_UNIT = re.compile(f"[{_SYNTAX}]"), re.compile(f"[{UNITS}]")
_HALF_A_PAIR = re.compile(r"<[^<>]*(?<!/)>|[*_~]+|!?\[|\].*")
# What it takes for the dictionary to vouch that a word, such as `March`, is written in digits.
_SPELLED_LINKS = 3
_SPELLED_PROBABILITY = 0.1


class Vetted(NamedTuple):
    evidence: Evidence
    rows: Sequence[int]  # where each of its words was before
    written: dict[int, int]  # output position > the source number or span that stands there
    missing: list[int]  # the source's other numbers
    spelled_out: list[str]  # numbers for which the source has words


def vet(
    evidence: Evidence, kept: Mapping[int, Kept], dictionary: Dictionary, strict: bool
) -> Vetted:
    """With `strict`, no syntax is left at all, so that none can run into a span."""
    source = [bare(word) for word in evidence.source]
    plain = {word for i, word in enumerate(source) if i not in kept}
    missing = [i for i, word in enumerate(source) if i not in kept and DIGIT.search(word)]
    carried = strict or any(_HAS_UNIT.search(word) for word in source if len(word) > 1)
    words, rows, written, spelled_out = list[str](), [], dict[int, int](), list[str]()
    owed = {*kept, *missing}  # source words that do not count as translated
    for j, token in enumerate(evidence.words):
        word = bare(token)
        if is_reserved(word) or not SUSPECT.search(word):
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
        elif not DIGIT.search(word):
            if (_HAS_SYNTAX.search(word) or (carried and _HAS_UNIT.search(word))) and (
                strict or word not in plain
            ):
                continue
        elif same := [i for i in missing if _is_same_number(source[i], word)]:
            i = max(same, key=lambda i: evidence.weight(j, i))
            written[len(words)] = i
            missing.remove(i)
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


def _is_same_number(theirs: str, ours: str) -> bool:
    """`12 %` is `12%`, and `5e` is `5th`. But a name such as `MP3` is only itself."""
    if theirs == ours or theirs[0].isalpha() or ours[0].isalpha():
        return theirs == ours
    given, found = values(theirs), values(ours)
    return len(given) == len(found) and all(
        a.digits == b.digits and a.unit in ("", b.unit) for a, b in zip(given, found, strict=True)
    )


def _is_spelled_out(number: str, source: Sequence[str], dictionary: Dictionary) -> bool:
    return any(
        bare(entry.target) == number
        and (entry.links is None or entry.links >= _SPELLED_LINKS)
        and entry.probability >= _SPELLED_PROBABILITY
        for word in source
        if not DIGIT.search(word)
        for entry in dictionary.entries(word)
    )
