"""Counts for each sentence, computed once. Any set of lines is scored from the sum of theirs.

A counter takes one line's references and each system's output, and gives each measure's counts.
Baselines get only BLEU's.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import BLEU, CHRF, TER

from nmt.evaluation.scores import bleu_tokenizer
from nmt.settings.evaluation import EvaluateSettings
from nmt.text.languages import language_code
from nmt.text.lines import normalize
from nmt.text.moses import moses_tokens

# For each measure, integers shaped [lines, systems, counts].
Statistics = Mapping[str, NDArray[np.int64]]
Counts = Sequence[Sequence[float]]  # of one line, [systems, counts]

# The arithmetic on counts is the same for every tokenizer.
_BLEU, _LINE_BLEU = BLEU(), BLEU(effective_order=True)
_CHRF, _CHRF_WORDS, _TER = CHRF(), CHRF(word_order=2), TER()

SCORE_OF_COUNTS: Mapping[str, Callable[[Any], float]] = {
    "bleu": lambda counts: min(_BLEU._compute_score_from_stats(counts).score, 100.0),
    "chrf": lambda counts: _CHRF._compute_score_from_stats(counts).score,
    "chrf++": lambda counts: _CHRF_WORDS._compute_score_from_stats(counts).score,
    "ter": lambda counts: _TER._compute_score_from_stats(counts).score,
    "line_bleu": lambda counts: min(_LINE_BLEU._compute_score_from_stats(counts).score, 100.0),
    "word_error_rate": lambda counts: 100 * counts[0] / counts[1],
    "symbol_error_rate": lambda counts: 100 * counts[0] / max(counts[1], 1),
}


class OverlapCounter:
    """sacreBLEU's n-gram counts for BLEU and chrF. The references' are shared by all systems."""

    def __init__(self, settings: EvaluateSettings, language: str | None, references: int) -> None:
        self.moses = language_code(language or "en") if settings.tokenized else None
        tokenizer = "none" if settings.tokenized else bleu_tokenizer(language)
        sample = [[""]] * references  # a signature needs their number
        self.bleu = BLEU(settings.lowercase, force=True, tokenize=tokenizer, references=sample)
        makers: dict[str, Callable[..., CHRF | TER]] = {
            "chrf": partial(CHRF, lowercase=settings.lowercase),
            "chrf++": partial(CHRF, lowercase=settings.lowercase, word_order=2),
            "ter": TER,  # which ignores case, as sacreBLEU's does by default
        }
        self.others = {name: makers[name](references=sample) for name in ("chrf", *settings.also)}
        before = f"|pretok:moses-{self.moses}" if self.moses else ""
        self.signatures = {"bleu": f"{self.bleu.get_signature()}{before}"}
        self.signatures |= {name: str(each.get_signature()) for name, each in self.others.items()}

    def __call__(
        self, references: Sequence[str], outputs: Sequence[str], baselines: Sequence[str] = ()
    ) -> dict[str, Counts]:
        tokenized = (list(map(self._tokenize, x)) for x in (references, [*outputs, *baselines]))
        bleu = _count(self.bleu, *tokenized)
        counts = {"bleu": bleu[: len(outputs)]}
        counts |= {name: _count(each, references, outputs) for name, each in self.others.items()}
        if "ter" in counts:  # whose mean length of the references may be a fraction
            counts["ter"] = [[round(x * len(references)) for x in row] for row in counts["ter"]]
        return counts | ({"baselines": bleu[len(outputs) :]} if baselines else {})

    def _tokenize(self, line: str) -> str:
        return " ".join(moses_tokens(line, self.moses)) if self.moses else line


def _count(metric: BLEU | CHRF | TER, references: Sequence[str], outputs: Sequence[str]) -> Counts:
    prepare = metric._preprocess_segment
    expected = metric._extract_reference_info(list(map(prepare, references)))
    counts = {
        text: metric._compute_segment_statistics(prepare(text), expected) for text in {*outputs}
    }
    return [counts[text] for text in outputs]


class EditCounter:
    """Wrong lines, and symbol edits to the nearest reference, where a line is one word."""

    def __init__(self, settings: EvaluateSettings, references: Sequence[Sequence[str]]) -> None:
        self.lowercase, self.spaced = settings.lowercase, symbols_are_spaced(references[0])
        common = f"nrefs:{len(references)}|case:{'lc' if settings.lowercase else 'mixed'}"
        self.signatures = {
            "word_error_rate": common,
            "symbol_error_rate": f"{common}|symbols:{'spaced' if self.spaced else 'characters'}",
        }

    def __call__(
        self, references: Sequence[str], outputs: Sequence[str], baselines: Sequence[str] = ()
    ) -> dict[str, Counts]:
        expected = list(map(self.symbols, references))
        edits: Counts = [
            min((Levenshtein.distance(produced, each), len(each)) for each in expected)
            for produced in map(self.symbols, outputs)
        ]
        return {"word_error_rate": [(n > 0, 1) for n, _ in edits], "symbol_error_rate": edits}

    def symbols(self, line: str) -> Sequence[str]:
        text = normalize(line.lower() if self.lowercase else line)
        return text.split() if self.spaced else text


def symbols_are_spaced(references: Sequence[str]) -> bool:
    """Whether these are lines like `a p s ɑ̃ t e`, rather than words like `nahmst zu`.

    They are if most lines hold a space, and the pieces average under three characters.
    """
    lines = [line.split() for line in references]
    pieces = [piece for line in lines for piece in line]
    most_are_spaced = 2 * sum(len(line) > 1 for line in lines) > len(lines)
    return most_are_spaced and sum(map(len, pieces)) < 3 * len(pieces)


def scores(measure: str, counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """The score of each row of counts along the last axis."""
    rows = counts.reshape(-1, counts.shape[-1]).tolist()
    return np.array(list(map(SCORE_OF_COUNTS[measure], rows))).reshape(counts.shape[:-1])


def line_scores(measure: str, counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """The same for single lines, whose BLEU leaves out the n-grams that they are too short for."""
    return scores("line_bleu" if measure == "bleu" else measure, counts)
