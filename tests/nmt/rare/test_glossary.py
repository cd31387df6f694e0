import numpy as np
import pytest
from copying import copied, make_frontend, shown

from nmt.errors import UserError
from nmt.line.writing import Output
from nmt.rare.dictionary import Dictionary
from nmt.rare.glossary import Glossary
from nmt.rare.inflection import Inflector
from nmt.settings.rare import RestoreSettings

WORDS = make_frontend()


def protected_texts(glossary, line):
    segments = WORDS.reader.read(line, glossary).segments
    return [span.text for segment in segments for span in segment.kept.values()]


def test_a_term_becomes_one_token_and_its_punctuation_keeps_its_joins():
    glossary = Glossary({"hard": "dur", "hard  disk": "disque dur"})
    (segment,) = WORDS.reader.read("A (hard disk).", glossary).segments
    assert segment.tokens == ["A", "(￭", "⟦hard▁disk⟧", "￭)", "￭."]
    assert segment.kept == {2: ("disque dur", "term")}


def test_a_line_without_matches_is_read_as_usual():
    line = "He said: and/or, at 10:30 e.g. in the U.S."
    assert WORDS.reader.read(line, Glossary({"cat": "chat"})) == WORDS.reader.read(line)


def test_terms_match_whole_words_and_capitals_match_exactly():
    glossary = Glossary({"mail": "courrier", "Apple": "Apple Inc.", "C++": "C++20"})
    line, wanted = (
        "Mail, e-mail, mailbox, apple, Apple's C++.",
        "Courrier, e-mail, mailbox, apple, ",
    )
    assert copied(make_frontend(text=[line]), line, glossary) == wanted + "Apple Inc.'s C++20."


PLURALS = {"bank": "banque", "mask": "masque", "brick": "brique", "wall": "mur", "day": "jour"}
PLURALS |= {"tower": "tour", "doctor": "docteur"}
FRENCH = [(s + end, t + end, 5, 0.9) for s, t in PLURALS.items() for end in ("", "s")]
TERMS = {"hard disk": "disque dur", "tape library": "bibliothèque de bandes", "file": "fiche"}
TERMS |= {"key": "clef", "keys": "clés", "Acme": "Acme", "phone": "iPhone", "bug": "bogue"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Two hard disks", ["disques durs"]),
        ("Two tape libraries", ["bibliothèques de bandes"]),
        ("Some files and keys", ["fiches", "clés"]),
        ("We filed, filing filers at Acmes", []),
        ("NO BUGS", ["BOGUES"]),
    ],
)
def test_a_plural_matches_and_is_inflected_by_analogy(line, expected):
    glossary = Glossary(TERMS).inflected_by(Inflector(Dictionary(FRENCH), ("en", "fr")))
    assert protected_texts(glossary, line) == expected


@pytest.mark.parametrize(
    ("language", "term", "line"),
    [
        ("de", "externe Festplatte", "mit externen Festplatten"),
        ("de", "Buch", "in Büchern"),
        ("ru", "папка", "в папке"),
        ("fr", "disque dur", "les disques durs"),
    ],
)
def test_other_languages_forms_match(language, term, line):
    glossary = Glossary({term: "term"}).inflected_by(Inflector(Dictionary(), (language, "en")))
    assert protected_texts(glossary, line) == ["term"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("File in the field", "Fiche in the field"),
        ("file in the field", "fiche in the field"),
        ("<b>File</b> in the File", "<b>Fiche</b> in the fiche"),
        ("File:", "Fiche:"),
        ("Phone in the field", "iPhone in the field"),
    ],
)
def test_a_term_takes_the_case_of_its_place(line, expected):
    assert copied(WORDS, line, Glossary(TERMS)) == expected


def test_terms_match_inside_text_without_spaces():
    chinese = make_frontend(text=["请戴口罩出门。"], language="zh")
    assert copied(chinese, "请戴口罩出门。", Glossary({"口罩": "mask"})) == "请戴mask出门。"


def test_terms_are_matched_before_sentences_are_split_and_never_inside_a_span():
    glossary = Glossary({"Yes! Cloud": "Oui! Nuage", "file": "fichier"})
    line = "A dog sees Yes! Cloud in {file}. <b>File</b>"
    assert copied(WORDS, line, glossary) == "A dog sees Oui! Nuage in {file}. <b>fichier</b>"


def test_patterns_keep_text_even_inside_a_word():
    glossary = Glossary(keep=[r"=\w=", r"SKU-\d+", "q*"])
    line = "See =a==b=, xqza:SKU-12b is =c=. Yes"
    assert protected_texts(Glossary(keep=[r"=\w=", r"SKU-\d+"]), line) == [
        "=a==b=",
        "SKU-12",
        "=c=",
    ]
    assert copied(make_frontend(text=[line]), line, glossary) == line


def test_a_pattern_for_tags_changes_nothing():
    line = "A <b>black</b> dog"
    assert shown(WORDS, line, Glossary(keep=["<[^>]+>"])) == ["A black dog"]


@pytest.mark.parametrize("attends", [True, False])
@pytest.mark.parametrize("kind", ["moses", "none", "char", "sentencepiece"])
def test_a_term_appears_as_written_though_the_model_wrote_no_marker(kind, attends):
    frontend = make_frontend(kind, ["the dog sleeps"], ["le petit chien dort"], lowercase=True)
    glossary = Glossary({"guide dog": "Chien-guide™ d’Éric"})
    line = frontend.reader.read("the guide dog sleeps", glossary)
    writer, width = frontend.writer(Dictionary(), RestoreSettings()), len(line.segments[0].tokens)
    hypothesis = frontend.target_tokenizer.tokenize("le petit chien dort")
    for seed in range(20):
        weights = np.random.default_rng(seed).dirichlet(np.ones(width) / 9, len(hypothesis))
        text = writer.write(line, [Output(hypothesis, weights if attends else None)]).text
        before, term, after = text.partition("Chien-guide™ d’Éric")
        assert term
        assert before[-1:] in ("", " ") and after[:1] in ("", " ")
        assert set((before + after).split()) <= {"le", "petit", "chien", "dort"}
    assert writer.write(line, [Output([], None)]).text == "Chien-guide™ d’Éric"


def test_a_csv_file_with_a_header_and_notes(tmp_path):
    text = 'Source term,Translation,Note\r\n"Smith, Inc.",Smith SA,name\r\ntea,thé,\r\n'
    (tmp_path / "terms.csv").write_bytes(text.encode("cp1252"))
    glossary = Glossary.read(tmp_path / "terms.csv", encoding="cp1252")
    assert protected_texts(glossary, "Smith, Inc. tea, source term") == ["Smith SA", "thé"]


def test_columns_are_chosen_by_language(tmp_path):
    (tmp_path / "terms.csv").write_text("French,de,EN\nchat,Katze,cat\n")
    glossary = Glossary.read(tmp_path / "terms.csv", langs=("en", "fr"))
    assert protected_texts(glossary, "the cat") == ["chat"]


def test_mistakes_are_named(tmp_path):
    (tmp_path / "terms.tsv").write_text("cat\tchat\ncat\tchat\ncat\tmatou\n")
    with pytest.raises(UserError, match="line 3: 'cat' already"):
        Glossary.read(tmp_path / "terms.tsv")
    with pytest.raises(UserError, match="not a regular expression"):
        Glossary(keep=["("])
    with pytest.raises(UserError, match="empty side"):
        Glossary({"cat": " "})
