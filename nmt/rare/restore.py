"""From a model's output with markers to words: locate each one's source word, then render it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np

from nmt.errors import UserError
from nmt.rare.dictionary import Dictionary
from nmt.rare.locate import locate
from nmt.rare.schemes import SCHEMES, word_steps
from nmt.settings.rare import RestoreSettings, SchemeName
from nmt.text.vocabulary import Vocabulary, is_reserved

Finding = Literal["offset", "attention", "both", "nearby", "recovered", "nothing"]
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
        steps = word_steps(hypothesis)
        words = [hypothesis[step] for step in steps]
        markers = [j for j, word in enumerate(words) if is_reserved(word)]
        known = self.vocabulary
        unknown = np.array([known is not None and w not in known for w in source], dtype=bool)
        pointers = self.scheme.pointers(hypothesis, source, np.flatnonzero(unknown).tolist())
        located = locate(
            markers, pointers, None if attention is None else attention[steps], unknown
        )
        slots: list[Sequence[str]] = [[] if is_reserved(word) else [word] for word in words]
        for j, i in located.items():
            slots[j] = terms.get(i) or self.dictionary.candidates(source[i])[:1] or [source[i]]
        slots += [term for i, term in terms.items() if i not in located.values()]
        return Restored([token for slot in slots for token in slot], [])
