"""Pairs from two files, one for each language: lines of text, WMT's SGML or IWSLT's XML."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from nmt.errors import UserError
from nmt.formats.markup import read_xml_text
from nmt.formats.reading import Pair, Reading
from nmt.text.compression import plain_name
from nmt.text.languages import is_language, named_language, parse_tag
from nmt.text.lines import read_lines, read_parallel, unequal_lengths

_MARKED_UP = (".sgm", ".sgml", ".xml")
_START = re.compile(r"<(doc|seg)\b([^<>]*)>", re.IGNORECASE)
_END = re.compile(r"</seg\s*>", re.IGNORECASE)
_DECLARED = re.compile(r'<srcset\b[^<>]*srclang="([^"]+)|<(?:ref|tst)set\b[^<>]*trglang="([^"]+)')
_TALK_DETAILS = re.compile(r"\s*(?:<(\w+)\b.*</\1>|</?(?:doc|reviewer|translator)\b[^<>]*>)\s*")


def read(source: Path, target: Path, reading: Reading) -> Iterator[Pair]:
    if not any(plain_name(path).endswith(_MARKED_UP) for path in (source, target)):
        pairs = cast(Iterator[Pair], read_parallel(source, target, encoding=reading.encoding))
        if source.name.startswith("train.tags."):  # IWSLT's training text
            return (pair for pair in pairs if not all(map(_TALK_DETAILS.fullmatch, pair)))
        return pairs
    sources, targets = (
        _segments(path, lang, reading.encoding)
        for path, lang in zip((source, target), reading.langs, strict=True)
    )
    if len(sources) != len(targets):
        raise unequal_lengths([(str(source), len(sources)), (str(target), len(targets))])
    places = {document: place for place, (document, _) in enumerate(sources)}
    if places.keys() == dict(targets).keys() and sources == _by_document(sources, places):
        targets = _by_document(targets, places)  # the two files may order their documents unlike
    return ((s, t) for (_, s), (_, t) in zip(sources, targets, strict=True))


def _by_document(segments: list[Pair], places: dict[str, int]) -> list[Pair]:
    return sorted(segments, key=lambda segment: places[segment[0]])


def _segments(path: Path, lang: str, encoding: str) -> list[Pair]:
    """Each segment's document and text.

    These files leave `S&P` unescaped, which a parser would refuse or rewrite. As in sacreBLEU, a
    segment is whatever stands between its two tags.
    """
    if not plain_name(path).endswith(_MARKED_UP):
        return [("", line) for line in read_lines(path, encoding)]
    text = "".join(read_xml_text(path, encoding))
    declared = (found := _DECLARED.search(text)) and named_language(found[1] or found[2], [lang])
    if declared and is_language(lang) and declared.code != parse_tag(lang).code:
        raise UserError(f"{path} declares that it holds {declared}, not {lang}. Change --langs.")
    segments: list[Pair] = []
    document, (_, *parts) = "", _START.split(text)
    for tag, attributes, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if tag.lower() == "doc":
            document = "".join(re.findall(r'docid="([^"]*)', attributes))
        elif end := _END.search(rest):
            segments.append((document, rest[: end.start()]))
        elif attributes.endswith("/"):
            segments.append((document, ""))
        else:
            number = len(segments) + 1
            raise UserError(f"{path}: segment {number} has no </seg>. Is the file cut short?")
    if plain_name(path).endswith(".xml"):
        return [(d, re.sub(r"&#?\w+;", lambda m: html.unescape(m[0]), s)) for d, s in segments]
    return segments
