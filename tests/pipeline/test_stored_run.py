"""A run that release 0.2.0 stored, less its report. Never regenerate it.

It is also the fixed input of every stage, whose output `stage-outputs.json` records by version.
"""

import hashlib
import json
import logging
import os
import re
import shutil
from pathlib import Path

import pytest

from nmt import Translator
from nmt.text.lines import read_lines
from pipeline import api
from pipeline.stages import STEPS
from pipeline.workspace import cache
from pipeline.workspace.outputs import Manifest

DATA = Path(__file__).parents[1] / "data"
RECORD = DATA / "stage-outputs.json"
NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
FROM_THE_MODEL = ("attention.txt", "inspection.json")  # floats that differ a little by machine
BY_NAME_ONLY = ("weights.safetensors", "training.jsonl", "index.html", "provenance.json")
BY_NAME_ONLY += ("confidence.json",)
STAGES = [name for step in STEPS.values() for name in step]


@pytest.fixture
def rerun(tmp_path, monkeypatch, caplog):
    """Run the stored run again, and give the stages that were built."""
    shutil.unpack_archive(DATA / "run-0.2.0.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "pipeline")

    def again(until, settings=None):
        caplog.clear()
        api.run("run", recipe="recipe.toml", until=until, settings=settings)
        return re.findall(r"\[(\w+)\] done", caplog.text)

    return again


def test_it_trains_nothing_again_and_is_scored_again(rerun):
    weights = Path("run/model/weights.safetensors").read_bytes()
    built = rerun("evaluate")
    assert not set(built) & set(STAGES[: STAGES.index("model")])
    assert "evaluate" in built  # 0.1.0 scored Thai by clauses, under the same version
    assert Path("run/model/weights.safetensors").read_bytes() == weights
    assert not rerun("evaluate")
    translations = Translator.load("run/model", beam=2).translate(
        read_lines(Path("run/download/test.en"))
    )
    assert translations == list(read_lines(Path("run/postprocess/restored.txt")))


def test_its_training_carries_on(rerun, caplog):
    assert rerun("train", {"train.epochs": 13}) == ["train", "model"]
    assert "carrying on from 228" in caplog.text


def test_it_is_filtered_only_on_request_or_with_other_text(rerun, caplog):
    assert not rerun("bucket")
    assert "began without the filter" in caplog.text
    shutil.move("corpus", "moved")
    assert rerun("bucket", {"data.corpus": "moved"}) == ["download", "clean"]
    assert "filter" in rerun("tokenize", {"data.corpus": "moved", "data.max_pairs": 200})


def test_once_asked_for_the_filter_stays(rerun, caplog):
    assert rerun("tokenize", {"filter.enabled": True}) == ["filter"]
    assert not rerun("tokenize")
    assert "[filter] fresh" in caplog.text


def diagonal(source, target, *_):
    """Stands in for eflomal, which has no seed."""
    lengths = list(zip(source.lengths, target.lengths, strict=True))
    forward = [" ".join(f"{j * m // n}-{j}" for j in range(n)) for m, n in lengths]
    return forward, [" ".join(f"{i}-{i * n // m}" for i in range(m)) for m, n in lengths]


def outline(path):
    """What of a file is the same on every machine: a digest, and a sum of the model's floats."""
    content, total = path.read_bytes(), 0
    if path.name in BY_NAME_ONLY or path.suffix == ".npz":
        return ["", 0]
    if path.name in FROM_THE_MODEL:
        numbers = map(float, NUMBER.findall(content.decode()))
        total = sum(min(abs(x), 1) * (1 + i % 7) for i, x in enumerate(numbers))
        content = NUMBER.sub("0", content.decode()).encode()
    elif path.suffix == ".json":
        content = NUMBER.sub(lambda x: f"{float(x[0]):.6g}", content.decode()).encode()
    return [hashlib.sha256(content).hexdigest()[:12], round(total, 2)]


@pytest.mark.parametrize("name", [name for name in STAGES if name != "backtranslate"])
def test_a_stages_output_changes_only_with_its_version(name, rerun, monkeypatch):
    # Postprocessing reads a file that the translate stage now writes differently.
    needed = ["translate", name] if name == "postprocess" else [name]

    def only_this(stage, *arguments, **options):
        return stage.name in needed and cache.ensure(stage, *arguments, **options)

    monkeypatch.setattr("pipeline.stages.stage.ensure", only_this)
    monkeypatch.setattr("pipeline.stages.align.align_both_ways", diagonal)
    monkeypatch.setattr("pipeline.stages.memory.is_memory", lambda files: name == "memory")
    folder = Path("run", name)
    shutil.rmtree(folder, ignore_errors=True)
    assert rerun("report", {"filter.enabled": name == "filter"}) == needed
    manifest, record = Manifest.read(folder), json.loads(RECORD.read_bytes())
    files = {file: outline(folder / file) for file in sorted(manifest.files)}
    if os.environ.get("NMT_RECORD"):
        record[name] = {"version": manifest.origin.version, "files": files}
        text = re.sub(r"\[\s+(\S+)\s+(\S+)\s+\]", r"[\1 \2]", json.dumps(record, indent=1))
        RECORD.write_text(text + "\n")
    expected = {
        file: [digest, pytest.approx(total, rel=1e-3)]
        for file, (digest, total) in record[name]["files"].items()
    }
    assert (manifest.origin.version, files) == (record[name]["version"], expected), (
        f"The {name} stage gives other output. If stored outputs are now wrong, raise its version, "
        "unless that would train stored runs again. Then run this test with NMT_RECORD=1."
    )
