"""From a model's output with markers to words: locate each one's source word, then render it."""

import json
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from nmt.errors import UserError
from nmt.rare.attention import DECIMALS
from nmt.rare.dictionary import Dictionary
from nmt.rare.locate import Evidence, Finding, Place
from nmt.rare.rendering import is_name_or_number, translate_word
from nmt.rare.schemes import SCHEMES, word_steps
from nmt.settings.rare import RestoreSettings, SchemeName
from nmt.text.case import capitalize
from nmt.text.spelling import OpenVocabulary
from nmt.text.vocabulary import Vocabulary, is_reserved

Method = Literal["dictionary", "copy", "glossary", "deleted"]
Terms = Mapping[int, Sequence[str]]

# The attention to a term that makes a word a guess at it, and the same if the dictionary agrees.
_GUESS, _LISTED_GUESS = 0.5, 0.1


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
        self._spelled: Container[str] = ()  # which the model translates, and so may seem to drop
        if isinstance(source_vocabulary, OpenVocabulary):
            self.vocabulary, self._spelled = source_vocabulary.whole, source_vocabulary
        if source_vocabulary is None and self.scheme.needs_source_vocabulary:
            raise UserError(f"The scheme {scheme} counts unknown words. Give --source-vocab.")

    def restore(
        self, source: Sequence[str], hypothesis: Sequence[str], attention: np.ndarray | None = None
    ) -> Restored:
        """Words for `hypothesis`. `attention` has a row for each of its tokens, [T, S]."""
        if (
            self.vocabulary
            and self.vocabulary.knows(source)
            and not any(map(is_reserved, hypothesis))
        ):
            return Restored(list(hypothesis), [])
        evidence = self.gather(source, hypothesis, attention)
        replacements = self.settle(evidence, {})
        return Restored(_apply(replacements, evidence.words), replacements)

    def settle(self, evidence: Evidence, terms: Terms) -> list[Replacement]:
        """What becomes of each marker and unknown name, in the output's order.

        `terms` are target tokens that must appear once, by the source position that they translate.
        """
        places = self._place(evidence, terms)
        found = (self._replace(place, evidence.source, evidence.words, terms) for place in places)
        return sorted(
            found, key=lambda r: (r.position, r.marker is not None, r.source_position or 0)
        )

    def gather(
        self, source: Sequence[str], hypothesis: Sequence[str], attention: np.ndarray | None
    ) -> Evidence:
        words, vocabulary = self.scheme.words_only(hypothesis), self.vocabulary
        unknown, translated = [], []
        if vocabulary is not None:
            unknown, missed = vocabulary.unknown(source), set(words).isdisjoint
            listed = enumerate(map(self.dictionary.likeliest, source))
            translated = [i for i, best in listed if not missed(best) and i not in unknown]
        weights = None
        if attention is not None and self.settings.locate != "offset":
            # Rounded as in an attention file, so that restoring from one gives the same words.
            rows = attention if len(words) == len(hypothesis) else attention[word_steps(hypothesis)]
            weights = rows.round(DECIMALS)
        pointers = {}
        if weights is None or self.settings.locate != "attention":
            pointers = self.scheme.pointers(hypothesis, source, unknown)
        return Evidence(source, words, unknown, translated, pointers, weights)

    def _place(self, evidence: Evidence, terms: Terms) -> list[Place]:
        """A place for each marker, term, and unknown name or number."""
        source, words = evidence.source, evidence.words
        places = evidence.locate([j for j, word in enumerate(words) if is_reserved(word)])
        names = set(terms)
        if self.settings.recover:
            unread = (i for i in evidence.unknown if source[i] not in self._spelled)
            names.update(i for i in unread if is_name_or_number(source[i]))
        required = []
        for name in _consecutive(sorted(names)):
            places = evidence.keep_together(name, places)
            if not all(i not in terms and self._is_written(source[i], words) for i in name):
                required.append(name)
        placed = {place.source_position for place in places}
        for name in (name for name in required if name[0] not in placed):
            j = self._guess_at(name, evidence, places) if name[0] in terms else None
            if j is None:
                places += evidence.make_room(name)
            else:
                places.append(Place(j, True, name[0], "nearby"))
                places += (Place(j + 1, False, i, "name") for i in name[1:])
        return places

    def _guess_at(self, name: list[int], evidence: Evidence, places: list[Place]) -> int | None:
        """A word that the model wrote for a term, such as `Drei` for 3, and for nothing else."""
        source, words, candidates = evidence.source, evidence.words, self.dictionary.candidates
        own = {word.lower() for word in candidates(source[name[0]])}
        if evidence.attention is None:
            guesses = [j for j, word in enumerate(words) if word.lower() in own]
        else:
            weights = evidence.attention[:, name].sum(1).tolist()
            bars = (_LISTED_GUESS if word.lower() in own else _GUESS for word in words)
            guesses = [j for j, bar in enumerate(bars) if weights[j] > bar]
        others = (word for i, word in enumerate(source) if guesses and i not in name)
        needed = {each.lower() for word in others for each in (word, *candidates(word)[:5])}
        taken = {place.position for place in places if place.replaces}
        free = (
            j
            for j in guesses
            if j not in taken and words[j].isalpha() and words[j].lower() not in needed
        )
        return max(free, key=lambda j: evidence.weight(j, name[0]), default=None)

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
    return [*tokens, *words[done:]]
