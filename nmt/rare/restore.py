"""From a model's output with markers to words: locate each one's source word, then render it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np

from nmt.errors import UserError
from nmt.rare.dictionary import Dictionary
from nmt.rare.locate import Evidence, Finding, Place
from nmt.rare.rendering import is_name_or_number, translate_word
from nmt.rare.schemes import SCHEMES, word_steps
from nmt.settings.rare import RestoreSettings, SchemeName
from nmt.text.marks import SPACE
from nmt.text.vocabulary import Vocabulary, is_reserved

Method = Literal["dictionary", "copy", "glossary", "deleted"]
Terms = Mapping[int, Sequence[str]]

_SPACED_LETTERS = re.compile(r"[^\W\u0e00-\u0eff\u2e80-\u9fff]+")  # not Thai, Lao, kana or Han


class Replacement(NamedTuple):
    """What became of one marker, or of a source word that had none."""

    position: int  # among the words of the unrestored output
    marker: str | None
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
        places = evidence.locate([j for j, word in enumerate(words) if is_reserved(word)])
        missing = self._missing(source, evidence, places, terms)
        places += list(evidence.make_room(missing, places))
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
        vocabulary, locate = self.vocabulary, self.settings.locate
        unknown = [
            i
            for i, word in enumerate(source)
            if i in terms or (vocabulary is not None and word not in vocabulary)
        ]
        weights = (
            None if attention is None or locate == "offset" else attention[word_steps(hypothesis)]
        )
        pointers = {}
        if weights is None or locate != "attention":
            pointers = self.scheme.pointers(hypothesis, source, unknown)
        return Evidence(len(source), self.scheme.words_only(hypothesis), unknown, pointers, weights)

    def _missing(
        self, source: Sequence[str], evidence: Evidence, places: Sequence[Place], terms: Terms
    ) -> list[int]:
        """The source words that no marker took, but that have to be in the output."""
        found = {place.source_position for place in places}
        return [
            i
            for i in evidence.unknown
            if i not in found
            and (i in terms or (self.settings.recover and is_name_or_number(source[i])))
        ]

    def _replace(
        self, place: Place, source: Sequence[str], words: Sequence[str], terms: Terms
    ) -> Replacement:
        j, replaces, i, found_by = place
        marker = words[j] if replaces else None
        if i is None:
            return Replacement(j, marker, None, None, found_by, [], "deleted")
        if i in terms:
            if _is_pieces(terms[i]) and not (marker and is_reserved(marker)):
                j, marker = _word_start(words, j), None
            return Replacement(j, marker, i, source[i], found_by, terms[i], "glossary")
        if translation := translate_word(source[i], self.dictionary, i == 0):
            return Replacement(j, marker, i, source[i], found_by, translation.split(), "dictionary")
        return Replacement(j, marker, i, source[i], found_by, [source[i]], "copy")


def _apply(replacements: Iterable[Replacement], words: Sequence[str]) -> list[str]:
    tokens: list[str] = []
    done = 0
    for replacement in replacements:
        tokens += [*words[done : replacement.position], *replacement.tokens]
        done = replacement.position + (replacement.marker is not None)
        if _is_pieces(replacement.tokens) and "".join(words[done : done + 1])[:1].isalnum():
            tokens.append(SPACE)
    return [*tokens, *words[done:]]


def _is_pieces(term: Sequence[str]) -> bool:
    return "".join(term).startswith(SPACE)


def _word_start(pieces: Sequence[str], j: int) -> int:
    """Step back out of a word, so that a term does not split it. Unspaced scripts have no words."""
    while 0 < j < len(pieces) and _SPACED_LETTERS.fullmatch(pieces[j - 1][-1] + pieces[j][0]):
        j -= 1
    return j
