"""How good a translation probably is, from 0 to 100: a linear estimate of its chrF."""

import json
import math
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from nmt.errors import UserError
from nmt.results import Translation

CONFIDENCE_FILE = "confidence.json"
_USUALLY_ATTENDED = 0.8  # taken for a model without attention
_PRIOR = 1.0  # how hard the usual weights pull, which is what a very small dev set needs


class Features(NamedTuple):
    constant: float
    probability: float  # of a token, as a geometric mean
    unknown: float  # the share of the source's tokens that are words outside the vocabulary
    copied: float  # and that are numbers or spans
    attended: float  # and that got a unit of attention
    failed: float  # 1 if it fails a check

    @classmethod
    def of(cls, found: Translation, known: Container[str]) -> Self:
        size = max(len(found.source), 1)
        others = [word for word in found.source if word not in known]
        copied = sum("⟦" in word or any(map(str.isdigit, word)) for word in others)
        attended = sum(float(np.minimum(w.sum(0), 1).sum()) for *_, w in found.attention_blocks)
        return cls(
            1,
            math.exp(found.log_probability / (len(found.tokens) + 1)),
            (len(others) - copied) / size,
            copied / size,
            attended / size if found.attention_blocks else _USUALLY_ATTENDED,
            bool(found.failed),
        )


class Confidence(NamedTuple):
    # For a model that has none of its own. Fitted on the dev sets of Multi30k and OmegaT's memory.
    weights: Features = Features(-3, 64, -9, 52, 35, -10)

    def __call__(self, features: Features) -> float:
        return min(max(sum(w * x for w, x in zip(self.weights, features, strict=True)), 0), 100)

    @classmethod
    def fit(cls, features: Sequence[Features], chrf: Sequence[float]) -> Self:
        """Ridge regression, which draws the weights towards the usual ones."""
        x, usual = np.array(features, float).reshape(-1, len(Features._fields)), cls().weights
        change = np.linalg.solve(x.T @ x + _PRIOR * np.eye(len(usual)), x.T @ (chrf - x @ usual))
        return cls(Features(*(usual + change).round(2).tolist()))

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            saved = json.loads((folder / CONFIDENCE_FILE).read_bytes())
            return cls(Features(*(float(saved[name]) for name in Features._fields)))
        except FileNotFoundError:
            return cls()
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{folder / CONFIDENCE_FILE} is damaged. Delete it.") from None

    def save(self, folder: Path) -> None:
        text = json.dumps(self.weights._asdict(), indent=2)
        (folder / CONFIDENCE_FILE).write_text(text + "\n", encoding="utf-8")
