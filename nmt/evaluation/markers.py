"""Unknown-word markers in a system's output: scoring them as wrong, and finding their words."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import Literal

from rapidfuzz.distance import LCSseq

Span = tuple[str, Literal["", "marker", "restored"]]

_POSITIONAL = r"unk(?:_null|-?\d+)"
_MARKER = re.compile(rf"<unk>|{_POSITIONAL}")
# Several may touch, in a script without spaces; `chunk1` and `unk2b` are words.
_MARKERS = re.compile(rf"(?:<unk>|(?<![A-Za-z])(?:{_POSITIONAL})+(?![A-Za-z\d]))+")
_PIECE = re.compile(rf"{_MARKERS.pattern}|[^\W\u3000-\u9fff]+|\S")
# Letters without case, which every tokenizer keeps: Canadian syllabics, then Ethiopic.
_STAND_INS = range(0x1401, 0x166D), range(0x1200, 0x1249)


def count_markers(line: str) -> int:
    return sum(len(_MARKER.findall(run)) for run in _MARKERS.findall(line))


def absent_letter(references: Iterable[str]) -> str:
    """A letter that no reference holds."""
    used = set("".join(references))
    return next(chr(code) for code in chain(*_STAND_INS) if chr(code) not in used)


def mask_markers(line: str, letter: str) -> str:
    """Write each marker as `letter`, which is then tokenized as the missing word would be.

    Left alone, `<unk>` is three of sacreBLEU's tokens, and its letters would earn chrF.
    """
    return _MARKERS.sub(lambda run: " ".join(letter * count_markers(run[0])), line)


def marker_spans(line: str) -> list[Span]:
    return _spans(line, [run.span() for run in _MARKERS.finditer(line)], "marker")


def restored_spans(line: str, marked: str) -> list[Span]:
    """Point out the words of `line` that stand where `marked` has markers.

    Nothing is pointed out if the lines differ elsewhere too, as two unrelated systems' do.
    """
    before = [piece.lower() for piece in _PIECE.findall(marked)]
    after = list(_PIECE.finditer(line))
    edits = LCSseq.opcodes(before, [piece[0].lower() for piece in after])
    lost = [p for e in edits if e.tag == "delete" for p in before[e.src_start : e.src_end]]
    if not lost or not all(map(_MARKERS.fullmatch, lost)):
        return [(line, "")]
    added = (e for e in edits if e.tag == "insert")
    places = [(after[e.dest_start].start(), after[e.dest_end - 1].end()) for e in added]
    return _spans(line, places, "restored")


def _spans(
    line: str, places: list[tuple[int, int]], kind: Literal["marker", "restored"]
) -> list[Span]:
    spans: list[Span] = []
    done = 0
    for start, end in places:
        spans += [(line[done:start], ""), (line[start:end], kind)]
        done = end
    return [span for span in [*spans, (line[done:], "")] if span[0]]
