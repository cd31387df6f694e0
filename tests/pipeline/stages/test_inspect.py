import json

import numpy as np
import pytest

from nmt.text.lines import write_lines
from pipeline import api
from pipeline.stages import inspect


def test_a_trained_model_gives_every_figure(nmt, tmp_path):
    lines = [f"the {'big ' * (i % 7)}{word} sleeps." for i in range(21) for word in ("cat", "dog")]
    write_lines(tmp_path / "text", [f"{line} {i}" for i, line in enumerate(lines)])
    write_lines(tmp_path / "test", ["the yak sleeps.", ""])
    write_lines(tmp_path / "phrases", ["the cat", "", "cat the", "the big dog", "the cat"])
    sizes = ["model.embedding_size=8", "model.hidden_size=16", "train.max_steps=3"]
    options = [f"--set={setting}" for setting in sizes]
    nmt("train", "--source=text", "--target=text", *options, cwd=tmp_path)
    nmt("inspect", "--source=test", "--phrases=phrases", "--out=out", cwd=tmp_path)

    model = json.loads((tmp_path / "out/inspection.json").read_bytes())["models"]["model"]
    (heat_map,) = model["attention"]
    assert heat_map["source"] == ["the", "yak", "sleeps", "."]
    assert np.shape(heat_map["weights"]) == (len(heat_map["target"]), 4)
    assert model["coverage"]["percent"][-1] == pytest.approx(75)
    assert model["phrases"]["texts"] == ["the cat", "cat the", "the big dog"]
    figures = {path.stem for path in (tmp_path / "out/figures").iterdir()}
    assert figures == {"attention-1", "phrases", "training", "gradients", "buckets", "coverage"}


def test_too_few_phrases_are_refused_before_a_model_is_loaded(nmt, tmp_path):
    write_lines(tmp_path / "two", ["one", "two", "one"])
    result = nmt("inspect", "--source=two", "--phrases=two", "--out=out", cwd=tmp_path, fails=True)
    assert "3 to 60 different phrases, not 2" in result.stderr


def test_every_sentence_is_drawn_up_to_a_limit_with_restored_words(
    finished_run, tmp_path, monkeypatch
):
    monkeypatch.setattr(inspect, "MAX_HEAT_MAPS", 4)
    write_lines(tmp_path / "test", [f"The dog sees Zorglub{letter}." for letter in "abcde"])
    out = tmp_path / "out"
    api.inspect(tmp_path / "test", model=finished_run / "model", out=out)
    maps = json.loads((out / "inspection.json").read_bytes())["models"]["model"]["attention"]
    assert [each["source"][3] for each in maps] == [f"Zorglub{letter}" for letter in "abcd"]
    assert any(label.startswith("Zorgluba (unk") for label in maps[0]["target"])
    assert len(list(out.glob("figures/attention-*.png"))) == 4
