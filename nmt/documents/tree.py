"""Elements that know their places in the text, which lxml's do not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

from nmt.documents.units import Code, Edit, Part, Unreadable

MAX_DEPTH = 200
_ATTRIBUTE = re.compile(r"""(?<=[\s"'/])([^\s/>=]++)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")


class Text(NamedTuple):
    start: int
    end: int
    text: str  # with its entities resolved


@dataclass(eq=False)
class Element:
    """Its start tag runs from `start` to `inside`, and its end tag from `outside` to `end`."""

    name: str
    attributes: dict[str, str]
    start: int
    inside: int
    outside: int = 0
    end: int = 0
    children: list["Element | Text"] = field(default_factory=list)

    def elements(self, *names: str) -> list["Element"]:
        """Its children that have one of these names, or all."""
        found = (child for child in self.children if isinstance(child, Element))
        return [child for child in found if child.name in names or not names]

    def descendants(self) -> Iterator["Element"]:
        for child in self.elements():
            yield child
            yield from child.descendants()

    def whole(self, text: str) -> str:
        return text[self.start : self.end]

    def around(self, text: str, parts: list[Part]) -> list[Part]:
        opener, closer = text[self.start : self.inside], text[self.outside : self.end]
        return [Code(opener, "open"), *parts, Code(closer, "close")]

    def values(self, text: str) -> dict[str, tuple[int, int]]:
        """Where each attribute's value is, with its quotes."""
        found = reversed(list(_ATTRIBUTE.finditer(text, self.start, self.inside)))
        return {match[1].lower(): match.span(2) for match in found if match[2] is not None}

    def setting(self, text: str, name: str, value: str) -> Edit:
        """The edit that gives it an attribute."""
        if place := self.values(text).get(name.lower()):
            return Edit(*place, f'"{escape(value)}"')
        end = self.start + len(text[self.start : self.inside].rstrip(">").rstrip("/").rstrip())
        return Edit(end, end, f' {name}="{escape(value)}"')


class Builder:
    """Makes the tree from a parser's events."""

    def __init__(self) -> None:
        self.root = Element("", {}, 0, 0)
        self.stack = [self.root]

    def open(self, element: Element) -> None:
        if len(self.stack) > MAX_DEPTH:
            raise Unreadable(f"has elements nested over {MAX_DEPTH} deep.")
        self.stack[-1].children.append(element)
        self.stack.append(element)

    def close(self, start: int, end: int) -> None:
        element = self.stack.pop()
        element.outside, element.end = start, end

    def add(self, child: Element | Text) -> None:
        self.stack[-1].children.append(child)


def leaf(name: str, start: int, end: int, attributes: dict[str, str] | None = None) -> Element:
    return Element(name, attributes or {}, start, end, end, end)
