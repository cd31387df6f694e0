"""What search asks of whatever runs a model. Ids and NumPy arrays go in, and come out."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from nmt.search.history import History
from nmt.search.shortlist import Shortlist
from nmt.settings.search import SearchSettings
from nmt.text.vocabulary import EOS, PAD

Array = TypeVar("Array")
Ids = NDArray[np.int64]
Pair = tuple[Sequence[int], Sequence[int | None]]


class SearchBatch(NamedTuple, Generic[Array]):
    """Lengths count the end symbol."""

    source: Array  # [B, S]
    shortest: Array  # [B]
    longest: Array  # [B]


class Forced(NamedTuple):
    log_probabilities: list[float]  # of each token, then of the end symbol
    attention: NDArray[np.float32] | None  # [tokens + 1, S], from the step that predicts each


class Backend(Protocol):
    attends: bool
    needs_length: bool  # whether a search must be told the translation's length
    gains_from_shortlist: bool
    length_ratio: float  # target tokens for each source token, in training
    longest_source: int  # in training

    def search(
        self, batch: SearchBatch[Ids], settings: SearchSettings, shortlist: Shortlist | None
    ) -> History:
        """Take beam steps until every sentence is done."""

    def force(self, pairs: Sequence[Pair]) -> list[Forced]:
        """Score targets, given without their end symbols.

        None stands for whichever marker is likeliest, which has the probability of them all.
        """

    def summarize(self, sources: Sequence[Sequence[int]]) -> list[NDArray[np.float32]]:
        """The encoder's summary of each source."""


def padded(rows: Sequence[Sequence[int]]) -> Ids:
    """An empty row gets the end symbol, since an encoder needs one word."""
    width = max(1, *map(len, rows))
    return np.array([[*row, *[PAD] * (width - len(row))] for row in (r or [EOS] for r in rows)])
