import json
import logging
import os
import re
import shutil
import subprocess
import sys

import pytest

from nmt import Translator
from nmt.errors import UserError
from nmt.text.lines import read_lines
from pipeline import api
from pipeline.recipe import load_recipe
from pipeline.runs.chain import run
from pipeline.workspace.outputs import Manifest, locked

TESTING = ["translate", "postprocess", "evaluate"]


@pytest.fixture
def copy(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "run")


@pytest.fixture
def rerun(copy, quick_settings, caplog):
    """Run again with more settings. Gives the reason for each stage that was built."""

    def again(*changes, until="evaluate", out=copy):
        caplog.clear()
        with caplog.at_level(logging.INFO, "pipeline"):
            run(load_recipe([*quick_settings, *changes]), out, until)
        lines = (re.fullmatch(r"\[(\w+)\] (?!fresh|done)(.*)", m) for m in caplog.messages)
        return dict(line.groups() for line in lines if line)

    return again


def weights(model):
    return (model / "weights.safetensors").read_bytes()


def test_a_run_ends_in_a_report_where_restoring_helps(finished_run):
    systems = json.loads((finished_run / "report/metrics.json").read_text())["systems"]
    assert systems["restored"]["bleu"] > systems["unrestored"]["bleu"] + 3 > 13
    assert "<html" in (finished_run / "report/index.html").read_text()
    assert list((finished_run / "report").rglob("*.png"))


def test_the_report_scores_what_the_model_folder_translates(finished_run, tmp_path):
    moved = shutil.copytree(finished_run / "model", tmp_path / "elsewhere")
    translations = Translator.load(moved).translate(read_lines(finished_run / "download/test.en"))
    assert translations == list(read_lines(finished_run / "postprocess/restored.txt"))


def test_a_moved_run_is_fresh_and_says_so_without_torch(copy, quick_settings):
    arguments = ["run", "--out", str(copy), *(f"--set={s}" for s in quick_settings)]
    command = [sys.executable, "-X", "importtime", "-m", "pipeline", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert set(re.findall(r"^\[\w+\] (.*)", result.stderr, re.M)) == {"fresh"}
    assert not re.search(r"\| +(torch|matplotlib)$", result.stderr, re.M)
    assert "unrestored" in result.stdout


def test_a_decoding_setting_redoes_translate_and_what_follows(rerun):
    built = rerun("search.beam=1")
    assert list(built) == TESTING
    assert built["translate"] == "search.beam changed from 5 to 1"


def test_the_dictionary_changes_without_training(rerun, copy):
    assert list(rerun("dictionary.min_count=50")) == ["dictionary", "model", *TESTING]
    assert not list(copy.glob("model.previous*"))


def test_a_stage_whose_result_is_the_same_leaves_the_next_fresh(rerun):
    assert list(rerun("clean.deduplicate=false")) == ["clean"]


def test_a_setting_that_a_stored_run_never_had_leaves_it_fresh(rerun, copy):
    manifest = Manifest.read(copy / "train")
    del manifest.origin.settings["train.clip_norm"]
    manifest.write(copy / "train")
    assert not rerun()


def test_more_epochs_carry_on(rerun, caplog):
    assert list(rerun("train.epochs=5", until="train")) == ["train", "model"]
    assert "carrying on from" in caplog.text


def test_a_new_model_moves_the_old_one_aside(rerun, copy, finished_run, caplog):
    rerun("train.max_steps=2", until="train")
    assert str(copy / "model.previous-1") in caplog.text
    assert weights(copy / "model.previous-1") == weights(finished_run / "model")
    assert Translator.load(copy / "model.previous-1").dictionary
    assert weights(copy / "model") != weights(finished_run / "model")


def test_an_altered_file_is_kept_and_made_again(rerun, copy):
    (copy / "vocab/source.vocab").write_text("mine\n")
    (copy / "vocab/notes.txt").write_text("also mine\n")
    assert list(rerun()) == ["vocab"]
    assert (copy / "vocab/source.vocab.edited-1").read_text() == "mine\n"
    assert (copy / "vocab/notes.txt").exists()


def test_a_second_run_in_the_same_folder_is_refused(nmt, copy, quick_settings):
    with locked(copy):
        result = nmt("run", "--out", copy, *(f"--set={s}" for s in quick_settings), fails=True)
    assert "Another nmt command" in result.stderr


def test_pieces_need_no_alignment(rerun, tmp_path):
    settings = ["tokenize.kind=sentencepiece", "vocab.size=300", "train.max_steps=3"]
    built = rerun(*settings, until="train", out=tmp_path / "pieces")
    assert "train" in built
    assert not {"align", "dictionary"} & set(built)
    assert "▁" not in Translator.load(tmp_path / "pieces/model").translate(["Ünal sleeps."])[0]


@pytest.mark.parametrize("scheme", ["posall", "copyable", "noalign", "none"])
def test_every_scheme_trains_scores_and_restores(scheme, rerun, copy):
    rerun(f"rare.scheme={scheme}", "train.max_steps=60", "search.beam=1", until="postprocess")
    assert not re.search(r"unk[-_>\d]|<p", (copy / "postprocess/restored.txt").read_text())
    (score,) = Translator.load(copy / "model").score(["Zyx sleeps."], ["Zyx dort."])
    assert len(score.token_scores) == len(score.attention) == 4


def test_fine_tuning_starts_from_the_model_and_keeps_its_vocabulary(finished_run, tmp_path):
    base, text = finished_run / "model", finished_run / "download"
    files = {"data.train": (str(text / "test.en"), str(text / "test.fr"))}
    settings = [
        f"train.init_from={base}",
        "train.max_steps=2",
        "align.effort=0.1",
        "model.dropout=0",
    ]
    run(load_recipe(settings, files), tmp_path, "train")
    old, new = Translator.load(base), Translator.load(tmp_path / "model")
    assert new.frontend.same_as(old.frontend)
    assert len(new.dictionary) > len(old.dictionary)
    pairs = [list(read_lines(text / f"dev.{lang}")) for lang in ("en", "fr")]
    before, after = (sum(s.log_probability for s in t.score(*pairs)) for t in (old, new))
    assert after != before
    assert after == pytest.approx(before, rel=0.1)
    with pytest.raises(UserError, match=r"keeps model\.hidden_size=64"):
        run(load_recipe([*settings, "model.hidden_size=32"], files), tmp_path)
    with pytest.raises(UserError, match="translates en to fr"):
        run(load_recipe(settings, files | {"langs": ("fr", "en")}), tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["tokenize.kind=char", "search.shortlist=50"], "needs a dictionary"),
        (["model.preset=cho", "search.coverage_penalty=0.2"], "need a model with attention"),
        (["device=gpu"], "device"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_any_stage(rerun, tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        rerun(*settings, out=tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_report_shows_no_password():
    recipe = load_recipe(flags={"data.corpus": "https://me:secret@example.org/a.tmx?token=secret"})
    assert recipe.shareable()["data"]["corpus"] == "https://example.org/a.tmx"


def test_redrawing_a_report_leaves_it_fresh_unless_its_numbers_were_edited(rerun, copy):
    api.report(copy, settings={"report.formats": []})
    assert not rerun(until="report")
    with (copy / "report/metrics.json").open("a") as file:
        file.write("\n")
    api.report(copy, settings={"report.formats": []})
    assert not Manifest.read(copy / "report").origin


@pytest.mark.parametrize(
    "text", ["{}", "[]", "", '{"files": {"a": 1}}', '{"files": {}, "origin": {"version": 1}}']
)
def test_a_damaged_manifest_is_stale(rerun, copy, text):
    (copy / "vocab/.manifest.json").write_text(text)
    assert list(rerun()) == ["vocab"]
    assert not rerun()


def test_files_beside_a_damaged_manifest_are_kept_and_made_again(rerun, copy):
    (copy / "vocab/.manifest.json").write_text("{}")
    before = (copy / "vocab/source.vocab").read_bytes()
    assert list(rerun("vocab.size=50", until="vocab")) == ["vocab"]
    assert (copy / "vocab/source.vocab.edited-1").read_bytes() == before
    assert not rerun("vocab.size=50", until="vocab")


def test_an_edit_that_keeps_size_and_time_is_seen(rerun, finished_run, tmp_path):
    corpus = shutil.copytree(finished_run / "download", tmp_path / "corpus")
    options = {"until": "download", "out": tmp_path / "new"}
    rerun(f"data.corpus={corpus}", **options)
    file = corpus / "train.en"
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b"dog", b"fox"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rerun(f"data.corpus={corpus}", **options) == {"download": "train.en changed"}


def test_a_run_never_replaces_the_text_that_it_was_given(rerun, copy):
    text = [str(copy / f"clean/{side}.txt") for side in ("source", "target")]
    before = (copy / "clean/source.txt").read_bytes()
    with pytest.raises(UserError, match="is an input"):
        rerun(f"data.train={json.dumps(text)}", "data.max_pairs=50", until="clean")
    assert (copy / "clean/source.txt").read_bytes() == before
