"""Any model's tokens as whole words with join marks, so that later steps know no pieces.

▁It ▁cost ▁€ 1 2 . 5 0 ▁to day .   >   It cost €12.50 today ￭.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from nmt.line.numbers import DIGIT, NUMBER
from nmt.line.spans import WORD
from nmt.text.marks import JOIN, SPACE, bare, spelled
from nmt.text.vocabulary import UNKNOWN, is_reserved, is_span

_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff"
_MARKS = r"\u0300-\u036f\u0483-\u0489\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])"  # or digit, in a script with spaces between words
# What a tokenizer cuts into single characters: those scripts, Korean, and signs such as ℃.
_SINGLE = rf"[{_UNSPACED}\u1100-\u11ff\u2100-\u214f\uac00-\ud7af]"
SINGLE_RUN = re.compile(rf"(?![\u3000-\u303f]){_SINGLE}(?: ?{_SINGLE})*(?<![\u3000-\u3004])")
LETTER_AT = re.compile(LETTER).match
COMPOUND = re.compile(r"-[^\W\d_]")  # the rest of one, as in <b>Datei</b>-Menü
_SPELLED_WORD = re.compile(rf"{LETTER}+(?:-{LETTER}+)*")
_PARTLY_UNKNOWN = re.compile(rf"(?:{LETTER}|{WORD})+")

Finder = Callable[[str], Iterable[tuple[int, int]]]


class Words(NamedTuple):
    words: list[str]
    starts: Sequence[int]  # each word's first token

    def word_at(self, token: int, within: bool = True) -> int:
        """The word that a token is `within`, or else the first word that starts no sooner."""
        return (
            max(bisect_right(self.starts, token) - 1, 0)
            if within
            else bisect_left(self.starts, token)
        )


def group(tokens: Sequence[str], pieces: bool, units: Iterable[Finder] = ()) -> Words:
    """A number is one word too, and so is each stretch of the text that one of `units` finds.

    A marker or a span is a word by itself.
    """
    text, starts, ends = _laid_out(tokens, pieces)
    stretches = [stretch for find in units for stretch in find(text)]
    if DIGIT.search(text):
        stretches += (match.span() for match in NUMBER.finditer(text))
    if pieces:
        stretches += (match.span() for match in _SPELLED_WORD.finditer(text))
    inside = bytearray(len(text) + 1)  # whether a cut before each character would split something
    for start, end in stretches:
        inside[start + 1 : end] = b"\1" * (end - start - 1)
    firsts = [i for i, start in enumerate(starts) if not inside[start] and start < ends[i]]
    if not pieces and len(firsts) == len(tokens):
        return Words(list(tokens), firsts)
    words = []
    for first, following in pairwise([*firsts, len(tokens)]):
        word = text[starts[first] : ends[following - 1]].strip().replace(" ", SPACE)
        if word == WORD:
            word = tokens[first]
        elif _PARTLY_UNKNOWN.fullmatch(word) and WORD in word:
            word = UNKNOWN
        elif not pieces:
            left, right = tokens[first][0] == JOIN, tokens[following - 1][-1] == JOIN
            word = JOIN * left + word + JOIN * right
        words.append(word)
    if pieces:
        _mark_joins(words, [starts[i] > 0 and text[starts[i] - 1] != " " for i in firsts])
    return Words(words, firsts)


def partly_unknown(text: str) -> list[tuple[int, int]]:
    """Words with any markers inside them, as a model spells a name that has an unknown letter."""
    return [match.span() for match in _PARTLY_UNKNOWN.finditer(text) if match[0].strip(WORD)]


def _laid_out(tokens: Sequence[str], pieces: bool) -> tuple[str, list[int], list[int]]:
    """The text, with markers and spans masked, and where in it each token starts and ends."""
    parts, starts, ends, at, joined = [], [], [], 0, True
    for token in tokens:
        word = bare(token)
        spaced = word[:1] == SPACE if pieces else not joined and token[0] != JOIN
        word = WORD if is_reserved(word) or is_span(word) else spelled(word.lstrip(SPACE))
        parts.append(" " + word if spaced else word)
        starts.append(at + spaced)
        ends.append(at := at + spaced + len(word))
        joined = token[-1] == JOIN
    return "".join(parts), starts, ends


def _mark_joins(words: list[str], joined: Sequence[bool]) -> None:
    """Mark each join on its punctuation side, as Moses words are. Markers take no marks."""
    for i in range(1, len(words)):
        if not joined[i]:
            continue
        left, right = words[i - 1], words[i]
        marks_left = is_reserved(right) or (right[0].isalnum() and not left[-1].isalnum())
        if marks_left and not is_reserved(left):
            words[i - 1] += JOIN
        elif not is_reserved(right):
            words[i] = JOIN + right
