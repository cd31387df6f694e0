"""Undo what earlier tools did to a line: HTML entities, stray byte-order marks and mojibake."""

import html
import re
from collections.abc import Iterable
from html.entities import html5

REPAIRS = ("byte_order_marks", "entities", "mojibake")
_SUSPECT = re.compile("[&\ufeff]|[Â-ô][\x80-\xbfŒœŠšŸŽžƒˆ˜–-›€™]|[ÂÃ] ")
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][\da-fA-F]{1,6};|[A-Za-z]\w{1,30};)")
_MARKUP = re.compile(r"</?[A-Za-z][^<>]*>|`")
_MOSES_ESCAPES = ("amp;", "apos;", "quot;", "lt;", "gt;", "#91;", "#93;", "#124;")


def is_escaped(lines: Iterable[str]) -> bool:
    """Whether the text is tokens as Moses writes them, whose entities are meant to be there."""
    text = "\n".join(lines)
    return len(re.findall(" &apos;|&apos; | &quot; ", text)) > len(re.findall("['\"]", text))


def repair(line: str, escaped: bool = False) -> tuple[str, list[str]]:
    """The line as it was written, and the kinds of repair that took."""
    if not (_SUSPECT.search(line) if not line.isascii() else "&" in line):
        return line, []

    def character(entity: re.Match[str]) -> str:
        name = entity[1]
        if (escaped and name in _MOSES_ESCAPES) or not (name[0] == "#" or name in html5):
            return entity[0]
        return re.sub(r"\s", " ", html.unescape(f"&{name}"))

    steps = [line, line.replace("\ufeff", "")]
    # Beside tags or in code, an entity is the right way to write its character.
    steps.append(steps[-1] if _MARKUP.search(line) else _ENTITY.sub(character, steps[-1]))
    steps.append(steps[-1] if steps[-1].isascii() else _decoded(steps[-1]))
    kinds = [kind for kind, a, b in zip(REPAIRS, steps, steps[1:], strict=False) if a != b]
    return " ".join(steps[-1].split()) if kinds else line, kinds


def _decoded(line: str) -> str:
    from ftfy import fix_encoding  # most corpora never need it

    return fix_encoding(line)
