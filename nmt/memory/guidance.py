"""Close matches improve a model's translation, with no more of the model than its scores.

The candidates are the model's draft, the matches, their mended forms, and then crosses of the
best so far with each of those. A candidate's value is its log-probability, plus a reward for each
n-gram that a match has for words that the sentence has too (Zhang et al. 2018). It gains by the
draft's words for what the best match lacks, and loses by a match's words for what the sentence does
not say.
"""

from collections.abc import Callable, Iterable, Sequence
from heapq import nlargest
from itertools import islice, repeat

import numpy as np

from nmt.memory.mending import Example, Linked, Tokens, crossings
from nmt.results import Score
from nmt.text.marks import bare

# Chosen on the dev sets of OmegaT's memory and of Multi30k. Rewards are in nats.
_ORDER = 4
_REWARD = 4.0  # for an n-gram, times the trust in its match
# These three count in such rewards. A word that is put in, such as `not`, breaks six n-grams.
_NEW = 8.0  # for a word of the draft
_SURELY_NEW = 30.0  # for one that the dictionary vouches for, or that is a copy
_STALE = 3.0  # against a word of a match
_ROUNDS = 2
_CROSSES = 4  # that are scored in each

# Its words, and which of its occurrences this is, so that repeating one earns nothing.
Gram = tuple[Tokens, int]


class Choice:
    """The search for one sentence's translation."""

    def __init__(self, draft: Linked, score: Score, examples: Sequence[Example]) -> None:
        self.source, self.best, self.score = draft.source, draft.target, score
        self.shared = sorted({i for example in examples for i in example.shared})
        self._rewards = _rewards(draft, examples)
        # Each word is refunded what the draft's cost, or the shortest candidate would win.
        self._refund = -score.log_probability / len(score.token_scores)
        self._value = score.log_probability + self._reward(self.best)
        options = [*(each.mended for each in examples), *(each.target for each in examples)]
        self._parents = list(dict.fromkeys([draft.target, *filter(None, options)]))
        self._tried = {(), *self._parents}
        self.candidates = self._parents[1:]
        if examples[0].trust == 1:  # the same words, whose translation is approved
            self.candidates, self._value, self._parents = [examples[0].target], -np.inf, []

    def take(self, scores: Iterable[Score]) -> None:
        """Choose by the candidates' scores, and make the next candidates if one was better."""
        before = self.best
        for tokens, score in zip(self.candidates, scores, strict=True):
            if (value := score.log_probability + self._reward(tokens)) > self._value:
                self.best, self.score, self._value = tokens, score, value
        self.candidates = []
        if self.best != before or len(self._tried) == len(self._parents) + 1:
            crosses = (new for parent in self._parents for new in crossings(self.best, parent))
            fresh = (new for new in dict.fromkeys(crosses) if new not in self._tried)
            self.candidates = nlargest(_CROSSES, fresh, key=self._reward)
            self._tried.update(self.candidates)

    def _reward(self, tokens: Tokens) -> float:
        return self._refund * len(tokens) + sum(map(self._rewards.get, _grams(tokens), repeat(0)))


def choose(
    choices: Sequence[Choice], score: Callable[[list[tuple[Tokens, Tokens]]], list[Score]]
) -> None:
    """Take all the searches to their ends, scoring each round's candidates together."""
    for _ in range(1 + _ROUNDS):
        scores = iter(score([(c.source, tokens) for c in choices for tokens in c.candidates]))
        for choice in (choices := [choice for choice in choices if choice.candidates]):
            choice.take(islice(scores, len(choice.candidates)))


def _rewards(draft: Linked, examples: Sequence[Example]) -> dict[Gram, float]:
    rewards: dict[Gram, float] = {}
    holding: dict[Gram, float] = {}  # for each word of a match
    for example in examples:
        holds = [1, *example.holds.tolist(), 1]
        for gram, start in _grams(example.target).items():
            share = min(holds[start : start + len(gram[0])])
            rewards[gram] = max(_REWARD * example.trust * share, rewards.get(gram, 0))
            if len(gram[0]) == 1:
                holding[gram] = max(share, holding.get(gram, 0))
    unit = _REWARD * examples[0].trust
    new = [0, *(1 - draft.links[:, examples[0].shared].sum(1)).tolist(), 0]
    for gram, start in _grams(draft.target, order=1).items():
        holding.pop(gram, None)
        if any(map(str.isalnum, gram[0][0])):
            worth = _SURELY_NEW if new[start] == 1 else _NEW * new[start] ** 2
            rewards[gram] = rewards.get(gram, 0) + unit * worth
    for gram, share in holding.items():
        rewards[gram] -= _STALE * unit * (1 - share) ** 2
    return rewards


def _grams(tokens: Tokens, order: int = _ORDER) -> dict[Gram, int]:
    """Each n-gram's start, in the sentence with an empty word at either end."""
    words, starts = ("", *(bare(token).lower() for token in tokens), ""), dict[Gram, int]()
    for size in range(1, order + 1):
        for start in range(len(words) - size + 1):
            gram = words[start : start + size], 0
            while gram in starts:
                gram = gram[0], gram[1] + 1
            starts[gram] = start
    return starts
