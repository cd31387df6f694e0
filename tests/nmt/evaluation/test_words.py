import pytest

from nmt.evaluation import words
from nmt.evaluation.words import Frequencies, split_words
from nmt.text.vocabulary import Vocabulary


def test_names_and_numbers_stay_whole_in_any_script():
    line = "d'Obama, Pont-de-Buis: 3.5% हिन्दी 去2020年"
    assert " ".join(split_words(line)) == "d ' Obama , Pont-de-Buis : 3.5 % हिन्दी 去 2020 年"


def test_equal_counts_share_a_rank_and_unseen_words_come_last():
    frequencies = Frequencies([["a a a, b c"], ["c b A"]])
    assert [frequencies.mean_rank([word]) for word in "abc,Az"] == [1, 2, 2, 4, 4, 6]
    assert frequencies.mean_rank(["a", "z"]) == 3.5


def test_a_lower_cased_corpus_or_vocabulary_knows_capitalized_words():
    assert Frequencies([["the cat"]]).count("The") == 1
    assert Frequencies([["the Cat"]]).count("The") == 0
    vocabulary = Vocabulary(["the", "cat", "￭."])
    assert words.outside_vocabulary(["The cat purrs."], vocabulary, "en") == [["purrs"]]


def test_a_repeated_word_matches_only_as_often_as_the_reference_has_it():
    frequencies = Frequencies([["the " * 50]])
    reference, output = [["the", "yak", "gnu"]] * 30, [["the", "the", "yak"]] * 30
    rare, common = words.accuracy_by_frequency(reference, {"s": output}, frequencies)
    assert (rare["label"], rare["words"], common["words"]) == ("0", 60, 30)
    assert rare["systems"]["s"] == pytest.approx(
        {"words": 30, "precision": 100, "recall": 50, "f1": 200 / 3}
    )
    assert common["systems"]["s"] == pytest.approx(
        {"words": 60, "precision": 50, "recall": 100, "f1": 200 / 3}
    )


def test_only_words_that_a_reference_repeats_are_expected_to_survive():
    source = split_words('Then Obama met Li in London. "Fine", he said.')
    assert words.names(source) == ["Obama", "Li", "London"]
    reference = split_words("Li, ami d'Obama, à Londres")
    output = split_words("Obama et Lille à London")
    result = words.survival([words.names(source)], [[reference]], {"s": [output]})
    assert result == {"words": 2, "systems": {"s": {"kept": 1, "percent": 50}}, "too_small": True}
