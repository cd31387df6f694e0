"""A test set in groups by its words, and the words that each system gets right."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from nmt.evaluation import words
from nmt.evaluation.contrast import better_ngrams
from nmt.evaluation.groups import Group, by_count, by_rarity
from nmt.settings.evaluation import EvaluateSettings

_LENGTH_BINS = 9
_UNKNOWN_BINS = range(9)


def by_words(
    sources: Sequence[str] | None,
    references: Sequence[Sequence[str]],
    outputs: Mapping[str, Sequence[str]],
    counts: Sequence[words.Frequencies],
    unknown: Sequence[words.Words] | None,
    settings: EvaluateSettings,
) -> tuple[dict[str, list[Group]], dict[str, Any]]:
    """`counts` are of each side's words. Without sources, lines are grouped by their reference."""
    split = partial(words.split_words, lowercase=settings.lowercase)
    own = list(map(words.split_words, sources or references[0]))
    expected = [list(map(split, lines)) for lines in references]
    produced = {name: list(map(split, lines)) for name, lines in outputs.items()}
    starts = [1 + i * settings.length_step for i in range(_LENGTH_BINS)]
    groups = {
        "length": by_count(list(map(len, own)), starts),
        "rarity": by_rarity(list(map(counts[0 if sources else 1].mean_rank, own))),
    }
    copied: dict[str, Sequence[words.Words]] = {}
    if sources:
        copied = {"names": list(map(words.names, own)), "numbers": list(map(words.numbers, own))}
    if unknown:
        copied["unknown"] = unknown
        groups["unknown"] = by_count(list(map(len, unknown)), _UNKNOWN_BINS)
    found: dict[str, Any] = {
        "word_accuracy": words.accuracy_by_frequency(expected[0], produced, counts[1]),
        "survival": {
            kind: words.survival(candidates, expected, produced, settings.lowercase)
            for kind, candidates in copied.items()
        },
    }
    if len(pair := list(produced)[:2]) == 2:
        leads = better_ngrams(expected[0], produced[pair[0]], produced[pair[1]])
        found["better_ngrams"] = dict(zip(pair, leads, strict=True))
    return groups, found
