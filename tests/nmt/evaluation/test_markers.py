import pytest

from nmt.evaluation.markers import absent_letter, count_markers, mask_markers, restored_spans


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        ("Le unk1 unk-1 de unk_null.", "Le X X de X."),
        ("l'unk0, (<unk>)", "l'X, (X)"),
        ("去unk0unk-2<unk>了", "去X X X了"),
        ("chunk1 unk2b unk unknown", "chunk1 unk2b unk unknown"),
    ],
)
def test_each_marker_becomes_one_letter(line, masked):
    assert mask_markers(line, "X") == masked
    assert count_markers(line) == masked.count("X")


def test_the_stand_in_is_no_letter_of_the_references():
    usual = absent_letter(["abc"])
    assert absent_letter([f"a{usual}"]) != usual


def restored(line, marked):
    spans = restored_spans(line, marked)
    assert "".join(text for text, _ in spans) == line
    return [text for text, kind in spans if kind]


def test_restored_words_are_those_in_place_of_markers():
    line = "L'écotaxe de Pont-de-Buis, dit-il."
    assert restored(line, "L'unk1 de <unk>, dit-il.") == ["écotaxe", "Pont-de-Buis"]


def test_an_unrelated_output_has_no_restored_words():
    assert restored("Une taxe de Brest.", "Le unk1 de unk0.") == []
