"""Which columns of a table or record hold the source and the target."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from nmt.errors import UserError
from nmt.text.lines import normalize
from pipeline.corpora.settings import Column

Pair = tuple[str, str]
Positions = tuple[list[int], list[int]]  # of the columns that are joined into each side

_ROLES = ({"source", "src"}, {"target", "tgt", "trg", "translation"})
_FILLER = {"text", "sentence", "sentences", "string", "segment"}


class Reading(NamedTuple):
    """What to take from a file."""

    langs: tuple[str, str]
    columns: tuple[tuple[Column, ...], tuple[Column, ...]] | None = None
    encoding: str = "utf-8"


def is_header(cells: Sequence[str], reading: Reading) -> bool:
    """Whether a row names columns: the ones asked for, languages, or source and target."""
    asked = [c for side in reading.columns or () for c in side if isinstance(c, str)]
    if asked:
        return all(_by_name(column, cells) is not None for column in asked)
    languages = {_language(cell, reading.langs) for cell in cells} - {None}
    return bool(len(languages) > 1 and languages & set(reading.langs)) or bool(_by_role(cells))


def choose_columns(names: Sequence[str], reading: Reading, where: str, named: bool) -> Positions:
    """Find both sides among `names`, which is a header if `named`, or else a row of text."""
    if reading.columns:
        source, target = ([_position(c, names, where) for c in side] for side in reading.columns)
        return source, target
    if not named and len(names) == 2:
        return [0], [1]
    if named:
        languages = [_language(name, reading.langs) for name in names]
        source, target = ([i for i, x in enumerate(languages) if x == y] for y in reading.langs)
        if len(source) == len(target) == 1:
            return source, target
        if not (source or target) and (positions := _by_role(names)):
            return positions
    raise UserError(
        f"{where}: cannot tell which columns hold {' and '.join(reading.langs)} among "
        f"{_listed(names)}. Choose them by name or number, as in --set 'data.columns=[1, 2]'."
    )


def _position(column: Column, names: Sequence[str], where: str) -> int:
    position = column - 1 if isinstance(column, int) else _by_name(column, names)
    if position is None or position >= len(names):
        raise UserError(f"{where}: no column {column!r} among {_listed(names)}. See data.columns.")
    return position


def _by_name(column: str, names: Sequence[str]) -> int | None:
    """A nested field such as `translation.en` also answers to its last part."""
    wanted = normalize(column).casefold()
    folded = [normalize(name).casefold() for name in names]
    for candidates in (folded, [name.rpartition(".")[2] for name in folded]):
        if wanted in candidates:
            return candidates.index(wanted)
    return None


def _by_role(names: Sequence[str]) -> Positions | None:
    words = [" ".join(_words(name)) for name in names]
    source, target = ([i for i, word in enumerate(words) if word in role] for role in _ROLES)
    return (source, target) if len(source) == len(target) == 1 else None


def _language(name: str, langs: tuple[str, str]) -> str | None:
    """The language in a column name such as `EN`, `en-US`, `text_en` or `English (UK)`."""
    words = [word for word in _words(name) if not any(word in role for role in _ROLES)]
    if not words or len(words) > 2 or not re.fullmatch(r"[a-z]{2}|han[st]|", "".join(words[1:])):
        return None
    return words[0] if words[0] in langs else _language_names(langs).get(words[0])


def _words(name: str) -> list[str]:
    return [w for w in re.findall(r"[^\W_]+", normalize(name).casefold()) if w not in _FILLER]


@cache
def _language_names(langs: tuple[str, str]) -> dict[str, str]:
    """Two-letter codes by themselves, and by their names in English and in `langs`."""
    from babel import localedata

    names: dict[str, str] = {}
    for locale in filter(localedata.exists, ("en", *langs)):
        for code, name in localedata.load(locale)["languages"].items():
            if len(code) == 2:
                names |= {code: code, name.casefold(): code}
    return names


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:30]) for name in names[:12])
