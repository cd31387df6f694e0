"""The model's tokens are given, each with the source position that it attends to."""

import pytest
from copying import make_frontend, written

from nmt.line.checks import describe_failures, failed_checks
from nmt.line.typography import no_break_habits
from nmt.rare.dictionary import Entry

FRENCH = [
    "Le chien noir voit un chat, et l'eau : trois ou 3 ? Oui ! le 1,5 2,5 3,5 4,5 5,5 6,5 7,5 8 %."
]
ENGLISH = ["The black dog sees a cat, 3 or 12 men in March: 1.5 2.5 3.5 4.5 5.5 6.5 7.5? the it!"]
FRONTEND = make_frontend(text=ENGLISH, target=FRENCH, language="fr")


def text(*arguments, **options):
    result = written(FRONTEND, *arguments, **options)
    assert not result.failed
    return result.text


def test_tags_follow_their_words():
    line = "The <b>black</b> <i>dog sees</i>."
    assert (
        text(line, "Le noir chien voit ￭.", [0, 1, 2, 3, 4]) == "Le <b>noir</b> <i>chien voit</i>."
    )
    assert (
        text(line, "Le chien voit noir ￭.", [0, 2, 3, 1, 4]) == "Le <i>chien voit</i> <b>noir</b>."
    )


def test_without_attention_tags_follow_the_dictionary():
    entries = [Entry("black", "noir"), Entry("dog", "chien")]
    assert text("The *black* dog", "Le chien noir", None, entries) == "Le chien *noir*"


def test_an_element_that_the_model_left_out_is_put_back():
    entries = [Entry("black", "noir")]
    assert text("The dog <b>black</b>", "Le chien", [0, 1], entries) == "Le chien <b>noir</b>"


def test_a_short_line_loses_no_word_beside_a_span():
    entries = [Entry("dog", "chien"), Entry("cat", "chat")]
    assert text("dog &amp; cat", "unk0 chat", [1, 2], entries) == "chien &amp; chat"


@pytest.mark.parametrize(
    ("line", "tokens", "links", "wanted"),
    [
        ('"The dog sees."', "Le chien voit ￭.", [1, 2, 3, 4], '"Le chien voit."'),
        ("The (black) dog", "Le chien (￭ noir", [0, 4, 1, 2], "Le chien (noir)"),
        ("The (black) dog", "Le chien (￭ noir ￭) ￭)", [0, 4, 1, 2, 3, 3], "Le chien (noir)"),
        ("The (<b>black</b>) dog", "Le chien noir", [0, 4, 2], "Le chien (<b>noir</b>)"),
        ("The (black) dog", "Le chien", [0, 4], "Le chien"),
        ("The “black” dog", "Le chien « noir »", [0, 4, 1, 2, 3], "Le chien « noir »"),
        ("The black dog", "Le chien « noir »", [0, 2, 1, 1, 1], "Le chien « noir »"),
        ("The black dog", "Le chien « noir", [0, 2, 1, 1], "Le chien noir"),
        ('The dog" sees', "Le chien voit", [0, 1, 3], 'Le chien" voit'),
    ],
)
def test_brackets_and_quotation_marks_are_whole(line, tokens, links, wanted):
    marks = '( a ) (a) "a" “a” a" a'
    frontend = make_frontend(text=[*ENGLISH, marks], target=FRENCH)
    assert written(frontend, line, tokens, links).text == wanted


def test_lost_quotation_marks_come_back_as_the_training_text_writes_them():
    frontend = make_frontend(text=['The "dog"'], target=["Der „Hund“"], language="de")
    assert written(frontend, 'The "dog"', "Der Hund", [0, 2]).text == "Der „Hund“"


@pytest.mark.parametrize("tokens", ["Le chien chat", "Le chien → chat", "Le chien = → → chat"])
def test_a_symbol_comes_out_once(tokens):
    links = [0, 1, *[2] * (len(tokens.split()) - 3), 3]
    assert text("The dog → cat", tokens, links) == "Le chien → chat"


@pytest.mark.parametrize("tokens", ["Le trois chien", "Le 3 trois chien", "Le trois 3 chien"])
def test_a_number_does_not_stand_beside_itself_in_letters(tokens):
    links = [0, *[1] * (len(tokens.split()) - 2), 2]
    assert text("The 3 men", tokens, links, [Entry("3", "trois", 9, 0.2)]) == "Le 3 chien"


def test_only_placeholders_with_names_may_change_places():
    output = "unk2 voit unk-2", [2, 1, 0]
    assert text("%(a)s sees %(b)d", *output) == "%(b)d voit %(a)s"
    assert text("%s sees %d", *output) == "%s voit %d"


@pytest.mark.parametrize(
    ("tokens", "links"),
    [
        ("Le chien voit 3 chats", [0, 1, 2, 3, 4]),
        ("Le chien voit chats", [0, 1, 2, 4]),
        ("Le chien voit trois chats", [0, 1, 2, 3, 4]),
        ("Le chien voit 4,5 chats", [0, 1, 2, 3, 4]),
        ("Le chien voit 3 3 chats", [0, 1, 2, 3, 3, 4]),
    ],
)
def test_a_number_is_never_dropped_changed_or_doubled(tokens, links):
    assert text("The dog sees 3 men", tokens, links) == "Le chien voit 3 chats"


def test_digits_for_a_word_need_the_dictionarys_backing():
    output = "The March", "Le 3", [0, 1]
    assert text(*output, [Entry("March", "3", 40, 0.5)]) == "Le 3"
    assert text(*output, [Entry("March", "3", 1, 1.0)]) == "Le March"


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("it 12,000.75", "12 000,75"),
        ("it 9.25%", "9,25 %"),
        ("it 1'000.50", "1'000.50"),
        ("Python 3.11", "3.11"),
        ("it 1.2.3", "1.2.3"),
    ],
)
def test_an_amount_is_written_as_the_training_text_would(source, target):
    assert text(f"The {source}", "Le unk1", [0, 2]).endswith(f" {target}")


@pytest.mark.parametrize(
    ("mark", "wanted"),
    [("", ""), (".", "."), ("!", " !"), ("?", " ?"), (":", " :"), ("...", "...")],
)
@pytest.mark.parametrize("ending", ["", "￭.", "?"])
def test_the_kind_of_final_mark_is_the_sources(mark, wanted, ending):
    assert text(f"The dog{mark}", f"Le chien {ending}") == f"Le chien{wanted}"


def test_a_quotation_mark_outlasts_the_final_mark_in_its_piece():
    assert text('The "dog"!', 'Le "￭ chien ￭".') == 'Le "chien" !'


def test_capitals_come_back():
    assert text("THE DOG SEES %s", "Le chien voit unk0", [0, 1, 2, 3]) == "LE CHIEN VOIT %s"
    assert text("The BLACK dog", "Le chien noir", [0, 2, 1]) == "Le chien NOIR"
    assert text("the dog", "Le chien") == "le chien"


def test_an_accelerator_keeps_its_key_where_it_can():
    assert text("The &cat", "Le chat") == "Le &chat"
    assert text("The _Dog", "Un chat") == "_Un chat"
    assert text("The &dog", "狗") == "狗(&D)"


def test_a_doubled_phrase_is_written_once_unless_the_source_has_one():
    assert text("The dog sees", "Le chien voit un chat un chat") == "Le chien voit un chat"
    assert text("The dog dog", "Le chien chien") == "Le chien chien"


def test_no_break_spaces_are_those_of_the_training_text():
    habits = no_break_habits(["«\xa0Oui\u202f!\xa0» 1\xa0000 ? Non\u202f! Si ! Et ?"])
    frontend = make_frontend(text=ENGLISH, target=FRENCH, no_break=habits)
    result = written(
        frontend, "The 2 000 `a !`?", "« Le » unk-2 unk-2 ! Oui ?", [0, 0, 0, 1, 2, 3, 3, 3]
    )
    assert result.text == "«\xa0Le\xa0» 2\xa0000 `a !`\u202f! Oui ?"


@pytest.mark.parametrize(
    ("source", "output", "failed"),
    [
        ("Pay 1,500.5 on 2-3 May, <b>%s</b>", "<b>%s</b> : 1 500,5 du 2 au 3 mai", ()),
        ("Tom and Ann Lee, Paris", "Tom et Ann Lee, Paris", ()),
        ("We wash", "Alors nous nous lavons", ()),
        ("Thanks", "谢谢", ()),
        ("Wait 3.5 days", "Attendez 35 jours", ("numbers",)),
        ("Wait", "Attendez 2 jours", ("numbers",)),
        ("Open {name}", "Ouvrir {nom}", ("placeholders",)),
        ("<b>Open</b> it", "</b>Ouvrez<b>-le", ("placeholders",)),
        ("In the park", "Im Park im Park", ("loops",)),
        ("The team", "Das Te-Te-Te-Te-Te-Team", ("loops",)),
        ("The ship", "Das Donaudampfschifffahrtsschiff", ()),
        ("Open the big file.", "Open the big file.", ("untranslated",)),
    ],
)
def test_checks_need_no_reference(source, output, failed):
    assert failed_checks(source, output) == failed


def test_failures_are_told_by_line_number():
    failed = {1: (), 2: ("loops",), 5: ("loops", "untranslated"), 9: ("loops",)}
    told = ["Lines 2, 5 and 1 more: words repeat.", "Line 5: left untranslated."]
    assert list(describe_failures(failed, limit=2)) == told
