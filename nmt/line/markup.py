"""Paired tags and menu accelerators, which no model sees, put back on a translation's words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from nmt.line.spans import Span

_CODE = re.compile(r"<(?:code|kbd|samp|var|tt|script|style)[\s>]", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
_WORD_GOES_ON = re.compile(r" ?[a-z]")


class Tag(NamedTuple):
    position: int  # it stands before this source word
    text: str
    opens: bool
    touches: bool = False  # the closer or span before it, as in <k>Ctrl</k><k>C</k>


@dataclass
class _Pair:
    """A tag whose partner is in another sentence has None for it, and reaches to that edge."""

    opener: Tag | None
    closer: Tag | None = None
    children: list["_Pair"] = field(default_factory=list)
    start: int = 0  # among the output's words
    end: int = 0


def seal(line: str, spans: Sequence[Span]) -> list[Span]:
    """Make one span of each element with nothing to translate: code, symbols or a key's letter."""
    sealed: list[Span] = []
    opened: list[tuple[int, int]] = []  # each opener's place, and the letters before it
    letters = done = 0
    for span in spans:
        letters += sum(1 if x.isascii() else 2 for x in _LETTER.findall(line, done, span.start))
        letters += 2 * (span.kind == "term")
        done = span.end
        sealed.append(span)
        if span.kind == "open":
            opened.append((len(sealed) - 1, letters))
        elif span.kind == "close":
            at, before = opened.pop()
            start, held = sealed[at].start, letters - before
            key = (
                held == 1
                and not _WORD_GOES_ON.match(line, done)
                and not line[start - 1 : start].isalpha()
            )
            if key or not held or _CODE.match(sealed[at].text):
                ordered = any(inner.kind == "ordered" for inner in sealed[at:])
                sealed[at:] = [Span(start, done, "ordered" if ordered else "word", "")]
                letters = before
    # Cut out last, since one sealed element may be inside another.
    return [s if s.text else s._replace(text=line[s.start : s.end]) for s in sealed]


def lone_accelerators(spans: Sequence[Span]) -> list[Span]:
    """A menu item has one. Several between two breaks are kept like any other span."""
    result = []
    for _, group in groupby(spans, key=lambda span: span.kind == "break"):
        cell = list(group)
        if sum(span.kind == "accelerator" for span in cell) > 1:
            cell = [s._replace(kind="word") if s.kind == "accelerator" else s for s in cell]
        result += cell
    return result


def place_tags(
    tags: Sequence[Tag], links: np.ndarray, final: tuple[int, int], *, optional: bool = False
) -> Iterator[Tag]:
    """The tags by their positions in the output, in order and nested as in the source.

    `links` [T, S] weighs how much each output word translates each source word. `final` is
    where the source's and the output's final marks start. An `optional` pair is left out
    when none of its words was translated.
    """
    length, width = links.shape
    sums = np.pad(links.cumsum(1), ((0, 0), (1, 0)))
    root = _nest(tags)
    root.end = length
    pending: list[_Pair | Tag] = [root]
    while pending:  # no recursion, as pairs may be nested to any depth
        parent = pending.pop()
        if isinstance(parent, Tag):
            yield parent
            continue
        free, placed = np.ones(parent.end - parent.start, bool), []
        for pair in parent.children:
            first = pair.opener.position if pair.opener else 0
            last = pair.closer.position if pair.closer else width
            rows = sums[parent.start : parent.end]
            gains = rows[:, max(last, first)] - rows[:, first] - rows[:, -1] / 2
            if first == 0 and last >= final[0]:  # around the whole sentence
                gains[:] = 1
                gains[max(final[1] - parent.start, 0) :] = 1 if last > final[0] else -1
            start, end = _best_stretch(gains, free, not pair.opener, not pair.closer)
            if optional and gains[start:end].sum() <= 0:
                continue
            placed.append(pair)
            free[start:end] = False
            pair.start, pair.end = parent.start + start, parent.start + end
        if parent.closer:
            pending.append(parent.closer._replace(position=parent.end))
        pending += sorted(placed, key=lambda pair: (pair.start, pair.end))[::-1]
        if parent.opener:
            yield parent.opener._replace(position=parent.start)


def _nest(tags: Sequence[Tag]) -> _Pair:
    stack = [_Pair(None)]
    for tag in tags:
        if tag.opens:
            stack[-1].children.append(pair := _Pair(tag))
            stack.append(pair)
        elif len(stack) > 1:
            stack.pop().closer = tag
        else:
            stack[0].children = [_Pair(None, tag, stack[0].children)]
    return stack[0]


def _best_stretch(gains: np.ndarray, free: np.ndarray, first: bool, last: bool) -> tuple[int, int]:
    """The run of free words with the highest total. It may have to come `first` or `last`."""
    size = len(gains)
    totals = np.concatenate([[0], np.where(free, gains, -1e6).cumsum()])
    if first:
        return 0, int(totals.argmax())
    if last:
        return int(totals.argmin()), size
    if not free.any():
        return size, size
    end = int((totals[1:] - np.minimum.accumulate(totals[:-1])).argmax()) + 1
    return end - 1 - int(totals[:end][::-1].argmin()), end


def place_accelerator(text: str, key: str) -> int | None:
    """The place of the same letter, at best a word's first, or else of any letter that is a key."""
    for letter in rf"\b{re.escape(key)}", re.escape(key), r"[^\W\d_\u0e00-\U0010ffff]":
        if found := re.search(letter, text, re.IGNORECASE):
            return found.start()
    return None
