"""Pairs from translators' files: TMX, XLIFF and gettext PO. Untranslated entries are left out."""

import gettext
import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from nmt.formats.reading import Pair, Reading
from nmt.text.languages import language_code
from nmt.text.lines import read_bytes, read_lines

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# Inline elements that hold the original file's formatting codes, and the text to put for each.
_CODES = {"bpt": "", "ept": "", "it": "", "ut": "", "ph": " ", "x": " "}
_UNTRANSLATED = {"new", "needs-translation"}


def read_tmx(path: Path, reading: Reading) -> Iterator[Pair]:
    source, target = reading.langs
    seen: set[str] = set()
    for unit in _elements(path, reading, "{*}tu"):
        texts: dict[str, str] = {}
        for variant in unit.iterfind("{*}tuv"):
            tag, segment = variant.get(_XML_LANG) or variant.get("lang"), variant.find("{*}seg")
            if tag and segment is not None:
                texts.setdefault(language_code(tag.strip()), _plain_text(segment, path))
        seen.update(texts)
        if source in texts and target in texts:
            yield texts[source], texts[target]
    if seen and not seen >= {source, target}:
        raise _other_languages(path, sorted(seen), reading)


def read_xliff(path: Path, reading: Reading) -> Iterator[Pair]:
    """Read the `trans-unit`s of version 1, or the `segment`s of version 2."""
    for unit in _elements(path, reading, "{*}trans-unit", "{*}segment"):
        source, target = unit.find("{*}source"), unit.find("{*}target")
        if source is None or target is None or target.get("state") in _UNTRANSLATED:
            continue
        declared: dict[str, str] = {}
        for ancestor in unit.iterancestors("{*}file", "{*}xliff"):
            declared.update(ancestor.attrib)
        source_tag = declared.get("source-language") or declared.get("srcLang")
        target_tag = declared.get("target-language") or declared.get("trgLang")
        pair = _plain_text(source, path), _plain_text(target, path)
        if pair[1].strip():
            yield _oriented(pair, (source_tag, target_tag), path, reading)


def read_po(path: Path, reading: Reading) -> Iterator[Pair]:
    """Fuzzy and obsolete entries are left out. A plural entry gives a pair for one and for two."""
    from babel.messages import pofile

    try:
        with redirect_stdout(StringIO()):  # Babel prints its warnings
            lines = _po_lines(path, reading.encoding)
            catalog = pofile.read_po(lines, ignore_obsolete=True, abort_invalid=True)
        plural_form = gettext.c2py(catalog.plural_expr)
    except (pofile.PoFileError, ValueError, LookupError) as error:
        raise UserError(f"{path} is not a valid PO file: {error}") from None
    for message in catalog:
        if not message.id or message.fuzzy or not message.string:
            continue
        if isinstance(message.id, str):
            pairs = [(message.id, str(message.string))]
        else:
            forms = dict(enumerate(message.string))
            pairs = [(message.id[n - 1], forms.get(plural_form(n), "")) for n in (1, 2)]
        for pair in pairs:
            if pair[1]:
                yield _oriented(pair, (None, catalog.locale_identifier), path, reading)


def _po_lines(path: Path, encoding: str) -> Iterator[str]:
    """Babel would take the last letter of an unclosed string for its quotation mark."""
    for number, line in enumerate(map(str.strip, read_lines(path, encoding)), 1):
        if line and not line.startswith("#") and not line.endswith('"'):
            raise UserError(f"{path}, line {number}: a PO string must end with a quotation mark.")
        yield line


def _oriented(pair: Pair, tags: tuple[str | None, ...], path: Path, reading: Reading) -> Pair:
    """Put a pair in the order that was asked for. A side without a tag matches any language."""
    codes = [tag and language_code(re.split(r"[@.]", tag)[0]) for tag in tags]
    for step in (1, -1):
        if all(not c or c == lang for c, lang in zip(codes, reading.langs[::step], strict=True)):
            return pair[::step]  # type: ignore[return-value]
    raise _other_languages(path, list(filter(None, codes)), reading)


def _other_languages(path: Path, found: list[str], reading: Reading) -> UserError:
    wanted = " and ".join(reading.langs)
    return UserError(f"{path} holds {', '.join(found)}, not {wanted}. Change --langs.")


def _elements(path: Path, reading: Reading, *tags: str) -> Iterator[Any]:
    """Stream the elements with these tags. No DTD or entity is loaded from outside the file."""
    from lxml import etree

    try:
        parser = etree.XMLPullParser(
            tag=tags,
            encoding=None if reading.encoding == "utf-8" else reading.encoding,  # None: as declared
            resolve_entities="internal",
            load_dtd=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
        )
        for block in chain(read_bytes(path), [None]):
            parser.feed(block) if block else parser.close()
            for _, element in parser.read_events():
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
    except (etree.XMLSyntaxError, LookupError) as error:
        remedy = " Name its encoding with --encoding." if "encoding" in str(error).lower() else ""
        raise UserError(f"{path} is not valid XML: {error.args[0]}.{remedy}") from None


def _plain_text(element: Any, path: Path) -> str:
    parts = [element.text or ""]
    for child in element:
        if not isinstance(child.tag, str):
            raise UserError(
                f"{path}, line {element.sourceline}: {child.text} is defined outside the file. "
                "Write the text itself."
            )
        name = child.tag.rpartition("}")[2]
        parts += [_CODES[name] if name in _CODES else _plain_text(child, path), child.tail or ""]
    return "".join(parts)
