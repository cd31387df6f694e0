"""What the formats share: a unit of text with its inline codes, and edits to the file's own text.

No document is written out again by its parser. Translations are spliced into the text that was
read, so everything else stays as it was, to the last space.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from nmt.errors import UserError
from nmt.text.languages import named_language, parse_tag

Langs = tuple[str, str]


class Source(NamedTuple):
    """A file as it was read."""

    text: str
    path: Path
    encoding: str


class Code(NamedTuple):
    """Markup among a unit's words, which must come out as it went in."""

    text: str
    # A `mark`, such as an image, is no part of a sentence that it starts or ends.
    kind: Literal["word", "mark", "break", "open", "close"] = "word"


Part = str | Code


class Unit(NamedTuple):
    start: int  # in the file's text
    end: int
    parts: Sequence[Part]  # opening and closing codes are well nested
    render: Callable[[Sequence[Part]], str | None]  # in the format's syntax, if that can be done


class Filled(NamedTuple):
    text: str  # rendered
    approved: bool  # whether all of it came from the memory


class Edit(NamedTuple):
    start: int
    end: int
    text: str


# Translates the units of a file's text. A unit that cannot be filled gets None.
Translate = Callable[[str, Sequence[Unit]], list[Filled | None]]


class Unreadable(UserError):
    """What is wrong with a document, to follow its name."""


def edited(text: str, edits: Iterable[Edit]) -> str:
    parts, done = list[str](), 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += text[done:start], new
        done = end
    return "".join(parts) + text[done:]


def replaced(text: str, units: Sequence[Unit], translate: Translate) -> str:
    """A document in one language, with each unit's translation in its place."""
    filled = zip(units, translate(text, units), strict=True)
    return edited(text, (Edit(unit.start, unit.end, new.text) for unit, new in filled if new))


def joined(parts: Iterable[Part], escape: Callable[[str], str] = str) -> str:
    return "".join(escape(part) if isinstance(part, str) else part.text for part in parts)


def merged(parts: Iterable[Part]) -> list[Part]:
    """With one string, or none, between any two codes."""
    result: list[Part] = []
    for is_text, run in groupby(filter(None, parts), key=lambda part: isinstance(part, str)):
        found = list(run)
        result += [joined(found)] if is_text else found
    return result


def has_words(parts: Iterable[Part]) -> bool:
    return any(isinstance(part, str) and any(map(str.isalpha, part)) for part in parts)


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\r" if "\r" in text and "\n" not in text else "\n"


def check_languages(source: str | None, target: str | None, langs: Langs) -> None:
    """Refuse a file that declares other languages than the model's."""
    for role, tag, lang in zip(("source", "target"), (source, target), langs, strict=True):
        if tag and (named_language(tag, langs) or parse_tag(tag)).code != parse_tag(lang).code:
            raise Unreadable(
                f"has the {role} language {tag}, but the model translates {langs[0]} to "
                f"{langs[1]}. Use another model, or correct the file."
            )
