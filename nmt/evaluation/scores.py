"""BLEU's tokenizer for each language, and the score that training watches."""

import logging
from collections.abc import Sequence
from functools import cache

from sacrebleu.metrics import BLEU

from nmt.text.languages import language_code, unspaced_script
from nmt.text.lines import normalize

logger = logging.getLogger(__name__)

_OWN_TOKENIZERS = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab", "yue": "zh"}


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


def corpus_bleu(hypotheses: Sequence[str], references: Sequence[str], language: str) -> float:
    """sacreBLEU's score of detokenized text."""
    if len(hypotheses) != len(references):  # sacreBLEU would score the common part
        raise ValueError(f"{len(hypotheses)} hypotheses for {len(references)} references")
    bleu = BLEU(tokenize=bleu_tokenizer(language), force=True)
    produced, expected = (list(map(normalize, lines)) for lines in (hypotheses, references))
    return min(bleu.corpus_score(produced, [expected]).score, 100.0)
