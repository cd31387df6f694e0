import random
from collections import Counter

import numpy as np
import pytest

from benchmarks.noise import add_noise
from nmt.errors import UserError
from nmt.filter.corpus import judge_corpus, outline
from nmt.filter.judge import Verdict
from nmt.text.lines import read_lines, read_parallel
from pipeline.corpora.synthetic import generate

PAIRS = list(dict.fromkeys(generate()["train"]))[:3000]
ROT13 = str.maketrans("abcdefghijklmnopqrstuvwxyz", "nopqrstuvwxyzabcdefghijklm")
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyzéèêàç", "абцдефгхийклмнопярстувшжызэээюч")


def judge(pairs, langs=None, corpora=None):
    numbers = np.zeros(len(pairs), int) if corpora is None else np.array(corpora)
    found = judge_corpus(lambda at: (pairs[i] for i in at), outline(pairs), numbers, langs)
    return [Verdict(verdict).name for verdict in found]


def dropped(verdicts):
    return sum(Verdict[name] >= Verdict.empty for name in verdicts) / len(verdicts)


def check_noise(pairs, foreign):
    noisy, kinds = add_noise(pairs, foreign, seed=2)
    verdicts = judge(noisy)
    of = {kind: [v for v, k in zip(verdicts, kinds, strict=True) if k == kind] for kind in kinds}
    assert dropped(of["clean"]) < 0.01
    reasons = {"shifted": "unrelated", "copied": "untranslated", "foreign": "wrong_language"}
    for kind, reason in reasons.items():
        assert of[kind].count(reason) > 0.95 * len(of[kind]), Counter(of[kind])


@pytest.mark.parametrize("learned", [3000, 1500])
def test_each_kind_of_noise_is_told_whether_or_not_it_was_learned_from(learned, monkeypatch):
    monkeypatch.setattr("nmt.filter.corpus._SAMPLE_PAIRS", learned)
    monkeypatch.setattr("nmt.filter.corpus._BLOCK_PAIRS", 400)
    # Another language, and yet a translation.
    check_noise(PAIRS, [target.lower().translate(ROT13) for _, target in PAIRS])


def test_noise_in_real_text(corpora):
    folder = corpora / "multi30k"
    pairs = list(read_parallel(folder / "train.de.gz", folder / "train.fr.gz"))[:10_000]
    check_noise(pairs, list(read_lines(folder / "train.en.gz")))


def test_a_clean_corpus_stays_and_always_gets_the_same_verdicts():
    assert dropped(verdicts := judge(PAIRS)) < 0.002
    assert judge(PAIRS) == verdicts


def test_a_repeated_pair_does_not_vouch_for_itself():
    wrong = PAIRS[0][0], PAIRS[1][1]
    assert judge([*PAIRS[2:], *[wrong] * 200])[-200:] == ["unrelated"] * 200


def test_what_is_rightly_the_same_stays():
    same = ["Ngozi Okonkwo", "021 465 1412", "``the dog is not None``", "the_dog.sees(the_cat)"]
    verdicts = judge([*PAIRS, *((line, line) for line in [*same, PAIRS[0][0], PAIRS[0][1]])])
    assert verdicts[len(PAIRS) :] == ["undecided"] * len(same) + ["untranslated"] * 2


def test_copies_stay_where_most_words_do():
    """As in correcting text."""
    pairs = [(s.replace(" the ", " teh "), s) for s, _ in PAIRS]
    assert 0.2 < np.mean([a == b for a, b in pairs]) < 0.9
    assert dropped(judge(pairs)) < 0.01


def test_a_few_turned_pairs_and_one_in_another_script_are_in_the_wrong_language():
    odd = [pair[::-1] for pair in PAIRS[:50]] + [(PAIRS[0][0], "Собака спит в доме.")]
    assert judge(PAIRS + odd)[len(PAIRS) :].count("wrong_language") >= 49
    assert judge(PAIRS + odd)[-1] == "wrong_language"


def test_the_first_corpus_says_which_language_is_right():
    verdicts = judge(PAIRS[:500] + [p[::-1] for p in PAIRS[500:]], corpora=[0] * 500 + [1] * 2500)
    assert dropped(verdicts[:500]) < 0.02 and dropped(verdicts[500:]) > 0.95


def test_script_tells_of_swapped_sides():
    pairs = [(source, target.lower().translate(CYRILLIC)) for source, target in PAIRS[:20]]
    for langs in ("en", "ru"), ("en", "fr"), ("source", "target"), ("en", "sr-Latn"):
        assert dropped(judge(pairs, langs)) == 0
    with pytest.raises(UserError, match="swapped: the source is in the script of en"):
        judge(pairs, ("ru", "en"))


def test_word_lists_and_tiny_corpora_are_not_judged():
    pick = random.Random(0).choices
    words = [("".join(pick("abcdef", k=6)), " ".join(pick("uvwxyz", k=6))) for _ in range(2000)]
    for pairs in words, [(" ".join(a), b) for a, b in words], [(s, s) for s, _ in PAIRS[:50]]:
        assert set(judge(pairs)) == {"undecided"}
    assert judge([("a", ""), (" ", "b")]) == ["empty", "empty"]
