"""What a `Translator` gives back."""

import json
import math
from collections.abc import Iterator, Sequence, Sized
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmt.align.links import Link
from nmt.line.checks import Check
from nmt.line.segments import Segment
from nmt.line.writing import Output, Written
from nmt.rare.attention import hard_links, pooled
from nmt.rare.restore import Replacement
from nmt.rare.schemes import word_steps
from nmt.search.backend import Forced
from nmt.search.history import Hypothesis
from nmt.text.marks import shown
from nmt.text.vocabulary import is_reserved


class _Block(NamedTuple):
    first_source: int
    first_token: int
    weights: NDArray[np.float32]


class Match(NamedTuple):
    """A pair from a translation memory."""

    source: str
    target: str
    similarity: float  # to the line: one minus the edit distance in words, over the longer length


class Translation(NamedTuple):
    text: str
    score: float  # what ranks it: the log-probability after length and coverage penalties
    log_probability: float
    source: list[str]  # tokens
    tokens: list[str]  # as the model wrote them, markers included
    replacements: list[Replacement]
    attention_blocks: list[_Block]  # one a segment; a long line's whole matrix would be huge
    failed: tuple[Check, ...] = ()  # the checks that it fails
    confidence: float = 100  # from 0 to 100: the chrF that it is expected to have
    match: Match | None = None  # the closest in the memory
    approved: bool = False  # whether it is that match's own translation

    @property
    def attention(self) -> NDArray[np.float32] | None:
        """Weights [len(tokens), len(source)], or None without attention or without words."""
        if not self.attention_blocks:
            return None
        matrix = np.zeros((len(self.tokens), len(self.source)), np.float32)
        for i, j, weights in self.attention_blocks:
            matrix[j : j + len(weights), i : i + weights.shape[1]] = weights
        return matrix

    @property
    def links(self) -> list[Link]:
        """Each output token with the source token that it attended to most."""
        blocks = self.attention_blocks
        return [(i + s, j + t) for i, j, weights in blocks for s, t in hard_links(weights)]

    def restored_tokens(self) -> list[str]:
        """A label for each token, which for a marker shows what replaced it: `Okonkwo (unk0)`."""
        labels, steps = list(map(shown, self.tokens)), word_steps(self.tokens)
        for each in self.replacements:
            if each.tokens and each.marker and is_reserved(each.marker):
                labels[steps[each.position]] = (
                    f"{' '.join(map(shown, each.tokens))} ({each.marker})"
                )
        return labels

    @classmethod
    def of(
        cls,
        written: Written,
        segments: Sequence[Segment],
        parts: Sequence[Hypothesis],
        outputs: Sequence[Output],
    ) -> "Translation":
        """Put a line's segments end to end, with positions counted over the whole line."""
        score, log_probability = sum(p.score for p in parts), sum(p.log_probability for p in parts)
        whole, words = cls(written.text, score, log_probability, [], [], [], [], written.failed), 0
        each = zip(segments, parts, outputs, written.replacements, strict=True)
        for segment, part, (output, *_), replacements in each:
            start = len(whole.source)
            if part.attention is not None:
                whole.attention_blocks.append(_Block(start, len(whole.tokens), part.attention))
            for found in replacements:
                place = None if found.source_position is None else start + found.source_position
                moved = found._replace(position=words + found.position, source_position=place)
                whole.replacements.append(moved)
            whole.source.extend(segment.tokens)
            whole.tokens.extend(output)
            words += len(word_steps(output))
        return whole


def format_match(line: int, translation: Translation) -> Iterator[str]:
    """The trace's JSON object for a line's match, if it has one."""
    if match := translation.match:
        record = {"line": line, "method": "memory", **match._asdict()}
        record |= {"similarity": round(match.similarity, 3), "approved": translation.approved}
        yield json.dumps(record, ensure_ascii=False)


class Score(NamedTuple):
    source: list[str]  # tokens
    tokens: list[str]
    token_scores: list[float]  # natural log-probabilities of the tokens, then of the end symbol
    attention: NDArray[np.float32] | None  # [len(tokens) + 1, len(source)]

    @property
    def log_probability(self) -> float:
        return sum(self.token_scores)

    @property
    def links(self) -> list[Link]:
        """Each token with the source token most attended to as it was predicted."""
        return [] if self.attention is None else hard_links(self.attention[: len(self.tokens)])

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


def by_token(forced: Forced, source_starts: Sequence[int], target: Sequence[Sized]) -> Forced:
    """Scores of pieces as those of their tokens, each of which is given as its pieces."""
    starts = list(accumulate(map(len, target), initial=0))  # the last is the end symbol
    scores = np.add.reduceat(forced.log_probabilities, starts).tolist()
    return Forced(scores, pooled(forced.attention, starts, source_starts))


def perplexity(scores: Sequence[Score]) -> float:
    tokens = sum(len(score.token_scores) for score in scores)
    return math.exp(min(700, -sum(score.log_probability for score in scores) / tokens))
