"""Words and phrases that directly repeat."""

import re
from collections.abc import Hashable, Sequence
from itertools import count, pairwise
from operator import eq

from nmt.line.words import LETTER

LONGEST = 16  # words in a repeated phrase
_DOUBLED_BY_RIGHT = 4  # letters, as in `nous nous`, `die die` and `had had`
_WORD = re.compile(rf"{LETTER}+(?:-{LETTER}+)*|\S")
_STUTTER = re.compile(r"([^\W\d_][^\s\d]{1,7}?)\1{2,}")
_LONG_WORD = 16  # letters; looking for a stutter in every line would be slow


def words_of(text: str) -> list[str]:
    """Words and marks. In a script without spaces, each character is a word.

    So is each turn of a loop within one word, which a model of pieces can spell.
    """
    words = _WORD.findall(text)
    if max(map(len, words), default=0) < _LONG_WORD:
        return words
    return _WORD.findall(_STUTTER.sub(lambda run: run[0].replace(run[1], f" {run[1]} "), text))


def copies(words: Sequence[str], *, any_word: bool = False) -> int:
    """The most times that a word or phrase stands in a row.

    A short word that stands twice in a longer text counts only with `any_word`.
    """
    most = 1
    for period in periods(words):
        same = bytes(map(eq, words, words[period:]))
        for run in re.finditer(b"\1{%d,}" % period, same):
            phrase, times = words[run.start() : run.start() + period], 1 + len(run[0]) // period
            if _counts(phrase, any_word or times > 2, len(words)):
                most = max(most, times)
    return most


def periods(items: Sequence[Hashable], longest: int = LONGEST) -> set[int]:
    """The lengths of phrase that may directly repeat. Most sentences have none."""
    if len(set(items)) == len(items):
        return set()
    found, pairs = {1} if any(map(eq, items, items[1:])) else set(), list(pairwise(items))
    if len(latest := dict(zip(pairs, count()))) < len(pairs):
        for at, pair in enumerate(pairs):
            if latest[pair] > at:
                near = enumerate(pairs[at + 1 : at + 1 + longest], 1)
                found.update(distance for distance, other in near if other == pair)
    return found


def first_copies(words: Sequence[str]) -> list[int]:
    """The positions that are left when what directly repeats is written once."""
    kept: list[int] = []
    for at, word in enumerate(words):
        kept.append(at)
        latest = [words[i] for i in kept[-2 * LONGEST :]]
        for period in range(1, len(latest) // 2 + 1):
            phrase, thrice = (
                latest[-period:],
                word in words[at + 1 : at + 2] or latest[-3:-2] == [word],
            )
            if phrase == latest[-2 * period : -period] and _counts(phrase, thrice, len(words)):
                del kept[-period:]
                break
    return kept


def _counts(phrase: Sequence[str], even_short: bool, length: int) -> bool:
    if not any(word[:1].isalpha() for word in phrase):
        return False
    letters = len(phrase[0])
    alone = length <= 3 and letters > 1
    return even_short or alone or len(phrase) > 1 or letters > _DOUBLED_BY_RIGHT
