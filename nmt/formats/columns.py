"""Which columns of a table or record hold the source and the target."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from nmt.errors import UserError
from nmt.formats.reading import Column, Columns, Reading
from nmt.text.languages import Language, closest_variant, is_language, named_language, parse_tag
from nmt.text.lines import normalize

Positions = tuple[list[int], list[int]]  # of the columns that are joined into each side

_ROLES = dict.fromkeys(("source", "src", "original"), "source")
_ROLES |= dict.fromkeys(("target", "tgt", "trg", "translation"), "target")
_FILLER = ("text", "sentences", "sentence", "string", "segment", "term", "word", "phrase")
_HEADING_WORD = re.compile(rf"(?<![^\W_])(?:{'|'.join((*_ROLES, *_FILLER))})(?![^\W_])")


class _Label(NamedTuple):
    """What a cell says if it heads a column. `Text` has neither a role nor a language."""

    role: str | None
    language: Language | None
    may_be_word: bool  # a bare code, such as `it`


def is_header(
    cells: Sequence[str], langs: Sequence[str], columns: Columns | None = None, terms: bool = False
) -> bool:
    """Whether a row names columns: the ones asked for, languages, or source and target.

    In a list of `terms`, codes such as `it` and `es` are likelier to be words.
    """
    asked = [c for side in columns or () for c in side if isinstance(c, str)]
    if asked:
        return all(_by_name(column, cells) is not None for column in asked)
    if terms and any(re.fullmatch(r"[\d.,]+", cell) for cell in cells):
        return False
    labels = list(_labels(cells, langs).values())
    roles = {label.role for label in labels}
    if len(roles) > 1 and "target" in roles:
        return True
    codes = [label.language.code for label in labels if label.language]
    if len(set(codes)) < 2:  # `French, français` is a pair
        return bool(codes) and any(x.role and not x.language for x in labels)
    wanted = [parse_tag(lang).code for lang in langs]
    if not wanted or set(wanted) <= set(codes) or not all(x.may_be_word for x in labels):
        return True
    if terms:
        return codes[0] == wanted[0]
    return bool({*wanted} & {*codes}) or (not columns and all(map(is_language, wanted)))


def choose_columns(names: Sequence[str], reading: Reading, where: str) -> Positions:
    """Both sides: those in `reading.columns`, or else those that the header `names` points to."""
    if reading.columns:
        source, target = ([_position(c, names, where) for c in side] for side in reading.columns)
        return source, target
    if positions := named_columns(names, reading.langs, where):
        return [positions[0]], [positions[1]]
    raise UserError(
        f"{where}: cannot tell which columns hold {' and '.join(reading.langs)} among "
        f"{listed(names)}. Change --langs, or choose them by name or number, as in "
        "--set 'data.columns=[1, 2]'."
    )


def named_columns(names: Sequence[str], langs: Sequence[str], where: str) -> list[int] | None:
    """The source and the target column of a header, by their languages or else by their roles."""
    labels = _labels(names, langs)
    languages = {i: label.language for i, label in labels.items() if label.language}
    sides: list[list[int]] = [[], []]
    for side, wanted in zip(sides, langs, strict=False):
        best = closest_variant(wanted, languages.values(), where)
        side += (i for i, language in languages.items() if language == best)
    # Beside named languages, `source` may be where a sentence was found.
    if not any(sides) or len(labels) == 2:
        free = {i: label.role for i, label in labels.items() if not (langs and label.language)}
        for side, role in zip(sides, ("source", "target"), strict=True):
            side += [] if side else [i for i in free if free[i] == role]
        unnamed = (i for i in free if not free[i])
        for side in sides if any(sides) or not langs else ():
            side += [] if side else islice(unnamed, 1)
    return [side[0] for side in sides] if all(len(side) == 1 for side in sides) else None


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:30]) for name in names[:12])


def _labels(cells: Sequence[str], langs: Sequence[str]) -> dict[int, _Label]:
    if len(cells) == 2:  # among more columns, `Source language` would hold codes
        cells = [re.sub(r"(?i)\blanguage\b", "text", cell) for cell in cells]
    labels = {i: label for i, cell in enumerate(cells) if (label := _label(cell, langs))}
    keys = [i for i in labels if cells[i].strip().lower() == "id"]  # seldom Indonesian
    indonesian = [i for i, label in labels.items() if label.language == Language("id")]
    if len(labels) > 2 and ("id" not in langs or len(indonesian) > 1):
        return {i: label for i, label in labels.items() if i not in keys[:1]}
    return labels


def _label(cell: str, langs: Sequence[str]) -> _Label | None:
    """Read a name such as `EN`, `text_en`, `English (UK)` or `Source term`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", normalize(cell)).casefold()
    if name in langs:  # which may be any two words, such as `word` and `phonemes`
        return _Label(None, parse_tag(name), len(name) <= 3)
    words = _HEADING_WORD.findall(name)
    rest = _HEADING_WORD.sub("", name)
    if words:
        rest = re.sub(r"^[\W_]+|[\W_]+$", "", rest)
        rest += ")" * (rest.count("(") - rest.count(")"))
    language = named_language(rest, langs)
    if not language and (rest or not words):
        return None
    role = next((_ROLES[word] for word in words if word in _ROLES), None)
    return _Label(role, language, len(name) <= 3)


def _position(column: Column, names: Sequence[str], where: str) -> int:
    position = column - 1 if isinstance(column, int) else _by_name(column, names)
    if position is None or position >= len(names):
        raise UserError(f"{where}: no column {column!r} among {listed(names)}. See data.columns.")
    return position


def _by_name(column: str, names: Sequence[str]) -> int | None:
    """A nested field such as `translation.en` also answers to its last part."""
    wanted = normalize(column).casefold()
    folded = [normalize(name).casefold() for name in names]
    for candidates in (folded, [name.rpartition(".")[2] for name in folded]):
        if wanted in candidates:
            return candidates.index(wanted)
    return None


def field_text(value: Any) -> str:
    """A field as text: null is empty, and a list, of tokens or of columns, is joined."""
    if isinstance(value, list | tuple):
        return " ".join(map(field_text, value))
    return "" if value is None else str(value).replace("\0", " ")
