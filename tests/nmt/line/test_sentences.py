import pytest

from nmt.line.layout import divide
from nmt.line.spans import find_spans, mask
from nmt.text.languages import sentence_separator


def divided(line, language="en"):
    sentences, after = divide(mask(line, find_spans(line)), language)
    return [part for before, text in sentences for part in (before, text.unmasked())] + [after]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Mr. Li came.", '"Go!"', "Did he?", "(Yes.)", "3 left."]),
        ("en", ["The U.S. Army has No. 5, e.g. this.", "No.", "It has none."]),
        ("en", ["Open www.example.org at 3.30 p.m. sharp... or not."]),
        ("en", ['"Why?" he asked.', "See Fig. 2 and Vol. 4; It helps."]),
        ("en", ["it rains, approx. daily.", "we stay in."]),
        ("en", ["It is <b>done.</b>", "%s is next.", "<i>So</i> on."]),
        ("fr", ["M. Roy dit : « Non ! »", "« Pourquoi ? »", "Il part."]),
        ("de", ["Am 3. Mai kam Dr. Kurz zum 125. Jubiläum.", "„Gut.“", "Es war 1990.", "Nacht."]),
        ("el", ["Ποιος είναι;", "Εγώ."]),
        ("zh", ["他说：“好。”", "真的吗？！", "是"]),
        ("ja", ["「行く。」と言った。", "ところで。"]),
        ("hi", ["वह आया।", "वह गया।"]),
        ("am", ["መጣ።", "ሄደ።"]),
        ("hy", ["Նա եկավ։", "Նա գնաց։"]),
        ("km", ["គាត់មក។", "គាត់ទៅ។"]),
    ],
)
def test_a_paragraph_is_split_at_its_sentence_ends(language, sentences):
    assert divided(sentence_separator(language).join(sentences), language)[1::2] == sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["", "It rains.", " 🌧 ", "we stay in.", " 😀 "],
        ["", "It rains.", "[2] • ", "We stay in.", ""],
        ["", "It rains.", "&nbsp;", "Mr.&nbsp;Li sees Fig.&nbsp;3.", "&nbsp;"],
        ["\x1b[32m", "Done.", "\x1b[0m"],
        ["  - [x] ", "Buy milk", "\t", "Sell eggs", ""],
        ["> ## 2.1. ", "Results", ""],
        ["b) ", "-5 degrees", " | 12 | ", "Cold", " |"],
        ["<li>", "One", "</li><li>", "Two", "<br/>\\n", "Three", "</li>"],
        ["", "Unknown file:", " %s"],
        [" \t"],
        ["--- 5 %s 😀 https://example.org"],
    ],
)
def test_layout_is_set_apart_from_sentences(parts):
    assert divided("".join(parts)) == parts
