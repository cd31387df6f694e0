"""Back-translation, several corpora in one training, and the report on them."""

import csv
import json
import logging
import re
import shutil

import numpy as np
import pytest

from nmt import Translator
from nmt.errors import UserError
from nmt.text.lines import read_lines, write_lines
from nmt.text.vocabulary import BOS
from nmt.training.buckets import BucketedCorpus
from pipeline import api
from pipeline.corpora.synthetic import generate
from pipeline.recipe import load_recipe
from pipeline.runs.reverse import turned_round
from pipeline.stages.stage import Run

TRAIN = generate()["train"]
FRENCH = [target for _, target in TRAIN[5000:5300]]
SETTINGS = {
    "data.max_pairs": 1200,
    "vocab.size": 200,
    "vocab.target_size": 220,
    "align.effort": 0.1,
    "model.embedding_size": 32,
    "model.hidden_size": 64,
    "train.learning_rate": 0.01,
    "train.max_steps": 200,
    "train.batch_size": 16,
    "train.validate_every": 1000,
    "search.beam": 1,
    "evaluate.resamples": 100,
    "report.formats": [],
    "device": "cpu",
}
PAYLOAD = "=1+1 <script>the dog sees the cat and the bird</script>"


def run(folder, until="report", recipe=None, **settings):
    given = {"monolingual": folder / "more.fr", "corpus": "demo", "langs": ("en", "fr")}
    return api.run(
        folder / "run", **given, until=until, settings=SETTINGS | settings, recipe=recipe
    )


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monolingual")
    held_out = generate()["test"][0][1]
    write_lines(folder / "more.fr", [*FRENCH, "", f"{PAYLOAD} and the dog sees the cat", held_out])
    run(folder)
    return folder


@pytest.fixture
def rerun(finished, tmp_path, caplog):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    caplog.set_level(logging.INFO, "pipeline")

    def again(*arguments, **settings):
        caplog.clear()
        run(tmp_path, *arguments, **settings)
        return re.findall(r"\[(\w+)\] done", caplog.text)

    return again


def test_the_reverse_model_writes_sources_for_the_text(finished):
    reverse = Translator.load(finished / "run/reverse/model", beam=2)
    assert reverse.frontend.langs == ("fr", "en")
    assert len(reverse.frontend.source_vocabulary.words) == 220
    sources, targets = (
        list(read_lines(finished / f"run/backtranslate/{side}.txt"))[-303:-3]
        for side in ("source", "target")
    )
    assert targets == FRENCH
    assert sources == reverse.translate(FRENCH)


def test_both_kinds_are_trained_on_and_the_real_pairs_weigh_no_less(finished):
    mixture = json.loads((finished / "run/bucket/mixture.json").read_bytes())
    assert mixture["pairs"][0] > 1100 and 150 < mixture["pairs"][1] <= 300
    assert mixture["weights"] == [1, 1]


def test_only_made_up_sources_are_marked(finished):
    corpus = BucketedCorpus(finished / "run/bucket")
    sources = corpus.padded(np.arange(len(corpus)), len(corpus))[0]
    real, made = corpus.mixture.pairs
    assert (sources == BOS).sum(1).tolist() == [0] * real + [1] * made
    assert (sources[np.arange(len(corpus)), corpus.lengths[:, 0] - 1][real:] == BOS).all()


def test_the_reverse_model_leaves_most_of_the_minutes():
    texts = {f"raw_{split}": ("en", "fr") for split in ("train", "dev", "test")}
    reverse = turned_round(Run(texts, recipe=load_recipe({"minutes": 30})))
    assert (reverse.minutes, reverse.data.train) == (10, ("fr", "en"))


def test_the_report_accounts_for_every_line(finished):
    data = json.loads((finished / "run/report/data.json").read_bytes())
    real, made = data["corpora"]
    assert (real["read"], made["read"]) == (1200, 303)
    assert all(c["read"] == c["kept"] + sum(c["dropped"].values()) for c in (real, made))
    assert made["dropped"]["empty"] == 1
    assert generate()["test"][0][1] not in map(
        Translator.load(finished / "run/model").frontend.target_tokenizer.detokenize,
        map(str.split, read_lines(finished / "run/clean/target.txt")),
    )
    page = (finished / "run/report/index.html").read_text("utf-8")
    assert "more.fr, back-translated" in page and "&lt;script&gt;" in page and "<script" not in page
    with (finished / "run/report/tables/dropped.csv").open(encoding="utf-8-sig") as file:
        assert any(
            row[1:3] == ["more.fr, back-translated", "302"] and row[-1].startswith("'=1")
            for row in csv.reader(file)
        )


def test_a_summary_holds_no_dropped_text(finished, tmp_path):
    folder = api.report(finished / "run", out=tmp_path, summary=True, settings=SETTINGS)
    assert not (folder / "data.json").exists()


def test_a_moved_run_and_its_own_recipe_train_nothing_again(rerun, tmp_path):
    assert not {"train", "align"} & set(rerun("train"))
    assert not rerun("train")
    assert not rerun("train", tmp_path / "run/recipe/recipe.toml")


def test_back_translation_carries_on_where_it_stopped(rerun, tmp_path, monkeypatch):
    blocks, translate = [], Translator.translate

    def interrupted(self, lines):
        blocks.append(lines)
        if len(blocks) == 3:
            raise KeyboardInterrupt
        return translate(self, lines)

    monkeypatch.setattr("pipeline.stages.backtranslate._BLOCK_LINES", 100)
    monkeypatch.setattr(Translator, "translate", interrupted)
    write_lines(tmp_path / "more.fr", FRENCH)
    with pytest.raises(KeyboardInterrupt):
        rerun("backtranslate")
    assert rerun("backtranslate") == ["backtranslate", "filter"]
    assert len(blocks) == 4


def test_weights_are_relative_and_change_only_the_training(rerun, tmp_path):
    rerun("bucket")
    assert rerun("bucket", **{"mix.weights": [1, 3]}) == ["recipe", "bucket"]
    mixture = json.loads((tmp_path / "run/bucket/mixture.json").read_bytes())
    (real, made), (first, second) = mixture["pairs"], mixture["weights"]
    assert second == pytest.approx(3 * first)
    assert real * first + made * second == pytest.approx(real + made)


def test_what_cannot_work_is_refused_before_any_training(finished, tmp_path):
    model = str(finished / "run/model")
    with pytest.raises(UserError, match=r"more\.fr: no such file"):
        run(tmp_path)
    (tmp_path / "more.fr").write_text("\n \n")
    for settings, message in [
        ({}, "no sentences to back-translate"),
        ({"backtranslate.model": model}, "must translate fr to en"),
        ({"train.init_from": model}, "cannot train its own reverse model"),
        ({"mix.weights": [1, 2, 3]}, "more numbers than there are corpora"),
    ]:
        with pytest.raises(UserError, match=message):
            run(tmp_path, **settings)
    assert not (tmp_path / "run/reverse").exists()
