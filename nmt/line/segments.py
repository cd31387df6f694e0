"""A line between reading and writing: what the model is given, and what must be put back."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nmt.line.markup import Tag
from nmt.line.spans import Kind
from nmt.line.words import Words


class Kept(NamedTuple):
    """A span that stands among a sentence's words."""

    text: str  # what comes out for it
    kind: Kind


class Style(NamedTuple):
    """How a segment of prose was written."""

    final: tuple[str, str] | None  # its final mark's kind and text; None if it ends mid-sentence
    capital: bool | None = None  # whether its first letter is one, if that says anything
    upper: bool = False
    stressed: tuple[str, ...] = ()  # words that were in capitals
    doubtful_capitals: bool = False  # whether an unknown word's capital says nothing


class Segment(NamedTuple):
    """What is translated in one go: a sentence, or part of a very long one."""

    tokens: list[str]
    kept: Mapping[int, Kept]  # by position among the tokens
    tags: Sequence[Tag] = ()
    accelerator: str = ""  # its sign and its letter
    style: Style | None = None  # None for a sequence that is not prose
    before: str = ""  # the layout between it and the last one
    words: Words | None = None  # if the tokens spell its markup out

    @property
    def is_unfinished(self) -> bool:
        """Whether it is prose that ends with no final mark."""
        return self.style is not None and self.style.final == ("", "")


class Line(NamedTuple):
    segments: list[Segment]
    after: str = ""  # the layout that ends it
    source: str | None = None  # with its terms translated, to check the output against
