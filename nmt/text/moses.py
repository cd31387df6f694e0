"""Moses' words, as sacremoses splits them and with join marks that make the split reversible.

    He said: "don't".   >   He said ￭: "￭ don ￭'t ￭" ￭.

Moses' rules barely look past a space, so each distinct chunk between spaces is split once, and
remembered together with the little context that matters. They barely look at spelling either,
so `(l'eau),` and `(l'air),` share one answer.
"""

import re
from collections.abc import Callable
from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import Any

from nmt.text.languages import UNSPACED
from nmt.text.lines import single_spaced
from nmt.text.marks import ESCAPES, JOIN, bare

__all__ = ["JOIN", "bare", "marked_words", "moses_detokenize", "moses_tokens", "plain_words"]

_MAX_REMEMBERED = 400_000  # chunks
_MAX_REMEMBERED_LENGTH = 50  # characters; longer chunks seldom come again
# Rules for these consume the space between them, so neither chunk can be split alone.
_ENTANGLED = re.compile(r"[',] [',]")
_CONTROL = re.compile(r"[\x00-\x1f]")
_WORD = re.compile("[A-Za-zÀ-ÖØ-öø-ɏά-ώΑ-ΡΣ-ΩЀ-џ]{2,}")  # Latin, Greek, Cyrillic
_ANY_WORD = "ƀƀ"  # an abbreviation in no language
_EDGE = "\n"  # in a key, the start or end of the line


def moses_tokens(line: str, language: str) -> list[str]:
    """Exactly `MosesTokenizer(language).tokenize(line, escape=False)`."""
    return plain_words(line, language).split()


def plain_words(line: str, language: str) -> str:
    """`moses_tokens`, with spaces between them."""
    splitter = _splitter(language)
    line = single_spaced(line)
    if _ENTANGLED.search(line) or (not line.isprintable() and _CONTROL.search(line)):
        return " ".join(splitter.split(line))
    return splitter.by_chunk(line, splitter.plain)


def marked_words(line: str, language: str) -> str:
    """A normalized line with spaces between its tokens, and a mark for each space added."""
    # Moses' rules for these two take whole clauses, full stop included, for words.
    splitter = _splitter("" if language in ("zh", "ja") else language)
    if _ENTANGLED.search(line):
        return splitter.mark("", line, "")
    return splitter.by_chunk(line, splitter.marked)


def moses_detokenize(tokens: list[str], language: str) -> str:
    """Moses' guess at the text behind unmarked tokens."""
    try:
        return _detokenizer(language).detokenize(tokens, unescape=False)
    except TypeError:  # sacremoses' Czech rule for `je' - li` crashes
        return _detokenizer("").detokenize(tokens, unescape=False)


class _Memo(dict[str, str]):
    """Tokenized chunks. A key is `[EDGE]chunk[EDGE]`, or `chunk neighbour` after a period."""

    def __init__(self, split: Callable[[str, str, str], str], abbreviations: set[str]) -> None:
        self.split, self.abbreviations = split, abbreviations

    def __missing__(self, key: str) -> str:
        words = _WORD.findall(key)
        shape = _WORD.sub(_ANY_WORD, key)
        if shape == key or self._spelling_matters(key, words):
            chunk, _, neighbour = key.strip(_EDGE).partition(" ")
            before = "" if key[0] == _EDGE else "X"
            after = "" if key[-1] == _EDGE else neighbour or "X"
            tokens = self.split(before, chunk, after)
        else:
            tokens = self[shape].replace("%", "%%").replace(_ANY_WORD, "%s") % tuple(words)
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        if len(key) <= _MAX_REMEMBERED_LENGTH:
            self[key] = tokens
        return tokens

    def _spelling_matters(self, key: str, words: list[str]) -> bool:
        abbreviated = "." in key and not self.abbreviations.isdisjoint(words)
        return abbreviated or "'s" in key or "DOTMULTI" in key


class _Splitter:
    """One language's sacremoses tokenizer, and what it has already answered."""

    def __init__(self, language: str) -> None:
        from sacremoses import MosesTokenizer

        self.moses = moses = MosesTokenizer(language)
        self.letters, self.lower = frozenset(moses.IsAlnum), frozenset(moses.IsLower)
        alphabet = frozenset(moses.IsAlpha)
        # sacremoses builds these large sets anew on every call.
        moses.islower = self.lower.issuperset
        moses.isanyalpha = lambda text: not alphabet.isdisjoint(text)
        abbreviations = set(_WORD.findall(" ".join(moses.NONBREAKING_PREFIXES)))
        self.plain = _Memo(lambda *texts: " ".join(self.split_between(*texts)), abbreviations)
        self.marked = _Memo(self.mark, abbreviations)

    @cached_property
    def unspaced(self) -> Any:
        """Matches one character, with its accents, of a script that is written without spaces."""
        import regex

        return regex.compile(rf"({UNSPACED}\p{{M}}*)")

    def split(self, text: str) -> list[str]:
        return self.moses.tokenize(text, escape=False)

    def split_between(self, before: str, text: str, after: str) -> list[str]:
        """The tokens of `text` between two one-letter words, either of which may be missing."""
        tokens = self.split(f"{before} {text} {after}")
        return tokens[len(before) : len(tokens) - len(after)]

    def by_chunk(self, line: str, memo: _Memo) -> str:
        if not line:
            return ""
        keys = line.split(" ")
        if ". " in line:  # whether a period is split off depends on how the next chunk starts
            for i, (key, following) in enumerate(pairwise(keys)):
                if key[-1] == ".":
                    first = following[0]
                    keys[i] += " x" if first in self.lower else " 0" if "0" <= first <= "9" else ""
        if line[0] in "',":
            keys[0] = _EDGE + keys[0]
        if line[-1] in "',":
            keys[-1] += _EDGE
        return " ".join(map(memo.__getitem__, keys))

    def mark(self, before: str, text: str, after: str) -> str:
        # Moses deletes control characters and rewrites DOTMULTI. It is shown stand-ins of the
        # same length, and only says where to cut.
        harmless = _CONTROL.sub("*", text).replace("DOTMULTI", "DOTMULTX")
        lengths = map(len, self.split_between(before, harmless, after))
        marked = []
        for chunk in text.split(" "):
            cuts = [0]
            for end in accumulate(lengths):
                cuts.append(end)
                if end == len(chunk):
                    break
            tokens = [chunk[start:end] for start, end in pairwise(cuts)]
            if not chunk.isascii():
                tokens = [part for token in tokens for part in self.unspaced.split(token) if part]
            marked += self._mark_joins(tokens)
        return " ".join(marked)

    def _mark_joins(self, tokens: list[str]) -> list[str]:
        """Mark each join within a chunk on its punctuation side, so that words stay bare."""
        marked = [ESCAPES.get(token, token) for token in tokens]
        unspaced = [not token.isascii() and bool(self.unspaced.match(token)) for token in tokens]
        words = [
            not character and not self.letters.isdisjoint(token)
            for token, character in zip(tokens, unspaced, strict=True)
        ]
        first_word = words.index(True) if any(words) and not any(unspaced) else 0
        for i, (left, right) in enumerate(pairwise(tokens)):
            elided = left[-1] not in self.letters and right[0] in self.letters  # l'eau
            if i < first_word or (words[i + 1] and (elided or not words[i])):
                marked[i] += JOIN
            else:
                marked[i + 1] = JOIN + marked[i + 1]
        return marked


_splitter = cache(_Splitter)


@cache
def _detokenizer(language: str) -> Any:
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(language)
