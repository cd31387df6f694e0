"""Spelling variants, final marks and no-break spaces."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from nmt.text.marks import JOIN, SPACE

_INVISIBLE = dict.fromkeys(
    map(ord, "\xad\u200b\u200e\u200f\u2060\ufeff")
)  # soft hyphens and the like
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_PLAIN = _INVISIBLE | _LIGATURES | str.maketrans("\u2010\u2011", "--")
_VARIANT = re.compile("[" + "".join(map(chr, _PLAIN)) + "]")
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)|(?<=\ws)['’](?!\S)")

# Each kind of final mark in the scripts of the world, its Latin form first.
_FINAL_MARKS = (".。．।۔።։។။", "!！", "?？؟፧\u037e", ":：", ";；؛", ",，،、", "…")
_KIND_OF = {mark: marks[0] for marks in _FINAL_MARKS for mark in marks}
_CLOSERS = "\"'”’“»«›)]）」』》"
_ANY_FINAL, _AROUND = "".join(_FINAL_MARKS), _CLOSERS + JOIN + SPACE
_NO_FULL_STOP = ("th", "lo")

_SPACED_MARK = re.compile(
    r"[ \xa0\u202f][!?:;%»›]|[«‹][ \xa0\u202f]|(?<=\d)[ \xa0\u202f](?=\d{3}\b)"
)
_LINES_SURVEYED = 50_000


def plain_spelling(text: str, apostrophe: str | None = None) -> str:
    """Without soft hyphens, ligatures or special hyphens, and with one kind of `apostrophe`."""
    if not text.isascii() and _VARIANT.search(text):
        text = text.translate(_PLAIN)
    if apostrophe and ("’" if apostrophe == "'" else "'") in text:
        text = _APOSTROPHE.sub(apostrophe, text)
    return text


def usual_apostrophe(vocabulary: Iterable[str]) -> str:
    """The one in the commonest word that has either."""
    return next((mark for word in vocabulary for mark in "'’" if mark in word), "'")


class FinalMark(NamedTuple):
    start: int  # among the words
    end: int
    text: str = ""
    closers: str = ""  # quotes and brackets that share a piece with it, as in `."`

    @property
    def kind(self) -> str:
        """A Latin mark, or nothing."""
        if len(self.text) > 1 and self.text[0] in ".…" and self.text[-1] in ".…":
            return "…"
        return "?" if "?" in self.text else _KIND_OF.get(self.text[-1:], "")


def final_mark(words: Sequence[str]) -> FinalMark:
    """It may be followed by closing quotes and brackets. An abbreviation's stop is none."""
    end = len(words)
    while end > 1 and not words[end - 1].strip(_AROUND):
        end -= 1
    start = end
    while start > 1 and (inner := words[start - 1].strip(_AROUND)) and not inner.strip(_ANY_FINAL):
        start -= 1
    if start == end:
        return FinalMark(len(words), len(words))
    text = "".join(words[start:end])
    marks, closers = ("".join(filter(of.__contains__, text)) for of in (_ANY_FINAL, _CLOSERS))
    return FinalMark(start, end, marks, closers)


def usual_marks(vocabulary: Iterable[str], language: str, pieces: bool) -> dict[str, str]:
    """For each kind of final mark, the commonest word that writes it, with its join mark."""
    usual = {".": ""} if language in _NO_FULL_STOP else {}
    for token in islice(vocabulary, 5_000):
        if kind := _KIND_OF.get(token.lstrip(JOIN + SPACE)):
            usual.setdefault(
                kind, JOIN + token if pieces and len(token) == 1 else token.lstrip(SPACE)
            )
    return usual


def no_break_habits(lines: Iterable[str]) -> tuple[str, ...]:
    """Each mark with the no-break space that a text puts beside it more often than a plain one.

    A space by itself is the one between a number's thousands.
    """
    counts = Counter(
        pair for line in islice(lines, _LINES_SURVEYED) for pair in _SPACED_MARK.findall(line)
    )
    usual: dict[str, str] = {}
    for pair, _ in counts.most_common():
        usual.setdefault(pair.strip(), pair)
    return tuple(sorted(pair for pair in usual.values() if " " not in pair))


def with_no_break_spaces(text: str, habits: Iterable[str]) -> str:
    for pair in habits:
        if pair.isspace():
            text = re.sub(r"(?<=\d) (?=\d{3}\b)", pair, text)
        else:
            text = text.replace(re.sub(r"\s", " ", pair), pair)
    return text
