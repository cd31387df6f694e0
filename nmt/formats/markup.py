"""What the XML formats share: a parser that stays inside the file, and inline codes as text."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from nmt.errors import UserError
from nmt.formats.reading import Pair
from nmt.text.languages import UNSPACED
from nmt.text.lines import declared_encoding, decode, read_bytes

Element = Any  # lxml's
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
MAX_UNIT_LENGTH = 20_000_000  # characters, all of which stay in memory as a tree
DECLARATION = rb"""\A\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)"""
_PAIRED_CODES = {"bpt", "ept", "it", "ut"}  # they hold the original's formatting, not text
_VARIABLE = re.compile(r"%\S+|\$\S+|\{+ ?[^\W\d][^{}]*\}+")
_FORMATTING = re.compile(r"\\|</|<br\b|<[^>]*[^/]>|\s+$", re.IGNORECASE)


class _Code(NamedTuple):
    """A `ph` or `x` element: a variable, an image, a line break, or half of a pair of tags."""

    key: str  # the same in source and target
    original: str


def read_xml_text(path: Path, encoding: str) -> Iterator[str]:
    declared = declared_encoding(path, DECLARATION)
    return decode(read_bytes(path), str(path), declared or encoding, declared=bool(declared))


def elements(path: Path, encoding: str, *names: str) -> Iterator[Element]:
    """Stream the elements with these names. No DTD or entity is loaded from outside the file."""
    from lxml import etree

    parser = etree.XMLPullParser(
        tag=[f"{{*}}{name}" for name in names],
        encoding="utf-8",
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    held = 0
    try:
        for text in chain(read_xml_text(path, encoding), [None]):
            parser.close() if text is None else parser.feed(text.encode())
            held += len(text or "")
            for _, element in parser.read_events():
                yield element
                held = 0
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
            if held > MAX_UNIT_LENGTH:
                raise UserError(f"{path}: no <{names[0]}> in {MAX_UNIT_LENGTH:,} characters.")
    except etree.XMLSyntaxError as error:
        raise UserError(f"{path} is not valid XML: {error.args[0]}.") from None


def segment_texts(source: Element, target: Element, path: Path) -> Pair:
    """Two segments without their formatting. A code that stands for a word becomes a placeholder.

    That is a variable such as `%s`, or a code that touches no word on at least one of the sides.
    """
    if not (len(source) or len(target)):
        return source.text or "", target.text or ""
    sides = [list(_parts(segment, path)) for segment in (source, target)]
    placeholders: dict[str, str] = {}
    for code in chain.from_iterable(map(_word_codes, sides)):
        readable = _VARIABLE.fullmatch(code.original) or re.fullmatch(r"\{\d+\}", code.original)
        numbered = f"{{{len(placeholders) + 1}}}"
        placeholders.setdefault(code.key, code.original if readable else numbered)
    return _joined(sides[0], placeholders), _joined(sides[1], placeholders)


def _parts(element: Element, path: Path) -> Iterator[str | _Code]:
    yield element.text or ""
    for position, child in enumerate(element):
        if not isinstance(child.tag, str):
            raise UserError(
                f"{path}, line {element.sourceline}: {child.text} is defined outside the file. "
                "Write the text itself."
            )
        name = child.tag.rpartition("}")[2]
        if name in ("ph", "x"):
            original = _original(child)
            yield _Code(child.get("id") or child.get("x") or original or str(position), original)
        elif name == "cp":  # a control character, which XML cannot hold
            yield " "
        elif name not in _PAIRED_CODES and child.get("mtype") != "x-sdl-deleted":
            yield from _parts(child, path)
        yield child.tail or ""


def _original(code: Element) -> str:
    """What a code was in the document, as far as the file says."""
    if {code.get("ctype"), code.get("type"), code.get("subType")} & {"lb", "xlf:lb"}:
        return "\n"
    stored = (data for unit in code.iterancestors("{*}unit") for data in unit.iter("{*}data"))
    texts = [code.text, *(data.text for data in stored if data.get("id") == code.get("dataRef"))]
    return next(filter(None, [*texts, *map(code.get, ("equiv-text", "equiv", "disp"))]), "")


def _word_codes(parts: list[str | _Code]) -> Iterator[_Code]:
    codes = (part for part in parts if isinstance(part, _Code))
    for chunk in "".join(part if isinstance(part, str) else "\0" for part in parts).split():
        alone = not re.search(r"\w", chunk)
        for code in islice(codes, chunk.count("\0")):
            if _VARIABLE.fullmatch(code.original) or (
                alone and not _FORMATTING.match(code.original)
            ):
                yield code


def _joined(parts: list[str | _Code], placeholders: dict[str, str]) -> str:
    """A code that is left out becomes a space only where two words would run together."""
    import regex

    text = "".join(p if isinstance(p, str) else placeholders.get(p.key, "\0") for p in parts)
    letter = rf"[\w--{UNSPACED}]"
    return regex.sub(rf"(?V1)(?<={letter}[.,;:!?]*)\0++(?={letter})", " ", text).replace("\0", "")
