"""From a model's output with markers to words: locate each one's source word, then render it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np
import regex

from nmt.errors import UserError
from nmt.rare.attention import DECIMALS
from nmt.rare.dictionary import Dictionary
from nmt.rare.locate import Evidence, Finding, Place
from nmt.rare.rendering import capitalize, is_name_or_number, translate_word
from nmt.rare.schemes import SCHEMES, word_steps
from nmt.settings.rare import RestoreSettings, SchemeName
from nmt.text.languages import UNSPACED
from nmt.text.marks import SPACE
from nmt.text.vocabulary import Vocabulary, is_reserved

Method = Literal["dictionary", "copy", "glossary", "deleted"]
Terms = Mapping[int, Sequence[str]]

_SPACED_LETTERS = regex.compile(rf"(?V1)[\w--{UNSPACED}]+")


class Replacement(NamedTuple):
    """What became of one marker, or of a source word that had none."""

    position: int  # among the words of the unrestored output
    marker: str | None  # or the function word that was dropped; None for an insertion
    source_position: int | None
    source_word: str | None
    found_by: Finding
    tokens: Sequence[str]
    method: Method


class Restored(NamedTuple):
    tokens: list[str]
    replacements: list[Replacement]


def format_trace(line: int, replacements: Iterable[Replacement]) -> Iterator[str]:
    """One JSON object for each replacement in an input line, numbered from 1."""
    for replacement in replacements:
        yield json.dumps({"line": line, **replacement._asdict()}, ensure_ascii=False)


class Restorer:
    def __init__(
        self,
        scheme: SchemeName,
        dictionary: Dictionary,
        source_vocabulary: Vocabulary | None,
        settings: RestoreSettings,
    ) -> None:
        self.scheme, self.dictionary = SCHEMES[scheme], dictionary
        self.vocabulary, self.settings = source_vocabulary, settings
        if source_vocabulary is None and self.scheme.needs_source_vocabulary:
            raise UserError(f"The scheme {scheme} counts unknown words. Give --source-vocab.")

    def restore(
        self,
        source: Sequence[str],
        hypothesis: Sequence[str],
        attention: np.ndarray | None = None,
        terms: Terms = MappingProxyType({}),
    ) -> Restored:
        """Words for `hypothesis`. `attention` has a row for each of its tokens, [T, S].

        `terms` are target tokens that must appear, by the source position that they translate.
        """
        evidence = self._gather(source, hypothesis, attention, terms)
        words = evidence.words
        places = self._place(evidence, terms)
        replacements = [self._replace(place, source, words, terms) for place in places]
        replacements.sort(key=lambda r: (r.position, r.marker is not None, r.source_position or 0))
        return Restored(_apply(replacements, words), replacements)

    def _gather(
        self,
        source: Sequence[str],
        hypothesis: Sequence[str],
        attention: np.ndarray | None,
        terms: Terms,
    ) -> Evidence:
        words, vocabulary = self.scheme.words_only(hypothesis), self.vocabulary
        unknown, translated, written = [], [], set(words)
        for i, word in enumerate(source):
            if i in terms or (vocabulary is not None and word not in vocabulary):
                unknown.append(i)
            elif vocabulary and not written.isdisjoint(self.dictionary.candidates(word)[:3]):
                translated.append(i)
        weights = None
        if attention is not None and self.settings.locate != "offset":
            # Rounded as in an attention file, so that restoring from one gives the same words.
            weights = attention[word_steps(hypothesis)].round(DECIMALS)
        pointers = {}
        if weights is None or self.settings.locate != "attention":
            pointers = self.scheme.pointers(hypothesis, source, unknown)
        return Evidence(source, words, unknown, translated, pointers, weights)

    def _place(self, evidence: Evidence, terms: Terms) -> list[Place]:
        """A place for each marker, term, and unknown name or number."""
        source, words = evidence.source, evidence.words
        places = evidence.locate([j for j, word in enumerate(words) if is_reserved(word)])
        required = [[i] for i in terms]
        if self.settings.recover:
            names = (i for i in evidence.unknown if i not in terms and is_name_or_number(source[i]))
            for name in _consecutive(names):
                places = evidence.keep_together(name, places)
                if not all(self._is_written(source[i], words) for i in name):
                    required.append(name)
        placed = {place.source_position for place in places}
        missing = (span for span in required if span[0] not in placed)
        return places + [place for span in missing for place in evidence.make_room(span)]

    def _is_written(self, word: str, output: Sequence[str]) -> bool:
        """Whether the model wrote an unknown word anyway, as a target word that it does know."""
        return not is_reserved(word) and (translate_word(word, self.dictionary) or word) in output

    def _replace(
        self, place: Place, source: Sequence[str], words: Sequence[str], terms: Terms
    ) -> Replacement:
        j, replaces, i, found_by = place
        marker = words[j] if replaces else None
        if i is None:
            return Replacement(j, marker, None, None, found_by, [], "deleted")
        if i in terms:
            if _is_pieces(terms[i]) and not replaces:
                j = _word_start(words, j)
            return Replacement(j, marker, i, source[i], found_by, terms[i], "glossary")
        if translation := translate_word(source[i], self.dictionary, _starts_sentence(source, i)):
            if j == 0 and source[i][0].isupper():
                translation = capitalize(translation)
            return Replacement(j, marker, i, source[i], found_by, translation.split(), "dictionary")
        return Replacement(j, marker, i, source[i], found_by, [source[i]], "copy")


def _consecutive(positions: Iterable[int]) -> Iterator[list[int]]:
    for _, run in groupby(enumerate(positions), key=lambda pair: pair[1] - pair[0]):
        yield [position for _, position in run]


def _starts_sentence(source: Sequence[str], i: int) -> bool:
    """Whether only punctuation, such as a quotation mark or a dash, comes before."""
    return not any(character.isalnum() for token in source[:i] for character in token)


def _apply(replacements: Iterable[Replacement], words: Sequence[str]) -> list[str]:
    tokens: list[str] = []
    done = 0
    for replacement in replacements:
        tokens += [*words[done : replacement.position], *replacement.tokens]
        done = replacement.position + (replacement.marker is not None)
        word_follows = done < len(words) and words[done][0].isalnum()
        if word_follows and replacement.method == "glossary" and _is_pieces(replacement.tokens):
            tokens.append(SPACE)
    return [*tokens, *words[done:]]


def _is_pieces(term: Sequence[str]) -> bool:
    return "".join(term).startswith(SPACE)


def _word_start(pieces: Sequence[str], j: int) -> int:
    """Step back out of a word, so that a term does not split it. Unspaced scripts have no words."""
    while 0 < j < len(pieces) and _SPACED_LETTERS.fullmatch(pieces[j - 1][-1] + pieces[j][0]):
        j -= 1
    return j
