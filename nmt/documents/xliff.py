"""XLIFF 1.2 and 2. Segments that have no translation get one, in a state that asks for review."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple
from xml.parsers import expat

from nmt.documents.tree import Builder, Element, Text
from nmt.documents.units import (
    Code,
    Edit,
    Filled,
    Langs,
    Part,
    Source,
    Translate,
    Unit,
    Unreadable,
    check_languages,
    edited,
    joined,
    merged,
)
from nmt.formats.markup import DECLARATION

__all__ = ["DECLARATION", "fill"]

_TAG = re.compile(r"""<(?>"[^"]*"|'[^']*'|[^>"']++)*+>""")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_UNTRANSLATED = ("new", "needs-translation", "initial")
_SETTLED = ("final", "signed-off", "reviewed")
_CLOSERS = {"bpt": "ept", "bx": "ex", "sc": "ec", "sm": "em"}  # codes that come in two halves
_TARGET_LANGUAGE = {"file": "target-language", "xliff": "trgLang"}


class _Job(NamedTuple):
    """A 1.2 `trans-unit` or a version 2 `segment`, and those of its segments that are to do."""

    holder: Element
    source: Element
    target: Element | None  # None if it is missing, or to be made again from the source
    segments: list[tuple[Element, Element]]  # what to translate, and whose content that becomes


def fill(file: Source, langs: Langs, translate: Translate) -> str:
    text = file.text
    roots = _parse(text).elements("xliff")
    if not roots:
        raise Unreadable("is not XLIFF: its root element is not <xliff>.")
    (root,) = roots
    edits = []
    for element in [root] if "srcLang" in root.attributes else root.elements("file"):
        given, name = element.attributes, _TARGET_LANGUAGE[element.name]
        check_languages(
            given.get("srcLang") or given.get("source-language"), given.get(name), langs
        )
        edits += [] if given.get(name) else [element.setting(text, name, langs[1])]
    jobs = [job for holder in _holders(root) if (job := _job(text, holder, langs))]
    units = [
        Unit(source.inside, source.outside, _parts(text, source), _rendered)
        for job in jobs
        for source, _ in job.segments
    ]
    results = iter(translate(text, units))
    for job in jobs:
        filled = [(place, next(results)) for _, place in job.segments]
        if any(new for _, new in filled):
            edits += _edits(text, job, filled)
    return edited(text, edits)


def _holders(parent: Element) -> Iterator[Element]:
    """Those that may be translated. A unit may allow what its group forbids."""

    def walk(element: Element, allowed: bool) -> Iterator[Element]:
        allowed = element.attributes.get("translate", "yes" if allowed else "no") != "no"
        if element.name in ("trans-unit", "segment"):
            yield from [element] * allowed
        else:
            for child in element.elements():
                yield from walk(child, allowed)

    return walk(parent, True)


def _job(text: str, holder: Element, langs: Langs) -> _Job | None:
    if not (sources := holder.elements("seg-source") or holder.elements("source")):
        return None
    source, target = sources[0], next(iter(holder.elements("target")), None)
    given = holder.attributes | (target.attributes if target else {})
    check_languages(None, target.attributes.get("xml:lang") if target else None, langs)
    if given.get("state") in _SETTLED or "yes" in (given.get("approved"), given.get("locked")):
        return None
    sentences = _sentences(source)
    states = (element.attributes for element in holder.descendants())  # Trados Studio's
    locked = {state.get("id") for state in states if state.get("locked") == "true"}
    copied = target and _parts(text, target) == _parts(text, source)
    if not target or _is_empty(target) or (copied and given.get("state") in _UNTRANSLATED):
        target, segments = None, [(each, each) for each in sentences.values() or [source]]
    else:
        places = {mid: place for mid, place in _sentences(target).items() if mid not in locked}
        segments = [
            (sentences[mid], place)
            for mid, place in places.items()
            if mid in sentences and _is_empty(place)
        ]
    return _Job(holder, source, target, [pair for pair in segments if not _is_empty(pair[0])])


def _edits(text: str, job: _Job, filled: Sequence[tuple[Element, Filled | None]]) -> list[Edit]:
    holder, source, target, _ = job
    origin = "tm" if all(new and new.approved for _, new in filled) else "mt"
    marks = {"state": "needs-review-translation", "state-qualifier": f"{origin}-suggestion"}
    edits = []
    if holder.name == "segment":
        states = {"state": "translated", "subState": f"nmt:{origin}-suggestion"}
        edits, marks = [holder.setting(text, *pair) for pair in states.items()], {}
    if target:
        edits += (_holding(text, place, new.text) for place, new in filled if new)
        return [*edits, *(target.setting(text, *pair) for pair in marks.items())]
    # A new target is the source with its segments translated, so what is between them stays.
    inner = (_holding(text, place, new.text if new else "") for place, new in filled)
    shifted = (Edit(a - source.inside, b - source.inside, new) for a, b, new in inner)
    content = edited(text[source.inside : source.outside], shifted)
    for old in holder.elements("target"):
        marked = (old.setting(text, *pair) for pair in marks.items())
        return [*edits, *marked, _holding(text, old, content)]
    name = _qualified(text, source).removesuffix(source.name) + "target"
    marks |= {key: value for key, value in source.attributes.items() if key == "xml:space"}
    attributes = "".join(f' {key}="{escape(value)}"' for key, value in marks.items())
    before = text[holder.inside : source.start]
    indent = before[len(before.rstrip()) :]
    return [*edits, Edit(source.end, source.end, f"{indent}<{name}{attributes}>{content}</{name}>")]


def _holding(text: str, element: Element, content: str) -> Edit:
    if element.inside == element.end:  # <target/>
        return Edit(element.end - 2, element.end, f">{content}</{_qualified(text, element)}>")
    return Edit(element.inside, element.outside, content)


def _qualified(text: str, element: Element) -> str:
    return text[element.start + 1 : element.inside - 1].split()[0].rstrip("/")


def _sentences(element: Element) -> dict[str, Element]:
    marks = (mark for mark in element.descendants() if mark.attributes.get("mtype") == "seg")
    return {mark.attributes.get("mid", str(number)): mark for number, mark in enumerate(marks)}


def _is_empty(element: Element) -> bool:
    return all(isinstance(child, Text) and not child.text.strip() for child in element.children)


def _parts(text: str, parent: Element) -> list[Part]:
    parts: list[Part] = []
    waiting: list[tuple[int, tuple[str, str]]] = []  # first halves, and the second that each wants
    for node in parent.children:
        if isinstance(node, Text):
            parts.append(node.text)
            continue
        given, whole = node.attributes, node.whole(text)
        key = given.get("startRef") or given.get("rid") or given.get("id", "")
        kept = given.get("translate") == "no" or given.get("mtype") == "protected"
        if node.name in ("g", "pc", "mrk") and node.children and not kept:
            parts += node.around(text, _parts(text, node))
        elif waiting and waiting[-1][1] == (node.name, key):
            at, _ = waiting.pop()
            parts[at] = Code(joined([parts[at]]), "open")
            parts.append(Code(whole, "close"))
        elif node.name in (*_CLOSERS, *_CLOSERS.values(), "it"):
            # Nothing moves past a break, so halves that overlap others keep their order.
            waiting += [(len(parts), (_CLOSERS[node.name], key))] if node.name in _CLOSERS else []
            parts.append(Code(whole, "break"))
        else:
            ends_line = {"lb", "xlf:lb"} & {given.get("ctype"), given.get("subType")}
            parts.append(Code(whole, "break" if ends_line else "word"))
    return merged(parts)


def _rendered(parts: Sequence[Part]) -> str:
    return joined(parts, lambda text: escape(_NOT_XML.sub(" ", text), quote=False))


def _parse(text: str) -> Element:
    """Expat reads nothing from outside the file, and tells where each tag is."""
    parser, tree, content = expat.ParserCreate("utf-8"), Builder(), text.encode()
    counted = [0, 0]  # bytes, and as many characters

    def place() -> int:
        at = parser.CurrentByteIndex
        counted[:] = at, counted[1] + len(content[counted[0] : at].decode())
        return counted[1]

    def tag_end(start: int) -> int:
        return next(_TAG.finditer(text, start)).end()

    def open_element(name: str, attributes: dict[str, str]) -> None:
        tree.open(Element(name.rpartition(":")[2], attributes, place(), tag_end(place())))

    def close_element(_: str) -> None:
        inside = tree.stack[-1].inside
        tree.close(*(inside, inside) if text[inside - 2] == "/" else (place(), tag_end(place())))

    def refuse_entity(name: str, *_: object) -> None:
        raise Unreadable(f"uses an entity of its own, &{name};. Write the text itself.")

    parser.StartElementHandler, parser.EndElementHandler = open_element, close_element
    parser.CharacterDataHandler = lambda data: tree.add(Text(0, 0, data))
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise Unreadable(f"is not valid XML: {error}.") from None
    return tree.root
