"""Brackets and quotation marks. A model writes its own, and these are replaced if any is lost."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from nmt.line.markup import Tag
from nmt.text.marks import JOIN

_QUOTES = '"“”„«»「」『』'
_PARTNERS = dict(zip('"“„«»', '"”“»«', strict=True))
_OPENERS, _CLOSERS = "([（【", ")]）】"
_ANY = re.compile(f"[{re.escape(_QUOTES + _OPENERS + _CLOSERS)}]")
_PUNCTUATION = re.compile(r"[^\w⟦]+")  # a token; the marks inside a span or a word are its own


def broken_marks(source: Sequence[str], output: Sequence[str]) -> str:
    """Those of which the output lacks any, or has half a pair too many. It may add whole pairs."""
    if not _ANY.search("".join([*source, *output])):
        return ""
    theirs, ours = ([mark for _, mark in _marks(words)] for words in (source, output))
    quotes, opened, closed = (
        sum(mark in kind for mark in ours) - sum(mark in kind for mark in theirs)
        for kind in (_QUOTES, _OPENERS, _CLOSERS)
    )
    brackets = (_OPENERS + _CLOSERS) * (opened < 0 or opened != closed)
    return brackets + _QUOTES * (quotes < 0 or quotes % 2)


def without_marks(token: str, marks: str) -> str:
    """Nothing, for a token that has nothing else."""
    if not _PUNCTUATION.fullmatch(token):
        return token
    rest = "".join(character for character in token if character not in marks)
    return rest if rest.strip(JOIN) else ""


def as_tags(source: Sequence[str], marks: str) -> list[Tag]:
    """The source's `marks`, each pair around its words and itself."""
    found = [(i, mark) for i, mark in _marks(source) if mark in marks]
    quotes = [i for i, mark in found if mark in _QUOTES]
    # Which way a quotation mark faces depends on the language, so they are taken in turn.
    inside = len(quotes) % 2 == 1 and _looks_closing(source[quotes[0]])
    tags = []
    for i, mark in found:
        inside ^= mark in _QUOTES
        opens = inside if mark in _QUOTES else mark in _OPENERS
        tags.append(Tag(i + (not opens), mark, opens))
    return tags


def usual_quotes(vocabulary: Iterable[str]) -> str:
    """The commonest opening quotation mark and its partner, if that pair is written unspaced."""
    openers = (word for word in vocabulary if word[0] in _PARTNERS and word[1:] in ("", JOIN))
    word = next(openers, "")
    return word[0] + _PARTNERS[word[0]] if word.endswith(JOIN) else ""


def requoted(tag: Tag, quotes: str) -> Tag:
    return tag._replace(text=quotes[not tag.opens]) if quotes and tag.text in _QUOTES else tag


def _looks_closing(token: str) -> bool:
    faces_left = token[0] == JOIN or unicodedata.category(token[0]) in ("Pe", "Pf")
    return faces_left and token[-1] != JOIN


def _marks(words: Sequence[str]) -> Iterable[tuple[int, str]]:
    for i, word in enumerate(words):
        if not word.isalpha() and _PUNCTUATION.fullmatch(word):
            yield from ((i, mark) for mark in _ANY.findall(word))
