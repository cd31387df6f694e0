"""Numbers: where one starts and ends, when two are the same, and how a language writes them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple, Self

from nmt.text.marks import SPACE, bare

UNITS = "%‰％$¢£¤¥֏؋৳฿៛" + "".join(map(chr, range(0x20A0, 0x20C1)))  # per cent, and currencies
_GAP = f"[ \xa0\u202f\u2009{SPACE}]"
_DIGITS = rf"(?>(?:\d{{1,3}}(?>(?:(?:{_GAP}|['’])\d{{3}}(?!\d))+)|\d+)(?>(?:[.,:/–٫٬-]\d+)*))"
NUMBER = re.compile(
    rf"""(?P<sign>(?<![^\s(\[])[-−+±])? (?P<before>[{UNITS}])? (?P<digits>{_DIGITS})
         (?:{_GAP}?(?P<after>[{UNITS}])(?!\d))?""",
    re.VERBOSE,
)
DIGIT = re.compile(r"\d")
SYMBOLS = r"#*+<=>@\\^~°±×÷\u2190-\u2bff"  # like numbers, these are the same in every language
LITERAL = re.compile(rf"[\d{SYMBOLS}]")
_SAME = str.maketrans(f",'’ \xa0\u202f\u2009{SPACE}٫٬–−％", "..........--%")
_DECIMAL = re.compile(r"\d+([.,])\d\d?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_WORDS_SURVEYED = 30_000


class Value(NamedTuple):
    """A number, whatever its separators and digits look like."""

    digits: str
    unit: str


def values(text: str) -> list[Value]:
    return [_value(match) for match in NUMBER.finditer(text)]


def _value(match: re.Match[str]) -> Value:
    digits = ((match["sign"] or "") + match["digits"]).translate(_SAME)
    if not digits.isascii():
        digits = "".join(str(unicodedata.decimal(character, character)) for character in digits)
    return Value(digits, ((match["before"] or "") + (match["after"] or "")).translate(_SAME))


class Notation(NamedTuple):
    """The separators that a model's training text uses."""

    decimal: str | None  # None where the text has too few decimals, or mixes both marks
    group: str
    percent: str  # the sign, with any space before it

    @classmethod
    def of(cls, vocabulary: Iterable[str], pieces: bool) -> Self:
        common = list(islice(vocabulary, _WORDS_SURVEYED))
        words = [bare(word) for word in common if word[-1].isdigit()]
        percent = next((word for word in common if word.endswith("%")), "￭%")
        decimals = Counter(m[1] for m in map(_DECIMAL.fullmatch, words) if m)
        decimal = next(
            (mark for mark, n in decimals.items() if n > 0.8 * decimals.total() + 1), None
        )
        groups = Counter(m[1] for m in map(_GROUPED.fullmatch, words) if m and m[1] != decimal)
        group = next((mark for mark, n in groups.items() if n > 2), " ")
        spaced = SPACE in percent or (percent == "%" and not pieces)
        return cls(decimal, group, " " * spaced + "%")

    def rewrite(self, word: str, source: "Notation") -> str:
        """A word of the source, with any plain amount in it written our way."""
        if word.endswith("%"):
            word = word[:-1].rstrip() + self.percent
        if not (self.decimal and source.decimal) or self.decimal == source.decimal:
            return word
        group = "," if source.decimal == "." else "."
        amount = rf"(\d+|\d{{1,3}}(?:[{group} ]\d{{3}})+)(\{source.decimal}\d+)?"
        match = NUMBER.fullmatch(word)
        if not (match and re.fullmatch(amount, match["digits"])):
            return word
        marks = str.maketrans({source.decimal: self.decimal, group: self.group, " ": self.group})
        start, end = match.span("digits")
        return word[:start] + match["digits"].translate(marks) + word[end:]
