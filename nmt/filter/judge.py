"""A verdict on each pair, by what a sample of the corpora teaches."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from nmt.filter.bags import Bags, Floats, Integers, Mask, read_bags
from nmt.filter.language import Languages, Wrong
from nmt.filter.matching import Matcher, threshold
from nmt.formats.reading import Pair

MIN_PAIRS = 100  # different ones, to learn anything from
_MIN_TO_MATCH = 250  # with fewer pairs, several in a hundred translations look unrelated
_SURE = 2  # the log-odds from which a pair counts as a translation


class Verdict(IntEnum):
    translation = 0
    undecided = 1
    # The reasons to drop a pair:
    empty = 2
    untranslated = 3
    wrong_language = 4
    unrelated = 5
    slip = 6


REASONS = {verdict.name: verdict.value for verdict in Verdict if verdict >= Verdict.empty}


class Judge:
    """`verdicts` are those on the sample itself."""

    def __init__(self, sample: Sequence[Pair], corpora: Integers) -> None:
        """`sample` holds different pairs, and `corpora` the rising number of each one's corpus."""
        sides, self._words, lengths = _read(sample, ())
        first = corpora == corpora[0]
        trusted = first if first.sum() >= MIN_PAIRS else np.ones_like(first)
        self._languages = Languages(sides, self._words, trusted)
        wrong = self._languages.judge(sides, self._words, sample)
        used = ~(wrong.copied | wrong.language)
        self._matcher: Matcher | None = None
        scores: Floats = np.zeros(len(sample))
        self._thresholds: dict[int, float] = {}
        if used.sum() >= _MIN_TO_MATCH:
            decoys = _decoys(used, corpora)
            self._matcher = Matcher(sides, lengths, len(self._words), used, decoys)
            scores, decoy_scores = self._matcher.scores, self._matcher.decoy_scores
            for corpus in np.unique(corpora).tolist():
                own = used & (corpora == corpus)
                own = own if own.sum() >= MIN_PAIRS else used
                self._thresholds[corpus] = threshold(scores[own], decoy_scores[own])
        self.verdicts = self._verdicts(wrong, scores, corpora)

    def judge(self, pairs: Sequence[Pair], corpora: Integers) -> Integers:
        """The verdicts on pairs that are not in the sample."""
        sides, words, lengths = _read(pairs, self._words)
        scores = self._matcher.score(sides, lengths) if self._matcher else np.zeros(len(pairs))
        return self._verdicts(self._languages.judge(sides, words, pairs), scores, corpora)

    def _verdicts(self, wrong: Wrong, scores: Floats, corpora: Integers) -> Integers:
        limits = np.array([self._thresholds.get(corpus, -np.inf) for corpus in corpora.tolist()])
        cases = {
            Verdict.untranslated: wrong.untranslated,
            Verdict.wrong_language: wrong.language,
            Verdict.unrelated: (scores < limits) & ~wrong.copied,
            Verdict.translation: scores > _SURE,
        }
        return np.select(list(cases.values()), list(cases), Verdict.undecided).astype(np.uint8)


def _read(pairs: Sequence[Pair], known: Sequence[str]) -> tuple[list[Bags], list[str], Integers]:
    sides = list(zip(*pairs, strict=True))
    return *read_bags(sides, known), np.array([list(map(len, lines)) for lines in sides])


def _decoys(used: Mask, corpora: Integers) -> Integers:
    """For each used line, another of its own corpus."""
    decoys, generator = np.arange(len(used)), np.random.default_rng(0)
    for corpus in np.unique(corpora):
        lines = generator.permutation(np.flatnonzero(used & (corpora == corpus)))
        decoys[lines] = np.roll(lines, 1)
    return decoys
