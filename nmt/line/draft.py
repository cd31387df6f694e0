"""A sentence's translation as a list of words, while spans, marks and tags are put in place."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nmt.line.loops import first_copies
from nmt.line.markup import Tag, place_accelerator
from nmt.line.numbers import LITERAL
from nmt.line.segments import Kept
from nmt.line.spans import WORD, unmask
from nmt.line.words import COMPOUND, LETTER_AT
from nmt.rare.dictionary import Dictionary
from nmt.rare.locate import Evidence
from nmt.rare.restore import Replacement
from nmt.text.marks import JOIN, bare

_SURE_LINK = 20  # a span outweighs this many words that attention links


@dataclass(slots=True)
class Word:
    token: str  # with its join marks; spans and tags are masked
    row: int = -1  # among the model's words, if it wrote this one
    source: int = -1  # the source word that it is known to stand for
    masked: tuple[str, ...] = ()  # the text behind each mask


def draft(
    evidence: Evidence,
    replacements: Iterable[Replacement],
    written: Mapping[int, int],
    kept: Mapping[int, Kept],
) -> list[Word]:
    """The model's words with the `replacements` made. Some it has `written` for a source word."""
    own = [Word(token, j, written.get(j, -1)) for j, token in enumerate(evidence.words)]
    words, done = [], 0
    for found in replacements:
        words += own[done : found.position]
        done, i = found.position + (found.marker is not None), found.source_position
        if i is not None:
            words += (Word(token, source=i) for token in found.tokens)
    words += own[done:]
    # %s and %d take their values in turn, so they fill their places in the source's order.
    ordered = (i for i in sorted(kept) if kept[i].kind == "ordered")
    for word in words:
        if word.source in kept:
            word.source = next(ordered) if kept[word.source].kind == "ordered" else word.source
            word.token = _within_joins(word.token, WORD) if word.row >= 0 else WORD
            word.masked = (kept[word.source].text,)
    return words


def without_loops(words: Sequence[Word]) -> list[Word]:
    keys = [
        str(j) if _is_fragile(word) else bare(word.token).lower() for j, word in enumerate(words)
    ]
    return [words[j] for j in first_copies(keys)]


def space_spans(words: Sequence[Word], source: Sequence[str], strict: bool) -> None:
    """A span or number touches a word only as it did in the source, as in `{0}px`.

    With `strict` it touches no mark of the model's either, since that could change how it reads.
    Nor may a mark touch the next word, which could make a new address or placeholder.
    """
    for left, right in pairwise(words):
        fragile = [word for word in (left, right) if _is_fragile(word)]
        if not (fragile or strict):
            continue
        last, first = bare(left.token)[-1:], bare(right.token)[:1]
        if fragile and _touched(left, right, source):
            left.token = left.token.rstrip(JOIN) + JOIN
            continue
        if strict:
            apart = bool(fragile or (LETTER_AT(first) and last in ".:/-"))
        else:
            placed = any(word.row < 0 for word in fragile)
            apart = placed and all(end in (WORD, "%") or LETTER_AT(end) for end in (last, first))
        if apart:
            left.token, right.token = left.token.rstrip(JOIN), right.token.lstrip(JOIN)


def _touched(left: Word, right: Word, source: Sequence[str]) -> bool:
    """Whether two neighbours were copied from the source, and had no space between them there."""
    i = left.source if left.source >= 0 else right.source - 1
    if not 0 <= i < len(source) - 1 or not (source[i].endswith(JOIN) or source[i + 1][0] == JOIN):
        return False
    return all(
        word.source == at if word.masked else bare(word.token) == bare(source[at])
        for at, word in ((i, left), (i + 1, right))
    )


def link(words: Sequence[Word], evidence: Evidence, dictionary: Dictionary) -> np.ndarray:
    """How much each word translates each source word, [T, S]."""
    width = len(evidence.source)
    if evidence.attention is None:
        places = (np.arange(len(words))[:, None] + 0.5) / len(words) * width - 0.5
        links = np.exp(-2 * np.abs(places - np.arange(width)))
    else:
        links = np.full((len(words), width), 1e-3)
        own = [j for j, word in enumerate(words) if word.row >= 0]
        links[own] += evidence.attention[[words[j].row for j in own]]
    bonus = 2 if evidence.attention is None else 0.1  # for a word that the dictionary expects
    rows: dict[str, list[int]] = {}
    for j, word in enumerate(words):
        rows.setdefault(bare(word.token).lower(), []).append(j)
    for i, theirs in enumerate(evidence.source):
        likely = {bare(word).lower() for word in (theirs, *dictionary.likeliest(theirs))}
        for ours in likely & rows.keys():
            links[rows[ours], i] = 3 * links[rows[ours], i] + bonus
    links /= links.sum(1, keepdims=True)
    for j, word in enumerate(words):
        if word.source >= 0:
            links[j] = 0
            links[j, word.source] = _SURE_LINK if word.masked else 1
    return links


def insert_marks(words: list[Word], marks: Iterable[Tag]) -> None:
    """Brackets and quotation marks, each joined to what it holds."""
    for at, mark, opens, _ in reversed(list(marks)):
        words.insert(at, Word(mark + JOIN if opens else JOIN + mark))


def insert_tags(words: Sequence[Word], tags: Iterable[Tag]) -> None:
    """Tags go inside a word's join marks: a closer on the word before it, others on the next."""
    before: dict[int, list[str]] = {}
    after: dict[int, list[str]] = {}
    for at, text, opens, touches in tags:
        if at == len(words) or (at > 0 and not opens and at not in before):
            after.setdefault(at - 1, []).append(text)
        else:
            before.setdefault(at, []).append(text)
            if touches and at > 0 and (at - 1 in after or words[at - 1].masked):
                words[at].token = JOIN + words[at].token.lstrip(JOIN)
    for j in before.keys() | after.keys():
        word, left, right = words[j], before.get(j, []), after.get(j, [])
        word.token = _within_joins(
            word.token, WORD * len(left) + bare(word.token) + WORD * len(right)
        )
        word.masked = (*left, *word.masked, *right)
        if right and j + 1 < len(words) and COMPOUND.match(words[j + 1].token):
            word.token = word.token.rstrip(JOIN) + JOIN


def unmasked(text: str, words: Iterable[Word], accelerator: str = "") -> str:
    """The words' masked `text`, with its accelerator, spans and tags."""
    if accelerator:
        sign, key = accelerator[0], accelerator[1:]
        at = place_accelerator(text, key)
        # Chinese and Japanese menus give the key after the words.
        text = f"{text}({sign}{key.upper()})" if at is None else text[:at] + sign + text[at:]
    return unmask(text, (each for word in words for each in word.masked))


def _is_fragile(word: Word) -> bool:
    return bool(word.masked or LITERAL.search(word.token))


def _within_joins(token: str, text: str) -> str:
    return JOIN * token.startswith(JOIN) + text + JOIN * token.endswith(JOIN)
