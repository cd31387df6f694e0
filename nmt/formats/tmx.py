"""Translation memories in TMX, whose units may each hold any number of languages."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

from nmt.formats.markup import XML_LANG, Element, elements, read_xml_text, segment_texts
from nmt.formats.reading import Pair, Reading, declared_language, other_languages
from nmt.text.languages import choose_variants

_TAG = re.compile(r"""tuv\s[^<>]*?lang\s*=\s*["']([^"'<>]+)["']""")


def read(path: Path, reading: Reading) -> Iterator[Pair]:
    # Which variant serves depends on all that the file has, and a search is quicker than a parse.
    blocks = pairwise(chain([""], read_xml_text(path, reading.encoding)))
    tags = {tag for before, text in blocks for tag in _TAG.findall(before[-1000:] + text)}
    languages = {tag: language for tag in tags if (language := declared_language(tag, reading))}
    sides = [choose_variants(lang, languages.values(), path) for lang in reading.langs]
    if tags and not all(sides):
        raise other_languages(path, tags, reading)
    source_tags, target_tags = (
        [tag for variant in side for tag in sorted(tags) if languages[tag] == variant]
        for side in sides
    )
    for unit in elements(path, reading.encoding, "tu"):
        segments: dict[str, Element] = {}
        for segment in unit.iter("{*}seg"):
            variant = segment.getparent()
            segments.setdefault(variant.get(XML_LANG) or variant.get("lang"), segment)
        sources = [segments[tag] for tag in source_tags if tag in segments]
        targets = [segments[tag] for tag in target_tags if tag in segments]
        if sources and targets:
            yield segment_texts(sources[0], targets[0], path)
