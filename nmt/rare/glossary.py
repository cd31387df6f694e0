"""Terms with a fixed translation, and text that must not be translated.

Each match is shown to the model as one unknown word, and restoration puts the term in its place.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self

from nmt.errors import UserError
from nmt.line.spans import Span
from nmt.line.typography import plain_spelling
from nmt.rare.files import read_word_pairs
from nmt.text.languages import UNSPACED
from nmt.text.lines import normalize


class Glossary:
    """Terms, and the patterns of text to `keep` beyond what is always protected.

    A term matches whole words. One in lower case matches any case; any other, only itself.
    """

    def __init__(self, terms: Mapping[str, str] | None = None, keep: Iterable[str] = ()) -> None:
        self._patterns = list(map(_compile, [keep] if isinstance(keep, str) else keep))
        self._terms: dict[tuple[str, ...], str] = {}
        self._longest: dict[str, int] = {}  # by a term's first word, in lower case
        for source, target in (terms or {}).items():
            words = tuple(word for word, _, _ in _words(normalize(source)))
            if not words or not normalize(target):
                raise UserError(f"Glossary entry {source!r} > {target!r} has an empty side.")
            self._terms[words] = normalize(target)
            first = words[0].lower()
            self._longest[first] = max(len(words), self._longest.get(first, 0))

    @classmethod
    def read(
        cls,
        path: Path,
        keep: Iterable[str] = (),
        encoding: str = "utf-8",
        langs: tuple[str, str] | None = None,
    ) -> Self:
        """Read a TSV or CSV file of source and target terms. Further columns are ignored.

        Where the header names languages, `langs` chooses the two columns.
        """
        terms: dict[str, str] = {}
        for line, source, target, _ in read_word_pairs(path, encoding, langs):
            if terms.setdefault(source, target) != target:
                raise UserError(
                    f"{path}, line {line}: {source!r} already has the translation "
                    f"{terms[source]!r}. Keep one of the two."
                )
        return cls(terms, keep)

    def find(self, line: str) -> list[Span]:
        """Every match of a term or a pattern, including those that overlap."""
        found = list(self._term_matches(line)) if self._terms else []
        for pattern in self._patterns:
            found += (Span(*m.span(), "word", m[0]) for m in pattern.finditer(line) if m[0].strip())
        return found

    def _term_matches(self, line: str) -> Iterator[Span]:
        words = _words(line)
        for first, (word, start, _) in enumerate(words):
            exact: tuple[str, ...] = ()
            for following, _, end in words[first : first + self._longest.get(word.lower(), 0)]:
                exact += (following,)
                if term := self._terms.get(exact) or self._terms.get(tuple(map(str.lower, exact))):
                    yield Span(start, end, "term", term)


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise UserError(f"Pattern {pattern!r} is not a regular expression: {error}.") from None


@cache
def _word_pattern() -> Any:
    import regex

    letter = rf"[[\w\xad]--{UNSPACED}]"
    return regex.compile(rf"(?V1){letter}+(?:[\-\u2010\u2011]{letter}+)*|\S")


def _words(text: str) -> list[tuple[str, int, int]]:
    found = _word_pattern().finditer(text.replace("’", "'"))
    return [(plain_spelling(word[0]), word.start(), word.end()) for word in found]
