"""WMT's XML, which since 2021 holds a test set's source, references and system outputs."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from nmt.formats.markup import elements, segment_texts
from nmt.formats.reading import Declared, Pair, Reading, in_languages


def read(path: Path, reading: Reading) -> Iterator[Pair]:
    """Each source segment with its first reference."""
    return in_languages(_units(path, reading.encoding), path, reading)


def _units(path: Path, encoding: str) -> Iterator[tuple[Declared, Pair]]:
    for document in elements(path, encoding, "doc"):
        references = {}
        for reference in reversed(document.findall("ref")):
            for segment in reference.iter("seg"):
                if segment.text:
                    references[reference.get("lang"), segment.get("id")] = segment
        languages = dict.fromkeys(language for language, _ in references)
        for source in document.iterfind("src"):
            for segment, language in product(source.iter("seg"), languages):
                if (target := references.get((language, segment.get("id")))) is not None:
                    yield (source.get("lang"), language), segment_texts(segment, target, path)
