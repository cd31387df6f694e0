from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt.errors import UserError
from nmt.text.lines import normalize, read_lines
from nmt.text.pieces import learn_pieces
from nmt.text.tokenizers import (
    KINDS,
    VERSION,
    Tokenizer,
    load_tokenizer,
    make_tokenizer,
    save_tokenizer,
    tokenizer_files,
)

TEXT = ["the cat sat on the mat .", "a dog ￭ sat ▁ on the cat", "the 2 m² mats…"]
AWKWARD = [
    *" \t\r\x85\xa0\x01\u200b\ufeff\u0301.,'’\"￭▁中ーั",
    *["cat", "Mr.", "DOTMULTI", "<join-mark>", "<space-mark>", "<unk>", "unk1", "<s>", "...", "%s"],
]
lines = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8")).map("".join)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@pytest.fixture(scope="module")
def tokenizers():
    made = {kind: make_tokenizer(kind, "en") for kind in KINDS if kind != "sentencepiece"}
    pieces = learn_pieces(TEXT, 30, "text")
    return made | {"sentencepiece": Tokenizer("sentencepiece", "en", pieces=pieces)}


@seeded
@given(line=lines)
def test_any_line_comes_back(tokenizers, line):
    for tokenizer in tokenizers.values():
        tokens = tokenizer.tokenize(line)
        assert " ".join(tokens).split() == tokens
        assert tokenizer.detokenize(tokens) == normalize(line)


@seeded
@given(tokens=st.lists(st.sampled_from(["￭", "▁", "￭￭", "￭,", "(￭", "￭-￭", "▁a", "b", "unk0"])))
def test_any_tokens_become_one_line_without_marks(tokenizers, tokens):
    for kind in "moses", "sentencepiece", "char":
        line = tokenizers[kind].detokenize(tokens)
        assert line == normalize(line)
        assert not {"￭", "▁"} & set(line)


@pytest.mark.parametrize("kind", KINDS)
def test_a_marker_stays_a_separate_word(tokenizers, kind):
    assert tokenizers[kind].detokenize(["a", "<unk>", "unk-1", "b"]) == "a <unk> unk-1 b"


@pytest.mark.parametrize(
    "name", ["wmt-news-en-fr/newstest2014.fr", "tico19-en-zh/all.zh", "tanaka-en-ja/dev.ja"]
)
def test_real_text_comes_back(corpora, name):
    tokenizer = make_tokenizer("moses", name[-2:])
    for line in islice(read_lines(corpora / f"{name}.gz"), 1000):
        assert tokenizer.detokenize(tokenizer.tokenize(line)) == normalize(line)


def test_lower_casing_does_not_move_sentence_ends():
    tokens = make_tokenizer("moses", "EN-us", lowercase=True).tokenize("Mr. Li left. He's")
    assert tokens == ["mr.", "li", "left", "￭.", "he", "￭'s"]


def test_characters_show_spaces(tokenizers):
    assert tokenizers["char"].tokenize(" ab  c") == ["a", "b", "▁", "c"]


def test_characters_new_to_sentencepiece_are_tokens_of_their_own(tokenizers):
    assert tokenizers["sentencepiece"].tokenize("the ЖЯ") == ["▁the", "▁", "Ж", "Я"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_tokenizer_gives_the_same_tokens(tokenizers, kind, tmp_path):
    save_tokenizer(tokenizers[kind], tmp_path, "target")
    line = "The cat's mat."
    assert load_tokenizer(tmp_path, "target").tokenize(line) == tokenizers[kind].tokenize(line)
    assert set(tokenizer_files(tmp_path, "target")) == set(tmp_path.iterdir())
    assert tokenizer_files(tmp_path, "source") == []


@pytest.mark.parametrize("name", ["source.spm", "source.tokenizer.json"])
@pytest.mark.parametrize("size", [0, 20])
def test_a_damaged_file_is_named(tokenizers, name, size, tmp_path):
    save_tokenizer(tokenizers["sentencepiece"], tmp_path, "source")
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:size])
    with pytest.raises(UserError, match=f"{name} is damaged"):
        load_tokenizer(tmp_path, "source")


def test_an_older_tokenizer_keeps_its_rules_and_its_bytes(tmp_path):
    stored = Path(__file__).parents[2] / "data/format-1/demo"
    save_tokenizer(tokenizer := load_tokenizer(stored, "source"), tmp_path, "source")
    assert tokenizer.version == 1
    name = "source.tokenizer.json"
    assert (tmp_path / name).read_bytes() == (stored / name).read_bytes()
    save_tokenizer(replace(tokenizer, version=VERSION + 1), tmp_path, "source")
    with pytest.raises(UserError, match="later release"):
        load_tokenizer(tmp_path, "source")
