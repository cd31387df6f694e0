"""What search asks of whatever runs a model. Ids and NumPy arrays go in, and come out."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from nmt.search.history import Array, History
from nmt.search.shortlist import Shortlist
from nmt.settings.search import SearchSettings
from nmt.text.vocabulary import EOS, PAD

Ids = NDArray[np.int64]
Floats = NDArray[np.float32]
Pair = tuple[Sequence[int], Sequence[int | None]]
OPEN = -1  # for `read`: whichever marker is likeliest


class SearchBatch(NamedTuple, Generic[Array]):
    """Lengths count the end symbol."""

    source: Array  # [B, S]
    shortest: Array  # [B]
    longest: Array  # [B]


class Rules(NamedTuple, Generic[Array]):
    """The settings that a step needs, as values that it can be given."""

    length_penalty: Array
    patient: Array  # whether a sentence goes on until its whole beam is finished
    longest_repeat: Array

    @staticmethod
    def of(settings: SearchSettings) -> "Rules[NDArray[Any]]":
        return Rules(
            np.array([settings.length_penalty], np.float32),
            np.array([not settings.fast or settings.n_best > 1 or settings.coverage_penalty > 0]),
            np.array([(settings.block_repeats or 0) - 1]),
        )


class Forced(NamedTuple):
    log_probabilities: list[float]  # of each token, then of the end symbol
    attention: Floats | None  # [tokens + 1, S], from the step that predicts each


class Backend(Protocol):
    attends: bool
    needs_length: bool  # whether a search must be told the translation's length
    gains_from_shortlist: bool
    threads: int  # batches that are worth running side by side
    length_ratio: float  # target tokens for each source token, in training
    longest_source: int  # in training

    def search(
        self, batch: SearchBatch[Ids], settings: SearchSettings, shortlist: Shortlist | None
    ) -> History:
        """Take beam steps until every sentence is done."""

    def begin_reading(self, batch: SearchBatch[Ids]) -> tuple[Any, Floats]:
        """A state for `read`, as nested arrays, and the log-probability of each length."""

    def read(self, state: Any, words: Ids) -> tuple[Any, Floats, Floats | None]:
        """Take a given word for each sentence. Gives the state, their scores and the attention."""

    def summarize(self, sources: Sequence[Sequence[int]]) -> list[Floats]:
        """The encoder's summary of each source."""


def padded(rows: Sequence[Sequence[int]]) -> Ids:
    """An empty row gets the end symbol, since an encoder needs one word."""
    width = max(1, *map(len, rows))
    return np.array([[*row, *[PAD] * (width - len(row))] for row in (r or [EOS] for r in rows)])
