"""Terms with a fixed translation, and text that must not be translated.

A match is forced by showing the model one unknown word, in whose place restoration puts the term.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

from nmt.errors import UserError
from nmt.line.spans import Span
from nmt.line.typography import plain_spelling
from nmt.rare.files import read_word_pairs
from nmt.rare.inflection import Inflector
from nmt.text.case import capitalize, upper
from nmt.text.languages import UNSPACED
from nmt.text.lines import normalize

Words = tuple[str, ...]


class Glossary:
    """Terms, and the patterns of text to `keep` beyond what is always protected.

    A term matches whole words. One in lower case matches any case; any other, only itself.
    A translator also finds its inflected forms.
    """

    def __init__(self, terms: Mapping[str, str] | None = None, keep: Iterable[str] = ()) -> None:
        self._patterns = list(map(_compile, [keep] if isinstance(keep, str) else keep))
        self._terms: dict[Words, str] = {}
        self._inflector: Inflector | None = None
        self._leaves_terms = False
        self._indexes: dict[str, dict[str, list[Words]]] = {}  # by language, then by first stem
        for source, target in (terms or {}).items():
            words = tuple(word for word, _, _ in _words(normalize(source)))
            if not words or not normalize(target):
                raise UserError(f"Glossary entry {source!r} > {target!r} has an empty side.")
            self._terms[words] = normalize(target)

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

    def inflected_by(self, inflector: Inflector) -> Self:
        bound = copy(self)
        bound._inflector = inflector
        return bound

    def names_only(self) -> Self:
        """With the patterns and those terms that are their own translation."""
        names = copy(self)
        names._leaves_terms = True
        return names

    def terms(self, line: str) -> list[Span]:
        """The matches that `names_only` leaves to a model."""
        found = self._term_matches(line) if self._terms else ()
        return [span for span in found if not _is_name(span, line)]

    def find(self, line: str) -> list[Span]:
        """Every match of a term or a pattern, including those that overlap."""
        found = list(self._term_matches(line)) if self._terms else []
        found = [span for span in found if not self._leaves_terms or _is_name(span, line)]
        for pattern in self._patterns:
            found += (Span(*m.span(), "word", m[0]) for m in pattern.finditer(line) if m[0].strip())
        return found

    def _term_matches(self, line: str) -> Iterator[Span]:
        inflector, words = self._inflector, _words(line)
        stem, langs = (inflector.stem, inflector.langs) if inflector else (str.lower, ("", ""))
        if (index := self._indexes.get(langs[0])) is None:
            index = {}
            for term in self._terms:
                index.setdefault(stem(term[0]), []).append(term)
            self._indexes[langs[0]] = index
        for first, (word, start, _) in enumerate(words):
            listed = index.get(stem(word), [])
            for size in {len(term) for term in listed if first + len(term) <= len(words)}:
                form = tuple(word for word, _, _ in words[first : first + size])
                if target := self._target(form, listed):
                    end = words[first + size - 1][2]
                    if form not in self._terms:
                        target = _cased(target, line, start, end, langs[1])
                    yield Span(start, end, "term", target)

    def _target(self, form: Words, listed: list[Words]) -> str | None:
        """An entry for these very words comes before one of which they are a form."""
        lower, inflector = tuple(map(str.lower, form)), self._inflector
        if (target := self._terms.get(form) or self._terms.get(lower)) or not inflector:
            return target
        for term in sorted(listed, key=lambda term: -len("".join(term))):
            # A name that is its own translation has no other forms.
            if len(term) == len(form) and " ".join(term) != self._terms[term]:
                own = lower if "".join(term).islower() else form
                alike = [*map(inflector.stem, own)] == [*map(inflector.stem, term)]
                if alike and all(map(inflector.is_form, own, term)):
                    return inflector.inflected(self._terms[term], term, own)
        return None


def _is_name(term: Span, line: str) -> bool:
    return term.text.lower() == line[term.start : term.end].lower()


def _cased(target: str, line: str, start: int, end: int, language: str) -> str:
    """In capitals if the term is. Only by itself does it keep a first capital: in a sentence, its
    place decides that.
    """
    if line[start:end].isupper() and end - start > 1:
        return upper(target, language)
    alone = not any(map(str.isalpha, chain(islice(line, start), islice(line, end, None))))
    return opened(target, language) if alone and line[start].isupper() else target


def opened(target: str, language: str) -> str:
    """A term at the start of a sentence. One like `iPhone` stays as it is."""
    return capitalize(target, language) if target.split(" ")[0].islower() else target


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


def words_in(text: str) -> list[str]:
    return [word for word, _, _ in _words(text)]


def _words(text: str) -> list[tuple[str, int, int]]:
    found = _word_pattern().finditer(text.replace("’", "'"))
    return [(plain_spelling(word[0]), word.start(), word.end()) for word in found]
