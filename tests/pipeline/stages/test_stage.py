"""The table: a new stage needs only its declaration, and every interface gives the same result."""

import sys
from types import SimpleNamespace

from nmt.text.lines import read_lines, write_lines
from pipeline import api
from pipeline.stages import STEPS
from pipeline.stages.stage import stage


def test_a_new_stage_fits_between_two_that_know_nothing_of_it(tmp_path, monkeypatch):
    built = []

    @stage(settings=["clean.max_ratio"], outputs={"text": ("source", "target")})
    def build(text, out):
        built.append(text[0].parent.name)
        for path, side in zip(text, ("source", "target"), strict=True):
            write_lines(out / side, (line.upper() for line in read_lines(path)))

    monkeypatch.setitem(sys.modules, "pipeline.stages.shout", SimpleNamespace(build=build))
    monkeypatch.setitem(STEPS, "clean", ["clean", "shout"])
    for ratio in 3, 3, 9:
        settings = {"choose": False, "data.max_pairs": 50, "clean.max_ratio": ratio}
        api.run(tmp_path, langs=("en", "fr"), corpus="demo", until="vocab", settings=settings)
    assert built == ["clean", "clean"]
    assert "THE\t" in (tmp_path / "vocab/source.vocab").read_text()


def test_commands_and_functions_agree(nmt, finished_run, tmp_path):
    raw, model = [tmp_path / "en", tmp_path / "fr"], finished_run / "model"
    for path in raw:
        lines = list(read_lines(finished_run / f"download/dev.{path.name}"))[:30]
        path.write_text(
            "\n".join([*lines, "", "Zoé sleeps. The dog sleeps.\n"]), "latin1", "ignore"
        )

    def printed(*arguments):
        return nmt(*arguments).stdout.splitlines()

    def written(name):
        return list(read_lines(tmp_path / "out" / name))

    out, latin = tmp_path / "out", "--encoding=latin1"
    api.tokenize(*raw, langs=("en", "fr"), model=model, out=out, encoding="latin1")
    assert printed("tokenize", raw[0], "--model", model, latin) == written("train.source")
    text = out / "train.source", out / "train.target"
    api.vocab(*text, out=out, settings={"vocab.size": 40})
    assert printed("vocab", text[0], "--size=40", "--min-count=2") == written("source.vocab")
    api.translate(raw[0], model=model, out=out, encoding="latin1")
    api.postprocess(out, model=model, out=out)
    assert printed("translate", raw[0], "--model", model, latin) == written("restored.txt")
