import subprocess
import sys

import pytest

from nmt.errors import UserError
from pipeline.corpora.settings import DataSettings
from pipeline.stages.download import local_inputs

LANGS = ("en", "fr")


def test_the_command_writes_a_lone_file_as_train(tmp_path, nmt):
    (tmp_path / "my pairs.csv").write_bytes("English;French\nsummer;été\n".encode("cp1252"))
    command = ["download", "my pairs.csv", "--langs", "EN", "fr-FR", "--out", "out"]
    assert "line 2" in nmt(*command, cwd=tmp_path, fails=True).stderr
    nmt(*command, "--encoding", "cp1252", cwd=tmp_path)
    written = {path.name: path.read_text("utf-8") for path in (tmp_path / "out").glob("[!.]*")}
    assert written == {"train.en": "summer\n", "train.fr": "été\n"}


def test_the_command_does_not_overwrite_its_input(tmp_path, nmt):
    for lang in LANGS:
        (tmp_path / f"train.{lang}").write_text("two  spaces\n")
    result = nmt("download", tmp_path, "--langs", *LANGS, "--out", tmp_path, fails=True)
    assert "is an input" in result.stderr
    assert (tmp_path / "train.en").read_text() == "two  spaces\n"


def test_the_command_needs_two_languages(tmp_path, nmt):
    result = nmt("download", "demo", "--langs", "en-US", "en-GB", "--out", tmp_path, fails=True)
    assert "different languages" in result.stderr


def test_local_inputs_are_the_files_that_would_be_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [
        "train.en",
        "train.fr",
        "train.de",
        "dev.tsv",
        "test.tsv",
        "news.tsv",
        "s",
        "t",
        "more.zip",
    ]:
        (tmp_path / name).touch()

    def names(**settings):
        return {path.name for path in local_inputs(DataSettings(**settings), LANGS)}

    assert names(corpus=".") == {"train.en", "train.fr", "dev.tsv", "test.tsv"}
    chosen = names(corpus=".", train=("s", "t"), dev_from="news", test_from="more.zip")
    assert chosen == {"s", "t", "news.tsv", "more.zip"}
    assert names(corpus="wmt14", dev_from="test", test_from="sacrebleu:wmt14") == set()
    for missing in ({"corpus": "gone"}, {"corpus": "gone.zip"}, {"train": ("s", "gone")}):
        with pytest.raises(UserError, match=r"gone.*no such file"):
            names(**missing)


def test_finding_the_inputs_imports_nothing_heavy():
    heavy = {"babel", "datasets", "lxml", "numpy", "pooch", "pyarrow", "requests", "sacrebleu"}
    code = f"import sys, pipeline.stages.download; assert not {heavy} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
