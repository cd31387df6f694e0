import numpy as np
import pytest
import sacrebleu

from nmt.evaluation.scores import corpus_bleu
from nmt.evaluation.statistics import EditCounter, scores, symbols_are_spaced
from nmt.settings.evaluation import EvaluateSettings


def error_rates(outputs, references):
    counter = EditCounter(EvaluateSettings(), [references])
    lines = [counter([r], [o]) for o, r in zip(outputs, references, strict=True)]
    return tuple(scores(m, np.sum([c[m] for c in lines], 0)).item() for m in counter.signatures)


@pytest.mark.parametrize("language", ["zh", "zh-CN", "ZH_tw"])
def test_bleu_takes_its_tokenizer_from_the_language(language):
    output, reference = ["我们今天去北京开会。"], ["我们明天去北京开会。"]
    expected = sacrebleu.corpus_bleu(output, [reference], tokenize="zh").score
    assert corpus_bleu(output, reference, language) == expected > 50
    assert corpus_bleu(output, reference, "fr") == 0


def test_japanese_is_scored_with_or_without_mecab():
    assert corpus_bleu(["私は明日東京へ行きます。"], ["私は今日東京へ行きます。"], "ja") > 30


def test_bleu_minds_case_and_never_passes_100():
    output, reference = ["LE CHAT EST LÀ."], ["Le chat est là."]
    assert corpus_bleu(output, reference, "fr") < 20
    assert corpus_bleu(reference, reference, "fr") == 100


def test_bleu_refuses_unequal_lists():
    with pytest.raises(ValueError, match="1 hypotheses for 2"):
        corpus_bleu(["a"], ["a", "b"], "en")


def test_a_spaced_symbol_is_one_edit_however_it_is_spelled():
    rates = error_rates(["a p s a t e", "ʃ  a "], ["a p s ɑ̃ t e", "ʃ a"])
    assert rates == (50, 100 * 1 / 8)


def test_words_that_hold_a_space_are_still_compared_by_character():
    rates = error_rates(["nahmt zu", "gab ab", ""], ["nahmst zu", "gab ab", "Haus"])
    assert rates == pytest.approx((100 * 2 / 3, 100 * 5 / 19))


def test_composed_and_decomposed_accents_are_the_same_symbol():
    assert error_rates(["wärmte"], ["wa\u0308rmte"]) == (0, 0)


@pytest.mark.parametrize(
    ("task", "spaced"),
    [
        ("g2p-fre", True),
        ("g2p-eng", True),
        ("inflection-german", False),
        ("inflection-finnish", False),
    ],
)
def test_pronunciations_are_spaced_and_inflections_are_not(corpora, task, spaced):
    rows = (corpora / task / "dev.tsv").read_text(encoding="utf-8").splitlines()
    assert symbols_are_spaced([row.split("\t")[1] for row in rows]) == spaced
