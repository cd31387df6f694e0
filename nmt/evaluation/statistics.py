"""Counts for each sentence, computed once. Any set of lines is scored from the sum of theirs."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import BLEU, CHRF

from nmt.evaluation.scores import bleu_tokenizer, count_edits, symbols_are_spaced
from nmt.settings.evaluation import EvaluateSettings
from nmt.text.languages import language_code
from nmt.text.moses import moses_tokens

# For each measure, integers shaped [lines, systems, counts].
Statistics = Mapping[str, NDArray[np.int64]]

_BLEU, _CHRF = BLEU(), CHRF()  # the arithmetic on counts is the same for every tokenizer

SCORE_OF_COUNTS: Mapping[str, Callable[[list[int]], float]] = {
    "bleu": lambda counts: min(_BLEU._compute_score_from_stats(counts).score, 100.0),
    "chrf": lambda counts: _CHRF._compute_score_from_stats(counts).score,
    "word_error_rate": lambda counts: 100 * counts[0] / counts[1],
    "symbol_error_rate": lambda counts: 100 * counts[0] / max(counts[1], 1),
}


class Texts(NamedTuple):
    """Parallel lists of lines: one for each reference, and one for each system."""

    references: Sequence[Sequence[str]]
    outputs: Sequence[Sequence[str]]

    def blocks(self, size: int) -> list["Texts"]:
        return [
            Texts(*([lines[start : start + size] for lines in side] for side in self))
            for start in range(0, len(self.references[0]), size)
        ]


class OverlapCounter:
    """sacreBLEU's n-gram counts for BLEU and chrF. The references' are shared by all systems."""

    def __init__(self, settings: EvaluateSettings, language: str | None, references: int) -> None:
        self.moses_language = language_code(language or "en") if settings.tokenized else None
        tokenizer = "none" if settings.tokenized else bleu_tokenizer(language)
        sample = [[""]] * references  # a signature needs their number
        self.bleu = BLEU(settings.lowercase, force=True, tokenize=tokenizer, references=sample)
        self.chrf = CHRF(lowercase=settings.lowercase, references=sample)
        self.signatures = {
            "bleu": str(self.bleu.get_signature()),
            "chrf": str(self.chrf.get_signature()),
        }
        if self.moses_language:
            self.signatures["bleu"] += f"|pretok:moses-{self.moses_language}"

    def __call__(self, texts: Texts) -> Statistics:
        tokenized = texts
        if self.moses_language:
            tokenized = Texts(*([self._tokenize(lines) for lines in side] for side in texts))
        return {"bleu": _count(self.bleu, tokenized), "chrf": _count(self.chrf, texts)}

    def _tokenize(self, lines: Sequence[str]) -> list[str]:
        assert self.moses_language
        return [" ".join(moses_tokens(line, self.moses_language)) for line in lines]


def _count(metric: BLEU | CHRF, texts: Texts) -> NDArray[np.int64]:
    rows = []
    references = metric._cache_references(texts.references)
    for reference, outputs in zip(references, zip(*texts.outputs, strict=True), strict=True):
        counts = {
            output: metric._compute_segment_statistics(
                metric._preprocess_segment(output), reference
            )
            for output in set(outputs)
        }
        rows.append([counts[output] for output in outputs])
    return np.array(rows, dtype=np.int64)


class EditCounter:
    """Wrong lines and symbol edits, for tasks where a line is one word."""

    def __init__(self, settings: EvaluateSettings, references: Sequence[Sequence[str]]) -> None:
        self.fold = str.lower if settings.lowercase else str
        self.spaced = symbols_are_spaced(references[0])
        common = f"nrefs:{len(references)}|case:{'lc' if settings.lowercase else 'mixed'}"
        self.signatures = {
            "word_error_rate": common,
            "symbol_error_rate": f"{common}|symbols:{'spaced' if self.spaced else 'characters'}",
        }

    def __call__(self, texts: Texts) -> Statistics:
        references = [list(map(self.fold, row)) for row in zip(*texts.references, strict=True)]
        edits = np.array(
            [
                [count_edits(self.fold(output), expected, self.spaced) for output in outputs]
                for expected, *outputs in zip(references, *texts.outputs, strict=True)
            ]
        )
        wrong = edits[..., 0] > 0
        return {
            "word_error_rate": np.stack([wrong, np.ones_like(wrong)], axis=-1).astype(np.int64),
            "symbol_error_rate": edits,
        }


def concatenate(parts: Sequence[Statistics], axis: int = 0) -> Statistics:
    """Join blocks of lines or, with `axis=1`, sets of systems."""
    return {key: np.concatenate([part[key] for part in parts], axis) for key in parts[0]}


def scores(measure: str, counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """The score of each row of counts along the last axis."""
    rows = counts.reshape(-1, counts.shape[-1]).tolist()
    return np.array(list(map(SCORE_OF_COUNTS[measure], rows))).reshape(counts.shape[:-1])
