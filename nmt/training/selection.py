"""Which weights to keep, and when to stop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import torch

from nmt.model.network import Weights
from nmt.settings.training import TrainSettings


class DevScores(NamedTuple):
    perplexity: float
    bleu: float
    exact: float  # percent of lines that equal their reference

    def merit(self, select_by: str) -> tuple[float, float]:
        """Higher is better. Perplexity breaks ties, as when BLEU is still zero."""
        first = -self.perplexity if select_by == "perplexity" else getattr(self, select_by)
        return first, -self.perplexity


Validator = Callable[[Weights], DevScores]


@dataclass
class Selection:
    best: Weights | None = None
    best_merit: tuple[float, float] = (-math.inf, -math.inf)
    lowest_perplexity: float = math.inf
    stalls: int = 0  # validations since anything improved
    recent: list[Weights] = field(default_factory=list)

    def consider(self, weights: Weights, validate: Validator, settings: TrainSettings) -> DevScores:
        """Validate a snapshot, and the mean of the latest ones; return the better scores."""
        self.recent = [*self.recent, weights][-settings.average :]
        candidates = [weights, averaged(self.recent)] if len(self.recent) > 1 else [weights]
        scores, weights = max(
            ((validate(candidate), candidate) for candidate in candidates),
            key=lambda scored: scored[0].merit(settings.select_by),
        )
        self.stalls += 1
        if scores.merit(settings.select_by) > self.best_merit:
            self.best, self.best_merit, self.stalls = weights, scores.merit(settings.select_by), 0
        if scores.perplexity < self.lowest_perplexity:
            self.lowest_perplexity, self.stalls = scores.perplexity, 0
        return scores


def averaged(snapshots: list[Weights]) -> Weights:
    return {name: torch.stack([s[name] for s in snapshots]).mean(0) for name in snapshots[0]}
