"""Terms with a fixed translation, and text that must not be translated.

Each match is shown to the model as one unknown word, and restoration puts the term in its place.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from nmt.errors import UserError
from nmt.rare.files import read_word_pairs
from nmt.text.languages import UNSPACED
from nmt.text.lines import normalize
from nmt.text.marks import JOIN, SPACE
from nmt.text.tokenizers import Tokenizer

# Each starts at the start of a word and never backtracks far, so a long line takes linear time.
# Atomic groups, because early releases of Python 3.11 mismatch a possessive group.
_ADDRESSES = re.compile(
    r"""
    (?<![A-Za-z0-9_.+@/-]) (?:
        (?: [a-z]{2,10}:// | www\. | (?>(?:[a-z0-9-]++\.)+)[a-z]{2,6}/ )
        (?: [^\s<>"“”«»()\[\]\u2e80-\u9fff\uff00-\uffef] | \([^\s()]*+\) )+ (?<![.,;:!?'’…])
      | (?>(?:[^\W\u2e80-\u9fff]|[.+-]){1,64}) @ [a-z0-9-]++(?>(?:\.[a-z0-9-]++)+)
      | (?<!\w) [@#][a-z_]\w*
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Moses would shred these, and the model might then translate or lose a part.
_LITERALS = re.compile(r"<unk>|\bunk_null\b|(?<![\w/])\d{1,4}/\d\d?/\d{1,4}(?![\w/])")


class Protected(NamedTuple):
    tokens: list[str]
    terms: dict[int, list[str]]  # source position > the target tokens that must appear


class _Match(NamedTuple):
    start: int
    end: int
    translation: str


class Glossary:
    """Addresses, @names, #tags and dates like 1/2/2024 are always kept, as are matches of `keep`.

    A term matches whole words. One in lower case matches any case; any other, only itself.
    """

    def __init__(self, terms: Mapping[str, str] | None = None, keep: Iterable[str] = ()) -> None:
        self._patterns = [
            *map(_compile, [keep] if isinstance(keep, str) else keep),
            _ADDRESSES,
            _LITERALS,
        ]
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

    def protect(
        self, line: str, source_tokenizer: Tokenizer, target_tokenizer: Tokenizer
    ) -> Protected:
        """Tokenize a raw line, with each match as one token that is in no vocabulary."""
        line = normalize(line)
        matches = self._matches(line)
        if not matches:
            return Protected(source_tokenizer.tokenize(line), {})
        starts, ends = [m.start for m in matches], [m.end for m in matches]
        gaps = [line[a:b] for a, b in zip([0, *ends], [*starts, len(line)], strict=True)]
        tokens, *following = _tokenize_gaps(gaps, source_tokenizer)
        terms = {}
        for match, gap in zip(matches, following, strict=True):
            terms[len(tokens)] = _spell(match.translation, target_tokenizer)
            tokens += [f"⟦{line[match.start : match.end].replace(' ', '_')}⟧", *gap]
        return Protected(tokens, terms)

    def _matches(self, line: str) -> list[_Match]:
        """From left to right; of two that start together, the longer, or else the term."""
        found = list(self._term_matches(line)) if self._terms else []
        for pattern in self._patterns:
            found += (_Match(*m.span(), m[0]) for m in pattern.finditer(line) if m[0].strip())
        matches: list[_Match] = []
        for match in sorted(found, key=lambda match: (match.start, -match.end)):
            last = matches[-1] if matches else None
            if (
                last
                and last.end == match.start
                and line[last.start : match.end] == last.translation + match.translation
            ):
                # Kept text that touches kept text is one piece, or a space would come between.
                matches[-1] = _Match(last.start, match.end, line[last.start : match.end])
            elif not last or match.start >= last.end:
                matches.append(match)
        return matches

    def _term_matches(self, line: str) -> Iterator[_Match]:
        words = _words(line)
        for first, (word, start, _) in enumerate(words):
            exact: tuple[str, ...] = ()
            for following, _, end in words[first : first + self._longest.get(word.lower(), 0)]:
                exact += (following,)
                if term := self._terms.get(exact) or self._terms.get(tuple(map(str.lower, exact))):
                    yield _Match(start, end, term)


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise UserError(f"Pattern {pattern!r} is not a regular expression: {error}.") from None


@cache
def _word_pattern() -> Any:
    import regex

    letter = rf"[\w--{UNSPACED}]"
    return regex.compile(rf"(?V1){letter}+(?:-{letter}+)*|\S")


def _words(text: str) -> list[tuple[str, int, int]]:
    return [(m[0], *m.span()) for m in _word_pattern().finditer(text.replace("’", "'"))]


def _tokenize_gaps(gaps: Sequence[str], tokenizer: Tokenizer) -> list[list[str]]:
    """The tokens of the text before, between and after the matches."""
    if tokenizer.kind != "moses":
        return [tokenizer.tokenize(gap) for gap in gaps]
    # Moses marks joins by what stands beside them, so a word stands in for each match.
    stand_in, text = "xterm0z", "".join(gaps).lower()
    while stand_in in text:
        stand_in = stand_in.replace("0", "00")
    marked = " ".join(tokenizer.tokenize(stand_in.join(gaps)))
    joined = re.sub(rf"(?<=\S)(?={stand_in})|(?<={stand_in})(?=\S)", JOIN, marked)
    return [[token for token in gap.split() if token != JOIN] for gap in joined.split(stand_in)]


def _spell(term: str, tokenizer: Tokenizer) -> list[str]:
    """Tokens that detokenize to exactly `term`, as a word of its own."""
    tokens = replace(tokenizer, lowercase=False).tokenize(term)
    return [SPACE, *tokens] if tokenizer.kind == "char" else tokens
