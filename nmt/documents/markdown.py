"""CommonMark, with tables, footnotes, mathematics and front matter.

A paragraph, heading or cell is a unit. Its translation is parsed again, and written only if it
reads as the same codes and text, so that a model's `*` or `1.` never becomes markup.
"""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from nmt.documents import html
from nmt.documents.units import (
    Code,
    Langs,
    Part,
    Source,
    Translate,
    Unit,
    has_words,
    joined,
    merged,
    replaced,
)

DECLARATION = None
Token = Any  # markdown-it's
_EMPHASIS = ("*", "**", "_", "__", "~~")
_SPECIAL = re.compile(r"[\\`*_\[\]<>~$#&!]|^[-+=]|(?<=\d)[.)](?!\S)")
# Lines that other dialects give a meaning: GitHub's alerts, containers and MkDocs' admonitions.
_DIRECTIVE = re.compile(r"\[!\w+\][+-]?$|:::|!!! |\?\?\?\+? |\[TOC\]$|\{[%:{].*\}$")


def fill(source: Source, langs: Langs, translate: Translate) -> str:
    text = source.text
    text = replaced(text, list(_units(text, html.attribute_units, inline=False)), translate)
    return replaced(text, list(_units(text, html.text_units, inline=True)), translate)


def _units(text: str, in_html: Callable[..., Iterator[Unit]], inline: bool) -> Iterator[Unit]:
    if not inline and "<" not in text:
        return
    references: dict[str, Any] = {}  # links' targets, by their labels
    tokens = _parser().parse(text, {"references": references})
    starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text)), len(text)]
    done = 0
    for opener, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "html_block":
            start, end = (starts[line] for line in token.map)
            if not (block := text[start:end]).lstrip().startswith(">"):
                for unit in in_html(block, html.parse(block)):
                    yield unit._replace(start=start + unit.start, end=start + unit.end)
        elif token.type == "inline" and inline and opener and token.map and token.content:
            cell = opener.type in ("th_open", "td_open")
            lines = (token.content.replace("|", r"\|") if cell else token.content).split("\n")
            places = []
            for number, line in enumerate(map(str.strip, lines), token.map[0]):
                # Marks for lists and quotations come before a line's text, but cells in order.
                find = text.find if cell else text.rfind
                at = find(line, max(starts[number], done), starts[number + 1])
                places.append((at, done := at + len(line)))
            if min(places)[0] < 0:
                continue
            gap = text[places[0][1] : places[1][0]].lstrip(" \t") if len(places) > 1 else ""
            if has_words(parts := _parts(token.children)):
                whole = not cell and not opener.markup.startswith("#")
                render = partial(_rendered, references, gap, whole, cell)
                yield Unit(places[0][0], done, parts, render)


def _parts(tokens: Sequence[Token]) -> list[Part]:
    parts: list[Part] = []
    waiting: list[list[tuple[int, Any]]] = [[]]  # at each depth, HTML start tags and their places
    line = 0  # where the latest line's parts start
    for token in [*tokens, None]:
        if token is None or token.type == "softbreak":
            if _DIRECTIVE.match(whole := joined(parts[line:])) and len(waiting) == 1:
                before = "\n" * bool(line and parts[line - 1] == " ")
                parts[line - len(before) :] = [Code(before + whole + "\n" * bool(token), "break")]
                waiting = [[]]
            elif token:
                parts.append(" ")
            line = len(parts)
        elif token.type == "text":
            parts.append(token.content)
        elif token.type == "hardbreak":
            parts.append(Code("\\\n" if token.meta["source"][0] == "\\" else "  \n", "break"))
        elif token.type == "image":
            inner, closer = _parts(token.children or []), token.meta["source"]
            parts += Code("![", "open"), *inner, Code(closer, "close")
        elif token.type == "html_inline":
            _add_tag(parts, waiting[-1], token.content.replace("\n", " "))
        elif token.nesting == 1:
            parts.append(Code(token.markup or "[", "open"))
            waiting.append([])
        elif token.nesting == -1:
            parts.append(Code(token.markup or token.meta["source"], "close"))
            waiting.pop()
        else:
            parts.append(Code(token.meta["source"], "mark" if "note" in token.type else "word"))
    return merged(parts)


def _add_tag(parts: list[Part], waiting: list[tuple[int, Any]], tag: str) -> None:
    """A tag is a mark until its end tag comes. An element that is not translated is one word."""
    if waiting and tag.lower().rstrip("> ") == f"</{waiting[-1][1].name}":
        at, element = waiting.pop()
        if html.is_translated(element):
            parts[at] = Code(joined([parts[at]]), "open")
            parts.append(Code(tag, "close"))
        else:
            parts[at:] = [Code(joined(parts[at:], _escaped) + tag)]
        return
    (element,) = html.parse(tag + " ").elements()
    waiting += [(len(parts), element)] if element.children else []
    moves = not element.children and element.name != "br" and not tag.startswith("</")
    parts.append(Code(tag, "mark" if moves else "break"))


def _rendered(
    references: dict[str, Any], gap: str, block: bool, cell: bool, parts: Sequence[Part]
) -> str | None:
    """`gap` is what stands between two of the unit's lines."""
    parse = _parser().parse if block else _parser().parseInline
    for attempt in parts, _spaced(parts):
        for escape in str, _escaped:
            text = joined(attempt, escape)
            tokens = parse(text, {"references": ChainMap({}, references)})
            inline = [token for token in tokens if not token.type.startswith("paragraph_")]
            if len(inline) == 1 and _alike(_parts(inline[0].children or []), attempt):
                return text.replace("|", r"\|") if cell else text.replace("\n", gap or " ")
    return None


def _alike(found: Sequence[Part], meant: Sequence[Part]) -> bool:
    def plain(parts: Sequence[Part]) -> list[Part]:
        return merged("".join(x.split()) if isinstance(x, str) else x for x in merged(parts))

    return plain(found) == plain(meant)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _spaced(parts: Sequence[Part]) -> list[Part]:
    """Emphasis that touches a word on its outside may not be read as emphasis."""
    spaced: list[Part] = []
    for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        emphasis = isinstance(part, Code) and part.text in _EMPHASIS and part.kind
        spaced += [" "] * (emphasis == "open" and joined([before])[-1:].isalnum())
        spaced += [part, *[" "] * (emphasis == "close" and joined([after])[:1].isalnum())]
    return spaced


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(dollarmath_plugin, allow_space=False, allow_digits=False)
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    rules = parser.inline.ruler
    for name, rule in zip(rules.get_active_rules(), rules.getRules(""), strict=True):
        if name not in ("text", "emphasis", "strikethrough"):
            rules.at(name, partial(_noting_source, name, rule))
    return parser


def _noting_source(name: str, rule: Callable[[Any, bool], bool], state: Any, silent: bool) -> bool:
    """Inline tokens keep no place in the text, so each code is given its own source here."""
    start, count = state.pos, len(state.tokens)
    if not (matched := rule(state, silent)) or silent or len(state.tokens) == count:
        return matched
    source = state.src[start : state.pos]
    if name in ("link", "image"):  # whose source is what follows its text
        start += name == "image"
        end = state.md.helpers.parseLinkLabel(state, start)
        source = state.src[end : state.pos]
        if source in ("]", "][]"):  # the text was its label too, and will no longer be
            source = "]" + state.src[start : end + 1]
    elif name == "autolink":
        del state.tokens[-2:]
        state.tokens[-1].nesting = 0
    state.tokens[-1].meta["source"] = source.replace("\n", " ")
    return True
