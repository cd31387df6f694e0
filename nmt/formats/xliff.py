"""XLIFF 1.2 and 2, and the kinds of them that translators' tools write."""

from collections.abc import Iterator
from pathlib import Path

from nmt.formats.markup import XML_LANG, Element, elements, segment_texts
from nmt.formats.reading import Declared, Pair, Reading, in_languages

_UNFINISHED = {"new", "needs-translation", "needs-l10n", "initial"}
_UNFINISHED |= {"Draft", "RejectedTranslation", "RejectedSignOff"}  # Trados Studio's
_FINISHED = {"translated", "signed-off", "final"}
_UNCHECKED = ("fuzzy-match", "leveraged-mt", "mt-suggestion", "tm-suggestion", "rejected-")


def read(path: Path, reading: Reading) -> Iterator[Pair]:
    return in_languages(_units(path, reading.encoding), path, reading)


def _units(path: Path, encoding: str) -> Iterator[tuple[Declared, Pair]]:
    for unit in elements(path, encoding, "trans-unit", "unit"):
        inherited: dict[str, str] = {}
        for element in reversed([unit, *unit.iterancestors()]):
            inherited.update(element.attrib)
        if inherited.get("translate") == "no":
            continue
        source_tag = inherited.get("source-language") or inherited.get("srcLang")
        target_tag = inherited.get("target-language") or inherited.get("trgLang")
        for holder in unit.findall("{*}segment") or [unit]:
            source, target = holder.find("{*}source"), holder.find("{*}target")
            if source is not None and target is not None and _is_translated(holder, target):
                tags = source.get(XML_LANG, source_tag), target.get(XML_LANG, target_tag)
                for segments in _segments(holder, source, target):
                    yield tags, segment_texts(*segments, path)


def _is_translated(holder: Element, target: Element) -> bool:
    state = target.get("state") or holder.get("state")
    if target.get("equiv-trans") == "no":
        return False
    if state == "translated" and holder.get("subState", "").endswith("-suggestion"):
        return False
    if holder.get("approved") == "yes" or state in _FINISHED:
        return True
    return state not in _UNFINISHED and not target.get("state-qualifier", "").startswith(_UNCHECKED)


def _segments(unit: Element, source: Element, target: Element) -> list[tuple[Element, Element]]:
    """Version 1.2 marks the sentences of a paragraph, of which only some may be translated."""
    if not (targets := _marked(target)):
        return [(source, target)]
    segmented = unit.find("{*}seg-source")
    if not (sources := _marked(source if segmented is None else segmented)):
        whole = all("".join(mark.itertext()).strip() for mark in targets.values())
        return [(source, target)] if whole else []
    for status in unit.iterfind("{*}seg-defs/{*}seg"):
        if status.get("conf") in _UNFINISHED:
            targets.pop(status.get("id", "").replace(" ", "_x0020_"), None)
    return [(mark, targets[mid]) for mid, mark in sources.items() if mid in targets]


def _marked(element: Element) -> dict[str, Element]:
    marks = [mark for mark in element.iter("{*}mrk") if mark.get("mtype") == "seg"]
    return {mark.get("mid", str(number)): mark for number, mark in enumerate(marks)}
