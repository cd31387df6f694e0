"""What a `Translator` gives back."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmt.frontend import Segment
from nmt.rare.attention import hard_links
from nmt.rare.links import Link
from nmt.rare.restore import Replacement, Restored
from nmt.rare.schemes import word_steps
from nmt.search.history import Hypothesis
from nmt.search.scoring import Forced


class Translation(NamedTuple):
    text: str
    score: float  # what ranks it: the log-probability after length and coverage penalties
    log_probability: float
    source: list[str]  # tokens
    tokens: list[str]  # as the model wrote them, markers included
    attention: NDArray[np.float32] | None  # [len(tokens), len(source)]
    replacements: list[Replacement]

    @property
    def links(self) -> list[Link]:
        """Each output token with the source token that it attended to most."""
        return [] if self.attention is None else hard_links(self.attention)

    @classmethod
    def of(
        cls,
        text: str,
        segments: Sequence[Segment],
        parts: Sequence[Hypothesis],
        outputs: Sequence[list[str]],
        restored: Sequence[Restored],
    ) -> "Translation":
        """Put a line's segments end to end, with positions counted over the whole line."""
        source = [token for segment in segments for token in segment.tokens]
        tokens = [token for output in outputs for token in output]
        attended = any(part.attention is not None for part in parts)
        attention = np.zeros((len(tokens), len(source)), np.float32) if attended else None
        replacements, i, j, words = [], 0, 0, 0
        for segment, part, output, result in zip(segments, parts, outputs, restored, strict=True):
            if attention is not None:
                attention[j : j + len(output), i : i + len(segment.tokens)] = part.attention
            for found in result.replacements:
                place = None if found.source_position is None else i + found.source_position
                replacements.append(
                    found._replace(position=words + found.position, source_position=place)
                )
            i, j, words = i + len(segment.tokens), j + len(output), words + len(word_steps(output))
        score = sum(part.score for part in parts)
        log_probability = sum(part.log_probability for part in parts)
        return cls(text, score, log_probability, source, tokens, attention, replacements)


class Score(NamedTuple):
    source: list[str]  # tokens
    tokens: list[str]
    token_scores: list[float]  # natural log-probabilities of the tokens, then of the end symbol
    attention: NDArray[np.float32] | None  # [len(tokens) + 1, len(source)]

    @property
    def log_probability(self) -> float:
        return sum(self.token_scores)

    @property
    def perplexity(self) -> float:
        return perplexity([self])

    @classmethod
    def of(cls, source: list[str], tokens: list[str], forced: Forced) -> "Score":
        """A word that took two steps, as in PosAll, gets both their scores."""
        *scores, end = forced.log_probabilities
        steps = len(scores) // len(tokens) if tokens else 1
        by_word = [sum(scores[at : at + steps]) for at in range(0, len(scores), steps)]
        attention = None if forced.attention is None else forced.attention[::steps]
        return cls(source, tokens, [*by_word, end], attention)


def perplexity(scores: Sequence[Score]) -> float:
    tokens = sum(len(score.token_scores) for score in scores)
    return math.exp(min(700, -sum(score.log_probability for score in scores) / tokens))
