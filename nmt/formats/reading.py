"""What every reader is given, and what those of files that declare their languages share."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from nmt.errors import UserError
from nmt.text.languages import Language, choose_variants, named_language, parse_tag

Pair = tuple[str, str]
Column = int | str
Columns = tuple[tuple[Column, ...], tuple[Column, ...]]  # those that are joined into each side
Declared = tuple[str | None, str | None]  # the source's and the target's language, as written

log = logging.getLogger(__name__)


class OtherLanguagesError(UserError):
    """A file that declares only languages which were not asked for."""


class Reading(NamedTuple):
    """What to take from a file."""

    langs: tuple[str, str]  # tags, with any script or region that was asked for
    columns: Columns | None = None
    encoding: str = "utf-8"


def in_languages(
    units: Iterable[tuple[Declared, Pair]], path: Path, reading: Reading
) -> Iterator[Pair]:
    """The translated pairs in the languages asked for, turned to their order.

    A side that declares no language stands for any.
    """
    units = [(tags, pair) for tags, pair in units if pair[1].strip()]
    parts = {tags: [declared_language(t, reading) for t in tags] for tags in dict(units)}
    codes = {parse_tag(lang).code for lang in reading.langs}
    related = [part for part in parts.values() if all(x.code in codes for x in part if x)]
    offered = {language for part in related for language in part if language}
    sides = [[None, *choose_variants(lang, offered, path)] for lang in reading.langs]
    steps = {
        tags: step
        for step in (-1, 1)
        for tags, (source, target) in parts.items()
        if source in sides[::step][0] and target in sides[::step][1]
    }
    if others := [" to ".join(filter(None, tags)) for tags in parts if tags not in steps]:
        if not steps:
            raise other_languages(path, others, reading)
        log.warning("%s: passed over what it holds in %s.", path, ", ".join(others))
    return (pair if steps[tags] == 1 else pair[::-1] for tags, pair in units if tags in steps)


def declared_language(tag: str | None, reading: Reading) -> Language | None:
    return (named_language(tag, reading.langs) or parse_tag(tag)) if tag else None


def other_languages(path: Path, found: Iterable[object], reading: Reading) -> UserError:
    holds, wanted = ", ".join(sorted(map(str, found))), " and ".join(reading.langs)
    return OtherLanguagesError(f"{path} holds {holds}, not {wanted}. Change --langs.")
