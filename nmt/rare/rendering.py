"""Whether an unknown source word is translated or copied."""

import re

from nmt.rare.dictionary import Dictionary, Entry
from nmt.text.case import capitalize
from nmt.text.vocabulary import is_reserved

_LITERAL = re.compile(r"\d|[@_/⟦]|\w\.\w")  # a number, code, address or span
_NO_WORD = re.compile(r"[\d⟦<>{}%&]")  # links to these are slips, and would invent one
# What it takes for counted links to change a word with capitals, which may be a name.
_NAME_LINKS = 2
_NAME_PROBABILITY = 0.2


def is_name_or_number(word: str) -> bool:
    return word != word.lower() or _LITERAL.search(word) is not None


def translate_word(word: str, dictionary: Dictionary, starts_sentence: bool = False) -> str | None:
    """The dictionary's translation, or None for a word that is better copied."""
    if _LITERAL.search(word) or is_reserved(word):
        return None
    lower = word.lower()
    # Elsewhere a capital marks a name: Bush is no shrub.
    common = _best(lower, dictionary) if starts_sentence or word == lower else None
    if entry := _best(word, dictionary):
        return entry.target if common or _is_sure(entry) else None
    if common is None:
        return None
    return common.target.upper() if word.isupper() else capitalize(common.target)


def _best(word: str, dictionary: Dictionary) -> Entry | None:
    entries = (e for e in dictionary.entries(word) if not is_reserved(e.target))
    return next((e for e in entries if e.links is None or not _NO_WORD.search(e.target)), None)


def _is_sure(entry: Entry) -> bool:
    return entry.links is None or (
        entry.links >= _NAME_LINKS and entry.probability >= _NAME_PROBABILITY
    )
