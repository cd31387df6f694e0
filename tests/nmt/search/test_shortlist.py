from nmt.rare.dictionary import Dictionary
from nmt.search.shortlist import USUAL_FREQUENT, fit_frequent, fitted_frequent
from nmt.text.vocabulary import Vocabulary

VOCABULARY = Vocabulary(f"w{rank}" for rank in range(1, 5_001))


def fitted(folder, *outputs):
    fit_frequent(Dictionary([("rare", "w4000", 1, 1)]), VOCABULARY, 20, outputs, folder)
    return fitted_frequent(folder)


def test_a_list_grows_to_hold_what_the_dictionary_does_not_give(tmp_path):
    assert fitted_frequent(tmp_path) is None
    usual = ["rare"], ["w1", "w4000"] * 1_000
    assert fitted(tmp_path, usual) == USUAL_FREQUENT
    assert fitted(tmp_path, usual, (["other"], ["w3000"])) == USUAL_FREQUENT
    assert fitted(tmp_path, usual, (["other"], ["w3000"] * 20)) == 3_000
