import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from nmt import Translator
from nmt.errors import UserError
from nmt.text.lines import read_lines, write_lines
from nmt.training.update import Update
from pipeline import api

TINY = ["model.embedding_size=8", "model.hidden_size=8", "train.max_steps=4"]


def sets(*assignments):
    return [f"--set={assignment}" for assignment in assignments]


def test_twenty_raw_lines_and_no_other_argument_give_a_translator(nmt, finished_run, tmp_path):
    for lang in ("en", "fr"):
        write_lines(tmp_path / lang, list(read_lines(finished_run / f"download/dev.{lang}"))[:20])
    nmt("train", "--source", "en", "--target", "fr", cwd=tmp_path)
    assert not (tmp_path / "model.work/align").exists()
    (translation,) = Translator.load(tmp_path / "model").translate(["The dog sees Zorglub."])
    assert translation
    assert "<unk>" not in translation


def test_the_single_stages_give_a_model_with_its_dictionary(nmt, finished_run, tmp_path):
    text, dictionary = finished_run / "annotate", finished_run / "dictionary/dictionary.tsv"
    result = nmt(
        *("bucket", "--source", text / "source.txt", "--target", text / "target.txt"),
        *("--langs", "en", "fr", "--out", tmp_path / "ids"),
    )
    assert "% padding" in result.stderr
    nmt("train", "--data", "ids", "--dictionary", dictionary, *sets(*TINY), cwd=tmp_path)
    translator = Translator.load(tmp_path / "model")
    assert translator.dictionary.candidates("dog")[0] == "chien"
    assert translator.frontend.target_tokenizer.language == "fr"


def test_markers_of_another_scheme_are_refused(finished_run, tmp_path):
    text = finished_run / "annotate"
    with pytest.raises(UserError, match="--scheme"):
        api.bucket(text / "source.txt", text / "target.txt", scheme="posall", out=tmp_path)


def test_running_out_of_gpu_memory_is_explained(finished_run, tmp_path, monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Update, "__call__", exhausted)
    with pytest.raises(UserError, match=r"out of memory.*train\.batch_size"):
        api.train(finished_run / "bucket", settings=TINY, out=tmp_path / "model")


def test_two_processes_match_one_at_twice_the_batch_and_resume(finished_run, tmp_path):
    shared = [*TINY, "model.dropout=0", "train.precision=float32", "train.schedule=constant"]
    shared += ["device=cpu", "train.accumulate=2", "train.select_by=perplexity"]
    data = finished_run / "bucket"
    api.train(data, settings=[*shared, "train.batch_size=8"], out=tmp_path / "one")
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    for steps in (2, 4):
        options = sets(*shared, "train.batch_size=4", f"train.max_steps={steps}")
        command = [*launch, "-m", "pipeline", "train", "--data", data, "--model", "two", *options]
        result = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=200, check=False
        )
        assert result.returncode == 0, result.stderr
    assert "carrying on from 2" in result.stderr
    one, two = (load_file(tmp_path / name / "weights.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(one, two, atol=1e-5, rtol=1e-4)


def test_raw_text_is_read_in_the_encoding_that_is_set(nmt, tmp_path):
    for name in ("en", "fr"):
        (tmp_path / name).write_text("".join(f"café {name} {i}\n" for i in range(20)), "latin1")
    options = sets(*TINY, "data.encoding=latin1")
    nmt("train", "--source", "en", "--target", "fr", *options, cwd=tmp_path)
    assert "café" in list(read_lines(tmp_path / "model/source.vocab"))
