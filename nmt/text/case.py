"""Changes of case that follow the language, where Python's own do not."""

import unicodedata

_DOTTED_I = ("tr", "az", "crh", "gag")  # İ goes with i, and I with ı
_GREEK_CAPITALS = str.maketrans("ΆΈΉΊΌΎΏ", "ΑΕΗΙΟΥΩ")  # a word in capitals has no accent


def lower(text: str, language: str) -> str:
    if language in _DOTTED_I:
        text = text.replace("İ", "i").replace("I", "ı")
    return unicodedata.normalize("NFC", text.lower())


def upper(text: str, language: str) -> str:
    if language in _DOTTED_I:
        text = text.replace("i", "İ")
    text = text.replace("ß", "ẞ")  # SS would make Maße and Masse one word
    return text.upper().translate(_GREEK_CAPITALS) if language == "el" else text.upper()


def capitalize(text: str, language: str = "") -> str:
    """Only the first character changes."""
    first = "İ" if text[:1] == "i" and language in _DOTTED_I else text[:1].title()
    return first + text[1:]
