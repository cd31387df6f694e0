"""From a model's output with markers to words: locate each one's source word, then render it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np

from nmt.errors import UserError
from nmt.rare.dictionary import Dictionary
from nmt.rare.locate import Evidence, Finding
from nmt.rare.rendering import is_name_or_number, translate_word
from nmt.rare.schemes import SCHEMES, word_steps
from nmt.settings.rare import RestoreSettings, SchemeName
from nmt.text.vocabulary import Vocabulary, is_reserved

Method = Literal["dictionary", "copy", "glossary", "deleted"]
Terms = Mapping[int, Sequence[str]]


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
        steps = word_steps(hypothesis)
        words = [hypothesis[step] for step in steps]
        markers = [j for j, word in enumerate(words) if is_reserved(word)]
        unknown = [i for i, word in enumerate(source) if i in terms or self._is_unknown(word)]
        if not markers and not unknown:
            return Restored(words, [])
        weights = attention[steps] if attention is not None else None
        if self.settings.locate == "offset":
            weights = None
        use_offsets = weights is None or self.settings.locate != "attention"
        pointers = self.scheme.pointers(hypothesis, source, unknown) if use_offsets else {}
        evidence = Evidence(len(source), words, unknown, pointers, weights)
        places = evidence.locate(markers)
        found = {place.source_position for place in places}
        missing = [
            i
            for i in unknown
            if i not in found
            and (i in terms or (self.settings.recover and is_name_or_number(source[i])))
        ]
        places += list(evidence.make_room(missing, places))
        restored, done = Restored([], []), 0
        for start, end, i, found_by in sorted(
            places, key=lambda p: (p.start, p.end, p.source_position or 0)
        ):
            tokens, method = self._render(source, i, terms)
            restored.tokens.extend([*words[done:start], *tokens])
            old, word = " ".join(words[start:end]) or None, None if i is None else source[i]
            restored.replacements.append(Replacement(start, old, i, word, found_by, tokens, method))
            done = end
        restored.tokens.extend(words[done:])
        return restored

    def _is_unknown(self, word: str) -> bool:
        return self.vocabulary is not None and word not in self.vocabulary

    def _render(
        self, source: Sequence[str], i: int | None, terms: Terms
    ) -> tuple[Sequence[str], Method]:
        if i is None:
            return [], "deleted"
        if i in terms:
            return terms[i], "glossary"
        if translation := translate_word(source[i], self.dictionary, i == 0):
            return translation.split(), "dictionary"
        return [source[i]], "copy"
