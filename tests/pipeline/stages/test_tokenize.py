import json

import pytest

from nmt.errors import UserError
from nmt.text.lines import read_lines, write_lines
from nmt.text.tokenizers import load_tokenizer
from pipeline import api

ENGLISH = ["The cat's mat.", "", "A dog, a cat and the mat."]
FRENCH = ["L'eau du chat.", "Non", "Un chien, un chat et l'eau."]


@pytest.fixture
def tokenize(tmp_path_factory):
    def run(train=(ENGLISH, FRENCH), dev=(["Жук"], ["Жук"]), size=30, **settings):
        raw, out = tmp_path_factory.mktemp("raw"), tmp_path_factory.mktemp("out")
        splits = {split: (raw / f"{split}.en", raw / f"{split}.fr") for split in ("train", "dev")}
        for path, lines in zip([*splits["train"], *splits["dev"]], [*train, *dev], strict=True):
            write_lines(path, lines)
        settings = {f"tokenize.{key}": value for key, value in settings.items()}
        options = {"dev": splits["dev"], "settings": settings | {"vocab.size": size}}
        api.tokenize(*splits["train"], langs=("en", "fr"), out=out, **options)
        return out

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_each_side_has_its_own_language_and_blank_lines_stay(tokenize):
    out = tokenize(lowercase=True)
    assert list(read_lines(out / "train.source"))[:2] == ["the cat ￭'s mat ￭.", ""]
    assert next(read_lines(out / "train.target")) == "l'￭ eau du chat ￭."
    assert contents(out) == contents(tokenize(lowercase=True, size=5))


def test_the_saved_tokenizers_are_the_ones_used(tokenize):
    out = tokenize(kind="char", target_kind="sentencepiece", lowercase=True)
    for side, lines in ("source", ENGLISH), ("target", FRENCH):
        expected = [load_tokenizer(out, side).tokenize(line) for line in lines]
        assert [line.split() for line in read_lines(out / f"train.{side}")] == expected


def test_pieces_are_repeatable_and_come_from_training_text_alone(tokenize):
    out = tokenize(kind="sentencepiece")
    assert len(load_tokenizer(out, "source").pieces) == 30
    other = tokenize(kind="sentencepiece", dev=(["other"], ["autre"]))
    assert (out / "source.spm").read_bytes() == (other / "source.spm").read_bytes()


@pytest.mark.parametrize(("size", "reason"), [(2, "more characters"), (9000, "too little text")])
def test_an_impossible_number_of_pieces_is_adjusted_and_said(tokenize, caplog, size, reason):
    tokenizer = load_tokenizer(tokenize(kind="sentencepiece", size=size), "source")
    assert reason in caplog.text
    assert f"learned {len(tokenizer.pieces)}" in caplog.text


def test_pieces_cannot_be_learned_from_nothing(tokenize):
    with pytest.raises(UserError, match=r"train\.en has no sentences"):
        tokenize(train=([""], [""]), kind="sentencepiece")


def test_unequal_sides_are_refused(tokenize):
    with pytest.raises(UserError, match=r"train\.en has 3, .*train\.fr has 1"):
        tokenize(train=(ENGLISH, ["Non"]))


@pytest.mark.parametrize("kind", ["moses", "sentencepiece"])
def test_a_huge_training_line_is_dropped_and_counted(tokenize, kind, tmp_path):
    out = tokenize(train=(["a cat", "x" * 10_000_000], ["a cat", "x"]), kind=kind)
    api.clean(out / "train.source", out / "train.target", out=tmp_path)
    counts = json.loads((tmp_path / "counts.json").read_text())
    assert (counts["kept"], counts["too_long"]) == (1, 1)


def test_a_huge_held_out_line_is_refused(tokenize):
    with pytest.raises(UserError, match=r"dev\.fr, line 2"):
        tokenize(dev=(["a", "b"], ["a", "x" * 200_000]))


@pytest.mark.parametrize("kind", ["moses", "sentencepiece"])
def test_prose_is_trained_on_as_it_will_be_met(tokenize, kind):
    train = ["- The <b>cat</b> has %(n)d."], ["- Le <b>chat</b> a %(n)d\xa0!"]
    out = tokenize(train, kind=kind)
    tokenizer = load_tokenizer(out, "target")
    tokens = next(read_lines(out / "train.target")).split()
    assert "⟦%(n)d⟧" in tokens
    assert tokenizer.detokenize(tokens) == "Le chat a ⟦%(n)d⟧ !"
    assert tokenizer.no_break == ("\xa0!",)
