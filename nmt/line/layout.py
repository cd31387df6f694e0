"""Which parts of a masked line are sentences. The rest is its layout, and is copied."""

import re
from collections.abc import Iterator
from itertools import pairwise

from nmt.line.sentences import BULLETS, sentence_ends
from nmt.line.spans import ANY_MASK, BREAK, MARK, WORD, Masked

# List, heading and quotation marks count only with a space after them: `-5` is a number.
_LEADING = re.compile(
    rf"""(?: [\s{MARK}{BULLETS}\ufeff]
           | (?: [-–—*+=>]++ | \#++ | \[[ xX]\] | \(?(?:\d{{1,3}}|[a-z]|[ivx]{{2,4}})\)
               | (?>\d{{1,3}}\.){{1,5}} | (?>\d{{1,2}}\.){{1,4}}\d{{1,2}}(?=\s+[A-Z][a-z]) )(?=\s)
           | >
         )*""",
    re.VERBOSE,
)
_TRAILING = f" \xa0\u202f\u3000{MARK}{BULLETS}"
_LETTER = re.compile(r"[^\W\d_]")


def divide(
    line: Masked, language: str | None, prose: bool = True
) -> tuple[list[tuple[str, Masked]], str]:
    """Each sentence with the layout before it, and the layout that is left at the end.

    Without a language, only breaks divide sentences. Only `prose` has any layout.
    """
    text, spans, done, sentences = line.text, iter(line.spans), 0, []

    def take(start: int, end: int) -> Masked:
        part = text[start:end]
        return Masked(part, [next(spans) for _ in ANY_MASK.findall(part)] if line.spans else [])

    for start, end in (_sentences if prose else _sequences)(text, language):
        sentences.append((take(done, start).unmasked() if start else "", take(start, end)))
        done = end
    return sentences, take(done, len(text)).unmasked() if done < len(text) else ""


def _sequences(text: str, language: str | None) -> Iterator[tuple[int, int]]:
    ends = sentence_ends(text, language) if language else ()
    return ((a, b) for a, b in pairwise([0, *ends, len(text)]) if text[a:b].strip())


def _sentences(text: str, language: str | None) -> Iterator[tuple[int, int]]:
    offset = 0
    for cell in text.split(BREAK):
        start = _past_marks(cell, 0)
        ends = sentence_ends(cell, language, start) if language else ()
        for begin, end in pairwise([start, *ends, len(cell)]):
            begin = _past_marks(cell, begin, end)
            words = cell[begin:end].rstrip().rstrip(_TRAILING)
            if words.endswith(WORD) and (label := words.rstrip(f" {WORD}")).endswith((":", "：")):
                words = label  # what follows a label stays after it
            if _LETTER.search(words):
                yield offset + begin, offset + begin + len(words)
        offset += len(cell) + 1


def _past_marks(text: str, start: int, end: int | None = None) -> int:
    marks = _LEADING.match(text, start, len(text) if end is None else end)
    return marks.end() if marks else start
