"""What a model folder holds, however it was made."""

import shutil

import pytest

from nmt import Translator
from nmt.text.lines import read_lines, write_lines
from pipeline import api

BRIEF = {"train.max_steps": 2, "align.effort": 0.1, "search.beam": 1, "report.formats": []}


def test_the_dictionary_keeps_only_what_translating_uses(finished_run, tmp_path):
    used = ["dog\tchien\t9\t0.9", "dog\tchat\t2\t0.1", "zorb\tzorbe\t1\t1"]
    unused = ["dog\t4000123412341234\t2\t0.1", "zorb\tzorbes\t1\t1", "Zorbski\tle\t1\t0.1"]
    unused += ["4000123412341234\t4000123412341234\t1\t1", "ann@mail.invalid\tle\t1\t1"]
    write_lines(tmp_path / "words.tsv", used + unused)
    settings = BRIEF | {"model.hidden_size": 8}
    data, model = finished_run / "bucket", tmp_path / "model"
    api.train(data, dictionary=tmp_path / "words.tsv", out=model, settings=settings)
    assert list(read_lines(model / "dictionary.tsv")) == used


@pytest.mark.parametrize("way", ["run", "train", "compare"])
def test_fine_tuning_keeps_the_bases_dictionary_and_not_its_path(way, finished_run, tmp_path, nmt):
    base, out = shutil.copytree(finished_run / "model", tmp_path / "client-x"), tmp_path / "new"
    with (base / "dictionary.tsv").open("a") as file:
        file.write("zorb\tzorbe\n")
    corpus = shutil.copytree(finished_run / "download", tmp_path / "client-x-text")
    settings = BRIEF | {"train.init_from": base, "data.corpus": corpus, "data.max_pairs": 100}
    if way == "run":
        api.run(out, until="train", settings=settings)
    elif way == "train":
        api.train(finished_run / "bucket", out=out / "model", settings=settings)
    else:
        write_lines(tmp_path / "recipe.toml", ["evaluate.resamples = 100"])
        write_lines(tmp_path / "variants.toml", ["[tuned]"])
        options = (f"--set={key}={value}" for key, value in settings.items())
        nmt("compare", "recipe.toml", "variants.toml", "--out", out, *options, cwd=tmp_path)
        out /= "variants/tuned"
    assert Translator.load(out / "model").dictionary.candidates("zorb") == ["zorbe"]
    held = b"".join(path.read_bytes() for path in (out / "model").iterdir())
    assert b"client-x" not in held
    assert tmp_path.name.encode() not in held
