import pytest
from copying import TEXT, copied, make_frontend, shown

from nmt.line.reading import training_tokens
from nmt.text.lines import MAX_LINE_LENGTH
from nmt.text.tokenizers import Tokenizer

WORDS = make_frontend()
LINES = [
    "  1. The <b>black</b> dog sees %(who)s, and **a cat**! 😀\tSee {0}px (in `it`)",
    'A <a href="x">woman <i>opens. The</i> dog</a> sees <k>a</k><k>cat</k> at 10:30 for €3.50?',
    "The dog sees a <b>file</b>, %s-cat &amp; O'Hara, and o&pens it...",
    "THE DOG SEES %s IN THE FIELD.",
]


@pytest.mark.parametrize("kind", ["moses", "sentencepiece"])
@pytest.mark.parametrize("line", LINES)
def test_a_model_that_copies_gives_the_line_back(kind, line):
    seen = [line, line.lower()] * (kind == "sentencepiece")  # words may be unknown, but not letters
    assert copied(make_frontend(kind, TEXT + seen), line) == line


def test_a_name_with_a_letter_that_pieces_lack_comes_back():
    assert copied(make_frontend("sentencepiece"), "The dog sees Pärës.") == "The dog sees Pärës."


@pytest.mark.parametrize("name", ["溉帆丢画", "併簡表ゲウェア", "얠뜬씻 쥔낟", "กรุงเทพ", "℃"])
def test_a_name_in_a_script_that_the_model_does_not_read_is_one_span(name):
    (segment,) = WORDS.reader.read(f"The dog sees {name} in it.").segments
    assert [kept.text for kept in segment.kept.values()] == [name]


def test_a_model_that_reads_chinese_is_given_it():
    (segment,) = (
        make_frontend("moses", ["我们明天去北京开会。"] * 3).reader.read("我去丢画。").segments
    )
    assert not segment.kept


def test_an_unknown_mark_between_pieces_takes_no_word_with_it():
    frontend = make_frontend("sentencepiece", [*TEXT, "The dog-cat sees."])
    assert copied(frontend, "The dog·cat sees.") == "The dog·cat sees."


@pytest.mark.parametrize("line", ["The dog sees !", "« The dog sees ? »", 'The "dog".', '"A dog."'])
def test_a_final_mark_is_found_among_pieces(line):
    frontend = make_frontend("sentencepiece", [*TEXT, *[line] * 20])
    (segment,) = frontend.reader.read(line).segments
    assert not segment.is_unfinished
    assert copied(frontend, line) == line


def test_an_element_in_a_script_without_spaces_is_written_once():
    line = "打开<b>文件</b>吧。"
    assert copied(make_frontend(text=["打开文件吧。"], language="zh"), line) == line


def test_a_tag_may_hold_half_a_compound():
    frontend = make_frontend(text=["A file -cat"])
    assert frontend.as_trained("A <b>file</b>-cat", 1) == ["A", "file", "￭-cat"]
    assert copied(frontend, "A <b>file</b>-cat") == "A <b>file</b>-cat"


def test_a_model_sees_no_markup_and_one_unknown_word_for_a_span():
    (segment,) = WORDS.reader.read("- A <b>black</b> d&og sees({a}{b})cat at 3:2.").segments
    assert segment.tokens == [
        "A",
        "black",
        "dog",
        "sees",
        "￭(￭",
        "⟦{a}{b}⟧",
        "￭)￭",
        "cat",
        "at",
        "3:2",
        "￭.",
    ]


def test_the_stop_of_a_label_is_no_token():
    (segment,) = WORDS.reader.read("See Fig. 3.").segments
    assert segment.tokens == ["See", "Fig.", "3", "￭."]


@pytest.mark.parametrize("kind", ["moses", "sentencepiece"])
def test_training_text_is_read_as_input_is(kind):
    frontend, line = make_frontend(kind), "> The <b>dog</b> can’t see %s, or 1 000 &men 😀"
    (segment,) = frontend.reader.read(line).segments
    assert frontend.as_trained(line, 0) == segment.tokens


@pytest.mark.parametrize(
    "tokenizers",
    [
        [Tokenizer("moses", "en", version=1)] * 2,
        [Tokenizer("char", "en"), Tokenizer("none", "ipa")],
        [Tokenizer("moses", "en"), Tokenizer("none", "ja")],
    ],
)
def test_older_rules_and_other_sequences_are_trained_on_as_they_are(tokenizers):
    assert training_tokens(LINES[0], tokenizers, 0) == tokenizers[0].tokenize_to_line(LINES[0])


@pytest.mark.parametrize("kind", ["char", "none"])
@pytest.mark.parametrize("line", ["5", "- GEHEN V;3;SG %s", "a <b>c</b>"])
def test_a_sequence_that_is_not_prose_reaches_the_model_as_it_is(kind, line):
    assert shown(make_frontend(kind), line) == [line]


def test_a_model_trained_on_tags_as_text_is_shown_those_it_knows():
    frontend = make_frontend(text=[*TEXT, "A <g0>dog</g0> sees {0} it"], version=1)
    for line, seen in ("The <g0>cat</g0> sees {0} it",) * 2, ("The <i>cat</i>", "The cat"):
        assert shown(frontend, line) == [seen]
        assert copied(frontend, line) == line


def test_a_tag_that_is_spelled_like_a_marker_comes_out_once():
    line = "The <p2>dog</p2> sees a <s>cat</s>."
    assert copied(make_frontend(text=[*TEXT, line], version=1), line) == line


@pytest.mark.parametrize(
    ("line", "seen"),
    [
        ("THE CAT CAN'T SEE PARIS.", "The cat can't see Paris."),
        ("The Black Dog Sees a Cat in Paris", "The black dog sees a cat in Paris"),
        ("the dog sees a VERY BIG cat", "The dog sees a very big cat"),
        ("The woman sees Mr Black and a CAT.", "The woman sees Mr Black and a CAT."),
        ("A wo\xadman can’t see the ﬁeld\u2011cat.", "A woman can't see the field-cat."),
        ("The dog sees a cat።", "The dog sees a cat."),
    ],
)
def test_case_and_spelling_are_those_of_the_training_text(line, seen):
    assert shown(WORDS, line) == [seen]


def test_a_model_that_knows_only_curly_apostrophes_gets_those():
    assert shown(make_frontend(text=["It can’t"]), "It can't") == ["It can’t"]


def test_lower_casing_follows_the_language_unless_the_model_is_older():
    assert Tokenizer("moses", "tr", True).tokenize("IŞIK İyi") == ["ışık", "iyi"]
    assert Tokenizer("moses", "tr", True, version=1).tokenize("IŞIK") == ["işik"]


@pytest.mark.parametrize(
    "unit", ["<b>a ", "<b>", "[a", "*a ", "{a", "`a``", "1 ", "1.", "a_", "a.", "&a ", "%", "😀a"]
)
def test_a_long_line_of_any_one_thing_comes_back(unit):
    line = "A " + unit * (MAX_LINE_LENGTH // 10 // len(unit))
    assert "".join(copied(WORDS, line).lower().split()) == "".join(line.lower().split())
