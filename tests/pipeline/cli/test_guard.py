"""No command writes over what it reads, or drops an input in silence."""

import shutil
import subprocess
import sys

import pytest

from nmt.errors import UserError
from pipeline import api


@pytest.fixture
def folder(finished_run, tmp_path):
    shutil.copytree(finished_run / "model", tmp_path / "model")
    (tmp_path / "in").write_text("The dog sleeps.\n")
    (tmp_path / "hard").hardlink_to(tmp_path / "in")
    (tmp_path / "soft").symlink_to("in")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def shell(line, folder):
    command = ["bash", "-c", f'"$0" -m pipeline {line}', sys.executable]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, input="")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("translate --trace in < in", "in is an input"),
        ("translate in --attention hard", "hard is an input"),
        ("translate in --links soft", "soft is an input"),
        ("translate in --links model/dictionary.tsv", "is an input"),
        ("translate in --links new --trace ./new", "named twice"),
        ("translate in >> in", "standard output is an input"),
        ("tokenize --lang en < in >> hard", "standard output is an input"),
        ("score --source in --target in --links model/source.vocab", "is an input"),
        ("postprocess --source model/source.vocab --hypothesis - --trace in < in", "is an input"),
        ("run --langs en fr --corpus a --corpus=a --out run", "The corpus a is given twice"),
        ("run --langs en fr --train a b --train c d --out run", "--train is given more than once"),
        ("translate --glossary in --glossary hard", "--glossary is given more than once"),
    ],
)
def test_a_command_refuses_and_changes_nothing(folder, line, message):
    before, result = contents(folder), shell(line, folder)
    assert message in result.stderr
    assert result.returncode == 1
    assert contents(folder) == before


def test_devices_and_other_files_in_a_model_folder_may_be_written(folder):
    (folder / "model/notes").touch()
    result = shell("translate in --links /dev/null --trace /dev/null > model/notes", folder)
    assert result.returncode == 0, result.stderr
    assert (folder / "model/notes").read_text()


def test_functions_leave_a_model_that_they_read_alone(folder, finished_run):
    model, before = folder / "model", contents(folder)
    with pytest.raises(UserError, match="is an input"):
        api.bucket(folder / "in", folder / "in", tokenizers=model, out=model)
    with pytest.raises(UserError, match="is an input"):
        api.train(finished_run / "bucket", dictionary=model / "dictionary.tsv", out=model)
    assert contents(folder) == before
