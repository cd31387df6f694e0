"""HTML pages and fragments. Each run of text and inline elements is a unit."""

import re
from collections.abc import Iterator, Sequence
from html import escape, unescape
from html.parser import HTMLParser
from itertools import groupby

from nmt.documents.tree import Builder, Element, Text, leaf
from nmt.documents.units import (
    Code,
    Langs,
    Part,
    Source,
    Translate,
    Unit,
    Unreadable,
    check_languages,
    edited,
    has_words,
    joined,
    replaced,
)

DECLARATION = rb"""(?i)<meta\s[^>]*charset\s*=\s*["']?([\w.:-]+)"""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COMMENT = "!"
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_CODE = _names("code kbd samp tt var math")
_UNREAD = _CODE | _names("script style pre textarea svg xmp iframe")
_CONTROLS = _names("a button label")
_INLINE = _CODE | _CONTROLS | {_COMMENT}
_INLINE |= _names(
    "abbr acronym b bdi bdo big br cite data del dfn em font i img input ins mark nobr output "
    "picture q s small source span strike strong sub sup svg time u wbr"
)
# The open elements that a start tag ends, where their end tags may be left out.
_ENDS = {
    name: _names(ended) | {"p"}
    for names, ended in {
        "li": "li",
        "dd dt": "dd dt",
        "td th": "td th",
        "tr": "td th tr",
        "tbody tfoot thead": "td th tr tbody thead caption colgroup",
        "body": "head",
        "address article aside blockquote details div dl fieldset figure footer form h1 h2 h3 h4 "
        "h5 h6 header hr main menu nav ol p pre section table ul": "",
    }.items()
    for name in names.split()
} | {"option": _names("option"), "optgroup": _names("option optgroup")}
_SHOWN = ("alt", "title", "placeholder", "aria-label")
_DESCRIPTIONS = _names("description og:description og:title twitter:description twitter:title")
_SPACE = re.compile(r"[ \t\n\r\f]+")


def fill(source: Source, langs: Langs, translate: Translate) -> str:
    text = source.text
    for page in parse(text).elements("html"):
        if declared := [name for name in ("lang", "xml:lang") if page.attributes.get(name)]:
            check_languages(page.attributes[declared[0]], None, langs)
            text = edited(text, (page.setting(text, name, langs[1]) for name in declared))
        break
    # Attributes go first, since their tags are codes within the other units.
    for find in attribute_units, text_units:
        text = replaced(text, list(find(text, parse(text))), translate)
    return text


def parse(text: str) -> Element:
    parser = _Tokens(text)
    try:
        parser.feed(text)
        parser.close()
    except AssertionError as error:  # which is how it reports a declaration that it cannot read
        raise Unreadable(f"is not valid HTML: {error}.") from None
    tree, ends = Builder(), [start for start, *_ in parser.tokens[1:]]
    for (start, kind, name, attributes), end in zip(
        parser.tokens, [*ends, len(text)], strict=False
    ):
        if kind == "text":
            tree.add(Text(start, end, _SPACE.sub(" ", unescape(text[start:end]))))
        elif kind == "end" and any(element.name == name for element in tree.stack):
            while tree.stack[-1].name != name:
                tree.close(start, start)
            tree.close(start, end)
        elif kind == "end":
            tree.add(leaf(_COMMENT, start, end))
        else:
            while tree.stack[-1].name in _ENDS.get(name, ()):
                tree.close(start, start)
            if kind == "start" and name not in _VOID:
                tree.open(Element(name, attributes, start, end))
            else:
                tree.add(leaf(name, start, end, attributes))
    while tree.stack:
        tree.close(len(text), len(text))
    return tree.root


def is_translated(element: Element, inherited: bool = True) -> bool:
    """Whether its own text is."""
    return element.name not in _UNREAD and _is_allowed(element, inherited)


def attribute_units(text: str, parent: Element, allowed: bool = True) -> Iterator[Unit]:
    for element in parent.elements():
        own, given = _is_allowed(element, allowed), element.attributes
        names = list(_SHOWN)
        if (given.get("name") or given.get("property", "")).lower() in _DESCRIPTIONS:
            names += ["content"] * (element.name == "meta")
        if given.get("type", "").lower() in ("button", "reset", "submit") and "name" not in given:
            names += ["value"] * (element.name == "input")  # with a name, a server reads it
        for name in names if own and element.name not in ("link", "style") else ():
            if has_words(parts := [given.get(name, "")]) and name in (at := element.values(text)):
                yield Unit(*at[name], parts, lambda parts: f'"{escape(joined(parts))}"')
        yield from attribute_units(text, element, is_translated(element, allowed))


def text_units(text: str, parent: Element, allowed: bool = True) -> Iterator[Unit]:
    for inline, group in groupby(parent.children, key=_is_inline):
        run = list(group)
        elements = [node for node in run if isinstance(node, Element)]
        if inline and allowed and not _is_menu(run):
            if has_words(parts := _parts(text, run)):
                yield _unit(text, run[0].start, run[-1].end, parts)
        else:
            for element in elements:
                yield from text_units(text, element, is_translated(element, allowed))


def _unit(text: str, start: int, end: int, parts: list[Part]) -> Unit:
    """The white space around the words is left where it is."""
    raw = text[start:end]
    start, end = end - len(raw.lstrip(" \t\n\r\f")), start + len(raw.rstrip(" \t\n\r\f"))
    return Unit(start, end, parts, lambda new: joined(new, _escaped).strip(" "))


def _escaped(text: str) -> str:
    return escape(text, quote=False).replace("\xa0", "&nbsp;")


def _parts(text: str, nodes: Sequence[Element | Text]) -> list[Part]:
    parts: list[Part] = []
    for node in nodes:
        if isinstance(node, Text):
            parts.append(node.text)
        elif node.name == "br":
            parts.append(Code(node.whole(text), "break"))
        elif is_translated(node) and has_words(inner := _parts(text, node.children)):
            parts += node.around(text, inner)
        else:
            is_word = node.children and node.name not in ("svg", "sup", "picture")
            parts.append(Code(node.whole(text), "word" if is_word else "mark"))
    return parts


def _is_inline(node: Element | Text) -> bool:
    if isinstance(node, Text):
        return True
    return node.name in _INLINE and (node.name in _UNREAD or all(map(_is_inline, node.children)))


def _is_menu(run: Sequence[Element | Text]) -> bool:
    """Links or buttons side by side, with no words between them, make no sentence."""
    return all(
        not has_words([node.text])
        if isinstance(node, Text)
        else node.name in _CONTROLS
        or not node.children
        or (len(run) == 1 or _is_menu(node.children))
        for node in run
    )


def _is_allowed(element: Element, inherited: bool) -> bool:
    if "notranslate" in element.attributes.get("class", "").split():
        return False
    said = element.attributes.get("translate")
    return inherited if said is None else said.lower() != "no"


class _Tokens(HTMLParser):
    """Each token's place, kind, name and attributes. It ends where the next one starts."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._lines = [0, *(end.end() for end in re.finditer("\n", text))]
        self.tokens: list[tuple[int, str, str, dict[str, str]]] = []

    def _add(self, kind: str, name: str = "", pairs: Sequence[tuple[str, str | None]] = ()) -> None:
        line, column = self.getpos()
        attributes = {key: value or "" for key, value in reversed(pairs)}
        self.tokens.append((self._lines[line - 1] + column, kind, name, attributes))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("start", tag, attrs)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("empty", tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("empty", _COMMENT)

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]
