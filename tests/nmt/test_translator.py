import json
import shutil

import numpy as np
import pytest

from nmt import Glossary, Translator, UserError
from nmt.text.lines import MAX_LINE_LENGTH, read_lines


@pytest.fixture(scope="module")
def model(finished_run):
    return finished_run / "model"


@pytest.fixture(scope="module")
def translator(model):
    return Translator.load(model, "cpu")


@pytest.fixture(scope="module")
def lines(finished_run):
    return list(read_lines(finished_run / "download/dev.en"))[:40]


def test_every_line_gets_one_line_in_order(translator, lines):
    odd = ["", " \t", "a\rb\u2028c", "x" * (MAX_LINE_LENGTH + 1), "<pad> </s> unk1"]
    found = translator.translate([lines[0], *odd, lines[1]])
    assert [found[0], found[-1]] == translator.translate(lines[:2])
    assert (found[1], found[2], found[4]) == (odd[0], odd[1], odd[3])
    assert all(len(line.splitlines()) == 1 for line in (found[3], found[5]))
    assert translator.translate([]) == []


def test_the_batch_size_and_n_best_do_not_change_the_best_line(translator, model, lines):
    listed = Translator.load(model, "cpu", batch_size=1, n_best=4).decode(lines)
    assert [best.text for best, *_ in listed] == translator.translate(lines)
    for translations in listed:
        assert len({tuple(t.tokens) for t in translations}) == 4
        assert [t.score for t in translations] == sorted(
            (t.score for t in translations), reverse=True
        )


def test_n_best_can_be_asked_for_one_call(translator, lines):
    assert {len(found) for found in translator.decode(lines[:5], n_best=3)} == {3}
    assert {len(found) for found in translator.decode(lines[:5])} == {1}
    with pytest.raises(UserError, match="beam of 5 cannot give 6"):
        translator.decode(lines, n_best=6)


def test_a_paragraph_is_translated_sentence_by_sentence(translator, lines):
    ((whole,),), parts = translator.decode([" ".join(lines[:3])]), translator.decode(lines[:3])
    assert whole.text == " ".join(best.text for (best,) in parts)
    assert whole.log_probability == pytest.approx(
        sum(b.log_probability for (b,) in parts), abs=1e-3
    )
    np.testing.assert_allclose(whole.attention.sum(1), 1, atol=1e-4)
    assert whole.links == [(row.argmax(), j) for j, row in enumerate(whole.attention)]
    assert all(
        whole.source[r.source_position] == r.source_word
        for r in whole.replacements
        if r.source_word
    )


def test_an_endless_sentence_is_cut_at_commas_and_loses_no_word(translator):
    ((segments, *_),) = translator.read(["the dog sees the cat, " * 60])
    assert sum(len(segment.tokens) for segment in segments) == 6 * 60
    assert all(len(s.tokens) <= 50 and s.tokens[-1].endswith(",") for s in segments)


def test_the_score_of_a_translation_is_its_search_score(translator, lines):
    found = [(line, best) for line, (best,) in zip(lines, translator.decode(lines), strict=True)]
    plain = [(line, best) for line, best in found if not best.replacements]
    scores = translator.score([line for line, _ in plain], [best.text for _, best in plain])
    assert len(scores) > 5
    expected = [best.log_probability for _, best in plain]
    assert [score.log_probability for score in scores] == pytest.approx(expected, abs=1e-3)


def test_terms_addresses_and_literal_markers_come_through(translator):
    lines = ["The dog sleeps.", "The dog sees https://example.org/a?b=1.", "The dog sees unk1."]
    term, address, marker = translator.translate(lines, Glossary({"dog": "Grand Toutou"}))
    assert "Grand Toutou" in term
    assert "https://example.org/a?b=1" in address
    assert "unk1" in marker


@pytest.mark.parametrize("literal", ["<unk>", "unk_null", "unk-1", "12/05/2024"])
def test_what_moses_would_shred_comes_through_whole(translator, literal):
    assert literal in translator.translate([f"The dog sees {literal}."])[0]


def test_a_shortlist_rarely_matters_and_ignores_neighbours(translator, model, lines):
    short = Translator.load(model, "cpu", shortlist=30)
    found = short.translate(lines)
    assert found == [short.translate([line])[0] for line in lines]
    assert sum(map(str.__eq__, found, translator.translate(lines))) > len(lines) / 2
    assert short.decode(lines[:1])[0][0].score != translator.decode(lines[:1])[0][0].score


def test_an_ensemble_of_twins_equals_one(translator, model, lines):
    assert Translator.load([model, model], "cpu").translate(lines) == translator.translate(lines)


def test_sentence_vectors_keep_their_order(translator, lines):
    vectors = translator.sentence_vectors(lines)
    assert vectors.shape == (len(lines), 64)
    np.testing.assert_allclose(vectors[7], translator.sentence_vectors([lines[7]])[0], atol=1e-5)


def cut(path):
    path.write_bytes(path.read_bytes()[:30])


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("weights.safetensors", cut, "cut short"),
        ("model.json", cut, "damaged"),
        ("model.json", lambda path: path.unlink(), "no model"),
        ("model.json", lambda path: path.write_text(json.dumps({"format": 99})), "later release"),
        ("scheme.json", lambda path: path.unlink(), "is missing"),
        ("target.vocab", lambda path: path.write_text("a\n"), "not those of its weights"),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, name, damage, message):
    damage(shutil.copytree(model, tmp_path / "model") / name)
    with pytest.raises(UserError, match=message):
        Translator.load(tmp_path / "model")


def test_an_ensemble_needs_one_vocabulary(model, tmp_path):
    words = shutil.copytree(model, tmp_path / "other") / "target.vocab"
    words.write_text("\n".join(reversed(list(read_lines(words)))), encoding="utf-8")
    with pytest.raises(UserError, match="differ in vocabulary"):
        Translator.load([model, words.parent])


def test_fast_mostly_agrees_and_ignores_neighbours(translator, model, lines):
    fast = Translator.load(model, "cpu", fast=True)
    found = fast.translate(lines)
    assert sum(map(str.__eq__, found, translator.translate(lines))) > 0.7 * len(lines)
    alone = [fast.translate([line])[0] for line in lines]
    assert sum(map(str.__ne__, found, alone)) <= 1  # rounding may tip a near-tie
