"""Several corpora in one training: how often each is read, and the end on the first alone."""

import json
import math
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from nmt.text.lines import write_lines

MIXTURE_FILE = "mixture.json"
_MAX_ENDING_PASSES = 8  # over the first corpus, which a model would otherwise learn by heart


class Mixture(NamedTuple):
    pairs: list[int]  # of each corpus; they lie end to end
    weights: list[float]  # times that each is read in an epoch
    ending: float = 0.0  # the share of all updates, at the end, that read only the first

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        path = folder / MIXTURE_FILE
        return cls(**json.loads(path.read_bytes())) if path.exists() else None

    def write(self, folder: Path) -> None:
        write_lines(folder / MIXTURE_FILE, [json.dumps(self._asdict())])

    @property
    def sizes(self) -> list[int]:
        """Each corpus's pairs in an epoch."""
        return [math.ceil(round(n * w, 6)) for n, w in zip(self.pairs, self.weights, strict=True)]

    @property
    def first(self) -> "Mixture":
        return Mixture(self.pairs[:1], [1])

    def draw(self, generator: np.random.Generator) -> np.ndarray:
        """An epoch's pairs, in no order. A fraction of a corpus is drawn afresh each time."""
        starts = np.cumsum([0, *self.pairs])
        return np.concatenate(
            [
                start + np.resize(generator.permutation(pairs), size)
                for start, pairs, size in zip(starts, self.pairs, self.sizes, strict=False)
            ]
        )

    def ending_steps(self, total_steps: int, batch: int) -> int:
        return min(
            round(self.ending * total_steps), _MAX_ENDING_PASSES * -(-self.pairs[0] // batch)
        )
