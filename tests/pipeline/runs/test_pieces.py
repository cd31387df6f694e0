"""A model that spells rare words does all that a model of words does."""

import numpy as np
import pytest

from nmt import Glossary, Translator, UserError
from nmt.evaluation.scores import corpus_bleu
from nmt.model.store import load_weights
from nmt.text.lines import read_lines, read_parallel
from nmt.training.buckets import UNLINKED, BucketedCorpus
from pipeline import api

SPELLING = [
    *("vocab.size=1000", "vocab.pieces=300", "model.preset=rnmt", "model.layers=1"),
    *("model.embedding_size=64", "train.epochs=6"),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory, quick_settings):
    out = tmp_path_factory.mktemp("pieces")
    api.run(out, settings=[*quick_settings, *SPELLING])
    return out


@pytest.fixture(scope="module")
def translator(run):
    return Translator.load(run / "model", "cpu")


@pytest.fixture(scope="module")
def short_pairs(run):
    """The test pairs that are no longer than those that it was trained on."""
    pairs = read_parallel(run / "download" / "test.en", run / "download" / "test.fr")
    return list(zip(*(pair for pair in pairs if len(pair[0].split()) <= 8), strict=True))


def test_it_learns_to_translate_with_one_table(run, translator, short_pairs):
    sources, references = short_pairs
    assert corpus_bleu(translator.translate(sources), references, "fr") > 75
    assert "source_embeddings" not in load_weights(run / "model")


def test_a_run_writes_what_the_translator_does(run, translator):
    found = translator.translate(read_lines(run / "download" / "test.en"))
    assert found == list(read_lines(run / "postprocess" / "restored.txt"))


def test_names_numbers_and_terms_come_out(translator):
    lines = ["The dog sees Zorglubiak.", "The girl sees 4711 dogs.", "The girl buys a <b>zorb</b>."]
    name, number, term = translator.translate(lines, Glossary({"zorb": "bulle"}))
    assert "Zorglubiak" in name
    assert "4711" in number
    assert "<b>bulle</b>" in term


def test_attention_and_scores_count_in_words(translator):
    line, translation = "The dog sees Zorglubiak.", "Le chien voit des chienneries."
    ((best, *_),) = translator.decode([line])
    assert len(translator.frontend.source_ids(best.source)) > len(best.source) == 5
    assert best.attention.shape == (len(best.tokens), 5)
    assert best.attention.sum(1) == pytest.approx(1, abs=1e-3)
    (score,) = translator.score([line], [translation])
    assert len(score.token_scores) == 6 + 1
    assert np.argmin(score.token_scores) == 4


def test_a_shortlist_gives_nearly_the_same_lines(run, translator, short_pairs):
    lines, _ = short_pairs
    listed = Translator.load(run / "model", "cpu", shortlist=100).translate(lines)
    assert np.mean(np.array(listed) == translator.translate(lines)) > 0.8


def test_fine_tuning_keeps_the_pieces(run, tmp_path):
    tuning = {"train.init_from": run / "model", "train.max_steps": 2, "data.max_pairs": 300}
    api.run(tmp_path, langs=("en", "fr"), corpus="demo", until="train", settings=tuning)
    saved = [(folder / "model" / "pieces.spm").read_bytes() for folder in (run, tmp_path)]
    assert saved[0] == saved[1]


def test_single_stages_carry_links_onto_pieces(nmt, tmp_path):
    for name, text in {"s": "ab cd\n", "t": "cd abab\n", "links": "0-1 1-0\n"}.items():
        (tmp_path / name).write_text(text)
    text, spelled = ("--source", "s", "--target", "t"), ("--pieces", "v/pieces.spm")
    words = "--source-vocab", "v/source.vocab", "--target-vocab", "v/target.vocab"
    nmt("pieces", *text, "--size", 5, "--out", "v", cwd=tmp_path)  # letters and a word's start
    nmt("annotate", *text, *words, *spelled, "--links", "links", "--out", "a", cwd=tmp_path)
    assert (tmp_path / "a" / "target.txt").read_text() == "unk1 abab\n"
    annotated = "--source", "a/source.txt", "--target", "a/target.txt", "--links", "a/links.txt"
    nmt("bucket", *annotated, *words, *spelled, "--langs", "en", "fr", "--out", "b", cwd=tmp_path)
    _, _, linked = BucketedCorpus(tmp_path / "b").padded(np.array([0]), 1)
    assert linked.tolist() == [[3, 0, 0, 1, 1, 2, UNLINKED]]


@pytest.mark.parametrize("other", ["tokenize.target_kind=char", "rare.scheme=copyable"])
def test_what_cannot_go_with_pieces_is_refused_at_once(quick_settings, other, tmp_path):
    with pytest.raises(UserError, match=r"vocab\.pieces"):
        api.run(tmp_path, settings=[*quick_settings, *SPELLING, other])
    assert not (tmp_path / "download").exists()
