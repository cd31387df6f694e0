import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from nmt import Glossary, Memory, Translator, UserError
from nmt.export import exporter
from nmt.export.backend import OnnxBackend
from nmt.export.folder import check_exportable
from nmt.settings.model import ModelSettings
from pipeline import api

CHECKOUT = Path(__file__).parents[3]
DATA = CHECKOUT / "tests/data"
EXPECTED = json.loads((DATA / "format-2/expected.json").read_bytes())["translations"]
# Runs the command as if only the light install's libraries were there.
LIGHT = """
import sys
from importlib.metadata import packages_distributions
heavy = set(sys.argv.pop(1).split())
for module, homes in packages_distributions().items():
    if heavy & {home.lower().replace("_", "-") for home in homes}:
        sys.modules[module] = None
from pipeline.cli import main
main()
"""


def dependencies(folder):
    return set(
        tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    )


def light(*arguments, stdin=""):
    heavy = dependencies(CHECKOUT) - dependencies(CHECKOUT / "light")
    names = " ".join(each.partition(">")[0] for each in heavy)
    command = [sys.executable, "-c", LIGHT, names, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False)


@pytest.fixture
def copied(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "model")


def test_a_runs_model_is_exported_in_place_and_stays_fresh(
    finished_run, quick_settings, tmp_path, nmt
):
    run = shutil.copytree(finished_run, tmp_path / "run")
    lines = (run / "download/test.en").read_text("utf-8").splitlines()
    aids = {"glossary": Glossary({"dog": "toutou"}), "memory": Memory([(lines[0], "Approuvé.")])}
    expected = Translator.load(run / "model", "cpu").translate(lines, **aids)
    nmt("export", "--model", run / "model", "--out", run / "model")
    translator = Translator.load(run / "model")
    assert isinstance(translator.backend, OnnxBackend)
    assert translator.translate(lines, **aids) == expected
    again = nmt("run", "--out", run, "--until", "train", *(f"--set={x}" for x in quick_settings))
    assert "[model] fresh" in again.stderr


def test_pieces_are_exported_and_another_model_in_the_way_is_kept(tmp_path):
    out = shutil.copytree(DATA / "format-1/demo", tmp_path / "out")
    api.export(DATA / "format-2/demo", out=out)
    assert Translator.load(out).translate(EXPECTED) == list(EXPECTED.values())
    for folder, release in ((out, "format-2"), (tmp_path / "out.previous-1", "format-1")):
        weights = DATA / release / "demo/weights.safetensors"
        assert (folder / weights.name).read_bytes() == weights.read_bytes()
    assert not any(b"site-packages" in path.read_bytes() for path in out.glob("*.onnx"))


def test_a_stored_export_translates_as_it_did_on_any_number_of_threads(exported):
    translator = Translator.load(exported)
    assert isinstance(translator.backend, OnnxBackend)
    for translator.backend.threads in (1, 3):
        assert translator.translate([*EXPECTED] * 3) == [*EXPECTED.values()] * 3


def test_graphs_that_differ_from_the_model_are_not_kept(copied, monkeypatch):
    monkeypatch.setattr(exporter, "write_graphs", lambda *_: None)
    load = exporter.load_model

    def another(*arguments):
        model = load(*arguments)
        model.softmax_bias.data[30:] += 1
        return model

    monkeypatch.setattr(exporter, "load_model", another)
    with pytest.raises(UserError, match="search differs"):
        exporter.export(copied)
    assert not [*copied.glob("*.onnx"), *copied.glob("export.json")]


@pytest.mark.parametrize("preset", ["sutskever", "luong-global", "grconv", "rctm1", "rctm2"])
def test_presets_that_onnx_cannot_hold_are_refused_by_name(preset):
    with pytest.raises(UserError, match=f"The preset {preset} cannot be exported"):
        check_exportable(ModelSettings(preset=preset))


def test_an_ensemble_is_not_exported_but_still_translates(nmt, exported, tmp_path):
    both = "--model", exported, "--model", exported
    assert "ensemble" in nmt("export", *both, "--out", tmp_path / "out", fails=True).stderr
    assert Translator.load([exported] * 2, "cpu").translate(EXPECTED) == list(EXPECTED.values())


@pytest.mark.parametrize(
    "name", ["weights.safetensors", "export.json", "begin.onnx", "search.onnx"]
)
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_file_is_named(copied, name, kept):
    os.truncate(copied / name, int(kept * (copied / name).stat().st_size))
    with pytest.raises(UserError, match=f"{name} is .*damaged"):
        Translator.load(copied).translate(["The dog."])


def test_a_later_format_is_refused(copied):
    (copied / "export.json").write_text('{"format": 99}')
    with pytest.raises(UserError, match="later release"):
        Translator.load(copied)


def test_the_light_install_translates_lines_and_documents_with_a_memory(exported, tmp_path):
    assert dependencies(CHECKOUT / "light") < dependencies(CHECKOUT)
    lines = light("translate", "--model", exported, "--fast", stdin="\n".join(EXPECTED))
    assert len(lines.stdout.splitlines()) == len(EXPECTED), lines.stderr
    (tmp_path / "memory.tsv").write_text("en\tfr\nThe dog sleeps.\tApprouvé.\n", "utf-8")
    documents = {"md": "# {}\n", "html": "<p>{}</p>", "po": 'msgid "{}"\nmsgstr ""\n'}
    for suffix, form in documents.items():
        (file := tmp_path / f"page.{suffix}").write_text(form.format("The dog sleeps."))
        done = light("translate", "--model", exported, "--memory", tmp_path / "memory.tsv", file)
        assert "Approuvé." in done.stdout, done.stderr


def test_the_light_install_says_what_it_lacks(tmp_path):
    assert "nmt export" in light("translate", "--model", DATA / "format-2/demo").stderr
    refused = light("export", "--model", DATA / "format-2/demo", "--out", tmp_path)
    assert refused.stderr.startswith("Error: this needs")
