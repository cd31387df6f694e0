"""Scores of a whole test set with one reference a line, as training needs them."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import BLEU

from nmt.text.languages import language_code, unspaced_script
from nmt.text.lines import normalize

logger = logging.getLogger(__name__)

_OWN_TOKENIZERS = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab", "yue": "zh"}


class ErrorRates(NamedTuple):
    """In percent: lines that differ from their reference, and edits for each reference symbol."""

    word: float
    symbol: float


class Edits(NamedTuple):
    distance: int
    reference_length: int


@cache
def bleu_tokenizer(language: str | None) -> str:
    """The name of sacreBLEU's tokenizer for a target language."""
    code = language_code(language) if language else ""
    unspaced = code and unspaced_script(code)  # where 13a would take clauses for words
    name = _OWN_TOKENIZERS.get(code, "char" if unspaced else "13a")
    try:
        BLEU(tokenize=name)
    except RuntimeError:  # MeCab is an extra
        logger.warning("Computing BLEU on characters. For words: pip install 'sacrebleu[%s]'", code)
        return "char"
    return name


def corpus_bleu(
    hypotheses: Sequence[str],
    references: Sequence[str],
    language: str | None,
    lowercase: bool = False,
) -> float:
    """sacreBLEU's score of detokenized text."""
    if len(hypotheses) != len(references):  # sacreBLEU would score the common part
        raise ValueError(f"{len(hypotheses)} hypotheses for {len(references)} references")
    bleu = BLEU(lowercase=lowercase, tokenize=bleu_tokenizer(language), force=True)
    produced, expected = (list(map(normalize, lines)) for lines in (hypotheses, references))
    return min(bleu.corpus_score(produced, [expected]).score, 100.0)


def symbols_are_spaced(references: Sequence[str]) -> bool:
    """Whether these are lines like `a p s ɑ̃ t e`, rather than words like `nahmst zu`.

    They are if most lines hold a space, and the pieces average under three characters.
    """
    lines = [line.split() for line in references]
    pieces = [piece for line in lines for piece in line]
    most_are_spaced = 2 * sum(len(line) > 1 for line in lines) > len(lines)
    return most_are_spaced and sum(map(len, pieces)) < 3 * len(pieces)


def symbols(line: str, spaced: bool) -> Sequence[str]:
    return normalize(line).split() if spaced else normalize(line)


def count_edits(hypothesis: str, references: Sequence[str], spaced: bool) -> Edits:
    """The Levenshtein distance in symbols to the nearest reference."""
    produced = symbols(hypothesis, spaced)
    expected = (symbols(reference, spaced) for reference in references)
    return min(Edits(Levenshtein.distance(produced, each), len(each)) for each in expected)


def error_rates(hypotheses: Sequence[str], references: Sequence[str]) -> ErrorRates:
    """Error rates for tasks where a line is one word, such as pronunciation and inflection."""
    spaced = symbols_are_spaced(references)
    edits = [count_edits(h, [r], spaced) for h, r in zip(hypotheses, references, strict=True)]
    distances, lengths = zip(*edits, strict=True)
    return ErrorRates(
        word=100 * sum(map(bool, distances)) / len(edits),
        symbol=100 * sum(distances) / max(sum(lengths), 1),
    )
