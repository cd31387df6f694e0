"""Candidate lists (Jean et al. 2015, section 3.3): frequent words, and likely translations."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmt.errors import UserError
from nmt.rare.dictionary import Dictionary
from nmt.text.vocabulary import PAD, Vocabulary

SHORTLIST_FILE = "shortlist.json"
USUAL_FREQUENT = 1_000
_MISSED = 0.002  # of a model's tokens, at most; each hundredth missed costs about 0.8 BLEU


class Shortlist(NamedTuple):
    common: int  # the first ids are in every list, so the special symbols keep their places
    rare: NDArray[np.int64]  # [B, R], each sentence's other words, then at least one padding


class CandidateLists:
    def __init__(
        self, dictionary: Dictionary, vocabulary: Vocabulary, frequent: int, translations: int
    ) -> None:
        symbols = len(vocabulary) - len(vocabulary.words)
        self._common = common = min(len(vocabulary), symbols + frequent)  # ids go by frequency

        @lru_cache(maxsize=100_000)
        def rare_candidates(word: str) -> list[int]:
            options = vocabulary.encode([word, *dictionary.candidates(word)[:translations]])
            return [i for i in options if i >= common]

        self._rare_candidates = rare_candidates

    def for_batch(self, sources: Sequence[Sequence[str]]) -> Shortlist:
        owns = [{i: None for w in source for i in self._rare_candidates(w)} for source in sources]
        width = 1 + max(map(len, owns))
        rare = np.array([[*own, *[PAD] * (width - len(own))] for own in owns])
        return Shortlist(self._common, rare)


def fit_frequent(
    dictionary: Dictionary,
    vocabulary: Vocabulary,
    translations: int,
    outputs: Iterable[tuple[Sequence[str], Sequence[str]]],
    folder: Path,
) -> None:
    """Save how many frequent words a list needs, to hold what the model wrote for some sources.

    A rich language needs most of its pieces, since a dictionary has few of a word's forms.
    """
    lists, ranks = CandidateLists(dictionary, vocabulary, 0, translations), [0]
    for source, output in outputs:
        symbols, (own,) = lists.for_batch([source])
        written = vocabulary.encode(output, annotated=True)
        ranks += (0 if word in own else word + 1 - symbols for word in written)
    frequent = max(USUAL_FREQUENT, int(np.quantile(ranks, 1 - _MISSED)))
    (folder / SHORTLIST_FILE).write_text(
        json.dumps({"frequent": frequent}) + "\n", encoding="utf-8"
    )


def fitted_frequent(folder: Path) -> int | None:
    try:
        return max(int(json.loads((folder / SHORTLIST_FILE).read_bytes())["frequent"]), 1)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, OverflowError):
        raise UserError(f"{folder / SHORTLIST_FILE} is damaged. Delete it.") from None
