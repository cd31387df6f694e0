"""From a document's units to lines that a translator takes, and back.

Codes are written as tags, which a line carries through translation whatever the model does.

    Click <a href="save.html">Save</a><img src="disk.png">   >   Click <g1>Save</g1>
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from nmt.documents.units import Code, Filled, Part, Unit, has_words, joined, merged
from nmt.results import Translation
from nmt.text.lines import MAX_LINE_LENGTH

_DEPTH = {"open": 1, "close": -1}
# A line end is kept, unless a long line's sentence plainly goes on after it.
_LINE_END = re.compile(r"(\s*\n\s*)")
_WRAPPED = re.compile(r"(?<=[^\n]{40}[\w,]) ?\r?\n(?=[a-z])")


class Outcome(NamedTuple):
    """What became of one stretch of a document's text."""

    line: int  # where its unit starts in the file, from 1
    source: str
    translation: Translation
    written: bool  # False if the format could not hold it, so that the unit is as it was


class _Line(NamedTuple):
    text: str
    codes: dict[str, Code]  # by the tag that stands for each
    wraps: Sequence[float] = ()  # how far through the text it was wrapped


class Filler:
    """A `Translate` that keeps the outcomes."""

    def __init__(
        self,
        decode: Callable[[list[str]], list[Translation]],
        is_approved: Callable[[str], object] = lambda text: False,
    ) -> None:
        self._decode, self._is_approved = decode, is_approved
        self.outcomes: list[Outcome] = []

    def __call__(self, text: str, units: Sequence[Unit]) -> list[Filled | None]:
        layouts = [list(self._divided(merged(unit.parts))) for unit in units]
        lines = [[piece for piece in layout if isinstance(piece, _Line)] for layout in layouts]
        texts = list(dict.fromkeys(line.text for own in lines for line in own))
        found = dict(zip(texts, self._decode(texts), strict=True))
        ends = [end.end() for end in re.finditer(r"\r\n?|\n", text)]
        results = []
        for unit, layout, own in zip(units, layouts, lines, strict=True):
            parts = _restored(layout, found)
            new = None if parts is None else unit.render(parts)
            number = bisect_right(ends, unit.start) + 1
            self.outcomes += (
                Outcome(number, joined(_parts(x.text, x.codes)), found[x.text], new is not None)
                for x in own
            )
            approved = bool(own) and all(found[line.text].approved for line in own)
            results.append(None if new is None else Filled(new, approved))
        return results

    def _divided(self, parts: list[Part]) -> Iterator[Part | _Line]:
        """The lines to translate, and all that stands between them."""
        if len(parts) == 1 and isinstance(text := parts[0], str) and "\n" in text.strip():
            before, core, after = _trimmed(parts)
            if self._is_approved(text):  # with the translator's own line ends
                yield from (*before, _Line(joined(core), {}), *after)
                return
        parts = [piece for part in parts for piece in _with_line_ends(part)]
        start = 0
        for at, (part, depth) in enumerate(zip(parts, _depths(parts), strict=True)):
            if _kind(part) == "break" and not depth:
                yield from (*_laid_out(parts[start:at]), part)
                start = at + 1
        yield from _laid_out(parts[start:])


def _with_line_ends(part: Part) -> list[Part]:
    if isinstance(part, Code) or "\n" not in part:
        return [part]
    pieces = _LINE_END.split(_WRAPPED.sub("\0", part))
    return merged(Code(x, "break") if at % 2 else x for at, x in enumerate(pieces))


def _laid_out(parts: list[Part]) -> list[Part | _Line]:
    before, core, after = _trimmed(parts)
    return [*before, _as_line(core), *after] if has_words(core) else [*parts]


def _trimmed(parts: list[Part]) -> tuple[list[Part], list[Part], list[Part]]:
    """Take from the edges white space, marks, and each pair that is around all the rest."""
    before, core, after = list[Part](), list(parts), list[Part]()
    while core:
        first, last = core[0], core[-1]
        if isinstance(first, str) and first[0].isspace():
            before.append(first[: len(first) - len(first.lstrip())])
            core[:1] = filter(None, [first.lstrip()])
        elif isinstance(last, str) and last[-1].isspace():
            after.append(last[len(last.rstrip()) :])
            core[-1:] = filter(None, [last.rstrip()])
        elif _kind(first) in ("mark", "break"):
            before.append(core.pop(0))
        elif _kind(last) in ("mark", "break"):
            after.append(core.pop())
        elif _kind(first) == "open" and all(_depths(core[:-1])):
            before.append(core.pop(0))
            after.append(core.pop())
        else:
            break
    return before, core, after[::-1]


def _as_line(parts: Sequence[Part]) -> _Line:
    name, words = "g", "".join(part for part in parts if isinstance(part, str))
    while re.search(rf"(?:<|</|<br ){name}\d", words):
        name += "g"
    pieces, codes, opened = [], dict[str, Code](), []
    for part in parts:
        if isinstance(part, str):
            pieces.append(part)
            continue
        own = f"{name}{len(codes) + 1}"
        if part.kind == "open":
            opened.append(own)
        tags = {"open": f"<{own}>", "break": f"<br {own}>"}
        pieces.append(
            f"</{opened.pop()}>" if part.kind == "close" else tags.get(part.kind, f"<{own}/>")
        )
        codes[pieces[-1]] = part
    text = "".join(pieces)
    wraps = [wrap.start() / len(text) for wrap in re.finditer("\0", text)]
    return _Line(text.replace("\0", " "), codes, wraps)


def _restored(layout: Sequence[Part | _Line], found: dict[str, Translation]) -> list[Part] | None:
    """None if a line is too long, or if its codes are not all there and nested."""
    parts: list[Part] = []
    for piece in layout:
        if not isinstance(piece, _Line):
            parts.append(piece)
            continue
        text = found[piece.text].text
        if len(piece.text) > MAX_LINE_LENGTH or not _holds_codes(text, piece.codes):
            return None
        parts += _parts(_wrapped(text, piece.wraps), piece.codes)
    return merged(parts)


def _parts(text: str, codes: dict[str, Code]) -> list[Part]:
    return [codes.get(piece, piece) for piece in _split(text)]


def _split(text: str) -> list[str]:
    return re.split(r"(<(?:/|br )?g+\d+/?>)", text)


def _holds_codes(text: str, codes: dict[str, Code]) -> bool:
    tags, opened = [piece for piece in _split(text) if piece in codes], []
    for tag in tags:
        if codes[tag].kind == "open":
            opened.append(tag)
        elif codes[tag].kind == "close" and not (opened and opened.pop() == tag.replace("/", "")):
            return False
    return sorted(tags) == sorted(codes)


def _wrapped(text: str, wraps: Sequence[float]) -> str:
    """With a line end for the space that is nearest to each of these places."""
    characters = list(text)
    spaces = [space.start() for space in re.finditer("(?<!<br) ", text)] if wraps else []
    for share in wraps if spaces else ():
        characters[spaces[max(bisect_right(spaces, share * len(text) + 3) - 1, 0)]] = "\n"
    return "".join(characters)


def _kind(part: Part) -> str:
    return part.kind if isinstance(part, Code) else "text"


def _depths(parts: Sequence[Part]) -> Iterator[int]:
    """How many pairs are open after each part."""
    return accumulate(_DEPTH.get(_kind(part), 0) for part in parts)
