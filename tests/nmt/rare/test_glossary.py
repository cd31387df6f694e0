import numpy as np
import pytest

from nmt.errors import UserError
from nmt.rare.dictionary import Dictionary
from nmt.rare.glossary import Glossary
from nmt.rare.restore import Restorer
from nmt.settings.rare import RestoreSettings
from nmt.text.pieces import learn_pieces
from nmt.text.tokenizers import Tokenizer

ENGLISH, FRENCH = Tokenizer("moses", "en"), Tokenizer("moses", "fr")
RESTORER = Restorer("posunk", Dictionary(), None, RestoreSettings())


def substitute(glossary, line, tokenizer=ENGLISH):
    """The line as a model would return it that copies everything."""
    tokens, terms = glossary.protect(line, tokenizer, tokenizer)
    hypothesis = ["unk0" if i in terms else token for i, token in enumerate(tokens)]
    return tokenizer.detokenize(RESTORER.restore(tokens, hypothesis, terms=terms).tokens)


def protected_texts(glossary, line):
    terms = glossary.protect(line, ENGLISH, FRENCH).terms
    return [FRENCH.detokenize(term) for term in terms.values()]


def test_a_term_becomes_one_token_and_its_punctuation_keeps_its_joins():
    glossary = Glossary({"hard": "dur", "hard  disk": "disque dur"})
    tokens, terms = glossary.protect("A (hard disk).", ENGLISH, FRENCH)
    assert tokens == ["A", "(￭", "⟦hard_disk⟧", "￭)", "￭."]
    assert terms == {2: ["disque", "dur"]}


def test_a_line_without_matches_is_tokenized_as_usual():
    line = "He said: and/or, at 10:30 e.g. in the U.S."
    assert Glossary({"cat": "chat"}).protect(line, ENGLISH, FRENCH) == (ENGLISH.tokenize(line), {})


def test_terms_match_whole_words_and_capitals_match_exactly():
    glossary = Glossary({"mail": "courrier", "Apple": "Apple Inc.", "C++": "C++20"})
    line = "Mail, e-mail, mailbox, apple, Apple's C++."
    assert substitute(glossary, line) == "courrier, e-mail, mailbox, apple, Apple Inc.'s C++20."


def test_terms_match_inside_text_without_spaces():
    chinese = Tokenizer("moses", "zh")
    assert substitute(Glossary({"口罩": "mask"}), "请戴口罩出门。", chinese) == "请戴mask出门。"


@pytest.mark.parametrize(
    "address",
    [
        "https://example.org/a_b?x=1&y=%20#top",
        "https://example.org/wiki/Otter_(animal)",
        "www.example.org",
        "example.org/help",
        "zoë.o+tag@mail.example.org",
        "@otter_1",
    ],
)
def test_addresses_come_through_whole_by_default(address):
    for line in (f"See {address}.", f"({address}), then", f'"{address}"'):
        assert protected_texts(Glossary(), line) == [address]
        assert substitute(Glossary(), line) == line


def test_patterns_keep_text_even_inside_a_word():
    glossary = Glossary(keep=[r"\{\w+\}", r"SKU-\d+", "q*"])
    line = "Hi {a}{b}, xterm0z:SKU-12b is {c}. ok"
    assert protected_texts(glossary, line) == ["{a}{b}", "SKU-12", "{c}"]
    assert substitute(glossary, line) == line


PIECES = learn_pieces(["le petit chien dort bien"] * 3, 20, "text")


@pytest.mark.parametrize("attends", [True, False])
@pytest.mark.parametrize(
    "tokenizer",
    [
        Tokenizer("moses", "fr", lowercase=True),
        Tokenizer("none", "fr"),
        Tokenizer("char", "fr"),
        Tokenizer("sentencepiece", "fr", pieces=PIECES),
    ],
    ids=lambda tokenizer: tokenizer.kind,
)
def test_a_term_appears_as_written_though_the_model_wrote_no_marker(tokenizer, attends):
    glossary = Glossary({"guide dog": "Chien-guide™ d’Éric"})
    tokens, terms = glossary.protect("the guide dog sleeps", tokenizer, tokenizer)
    hypothesis = tokenizer.tokenize("le petit chien dort")
    for seed in range(20):
        weights = np.random.default_rng(seed).dirichlet(np.ones(len(tokens)) / 9, len(hypothesis))
        restored = RESTORER.restore(tokens, hypothesis, weights if attends else None, terms)
        before, term, after = tokenizer.detokenize(restored.tokens).partition("Chien-guide™ d’Éric")
        assert term
        assert before[-1:] in ("", " ") and after[:1] in ("", " ")
        assert set((before + after).split()) <= {"le", "petit", "chien", "dort"}
    assert RESTORER.restore(tokens, [], None, terms).tokens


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
