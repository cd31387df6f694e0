import pytest

from nmt.text.languages import sentence_separator
from nmt.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Mr. Li came.", '"Go!"', "Did he?", "(Yes.)", "3 left."]),
        ("en", ["The U.S. Army has No. 5, e.g. this.", "No.", "It has none."]),
        ("en", ["1. Open www.example.org at 3.30 p.m. sharp... or not."]),
        ("en", ['"Why?" he asked.']),
        ("fr", ["M. Roy dit : « Non ! »", "« Pourquoi ? »", "Il part."]),
        ("de", ["Am 3. Mai kam Dr. Kurz.", "„Gut.“", "Über Nacht."]),
        ("zh", ["他说：“好。”", "真的吗？！", "是"]),
        ("ja", ["「行く。」と言った。", "ところで。"]),
        ("hi", ["वह आया।", "वह गया।"]),
    ],
)
def test_a_paragraph_is_split_at_its_sentence_ends(language, sentences):
    assert split_sentences(sentence_separator(language).join(sentences), language) == sentences


def test_a_blank_line_has_no_sentences():
    assert split_sentences(" \t", "en") == []
