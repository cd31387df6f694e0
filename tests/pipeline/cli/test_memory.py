import json
import logging
import stat

import pytest

from nmt import UserError
from nmt.text.lines import read_lines, write_lines
from pipeline import api

LANGS = ("en", "fr")


def test_a_memory_its_trace_and_the_confidence(nmt, finished_run, tmp_path):
    write_lines(tmp_path / "old.tsv", ["Wait 3 days\tAttendre 3 jours", "The dog\tLe cabot"])
    write_lines(tmp_path / "new.tsv", ["Wait 3 days\tPatientez 3 jours"])
    arguments = ["translate", "--model", finished_run / "model"]
    arguments += ["--memory", "old.tsv", "--memory", "new.tsv"]
    text = "Wait 5 days\n\nThe cat\n"
    result = nmt(*arguments, "--trace", "trace", "--confidence", "sure", stdin=text, cwd=tmp_path)
    assert result.stdout.splitlines()[:2] == ["Patientez 5 jours", ""]
    trace = [r for r in map(json.loads, read_lines(tmp_path / "trace")) if r["method"] == "memory"]
    assert [(r["line"], r["source"], r["similarity"], r["approved"]) for r in trace] == [
        (1, "Wait 3 days", 1, True),
        (3, "The dog", 0.5, False),
    ]
    first, _, last = map(int, read_lines(tmp_path / "sure"))
    assert first == 100 >= last >= 0
    refused = nmt(*arguments, "--out", "new.tsv", stdin=text, cwd=tmp_path, fails=True)
    assert "is an input" in refused.stderr


def test_a_large_memory_is_indexed_once_and_again_when_it_changes(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("NMT_CACHE", str(tmp_path / "cache"))
    caplog.set_level(logging.INFO, "pipeline")
    rows = [f"word{i}\t{'mot ' * 300}{i}" for i in range(1000)]
    write_lines(path := tmp_path / "memory.tsv", rows)
    assert len(api.memory(path, langs=LANGS)) == len(api.memory(path, langs=LANGS)) == 1000
    assert caplog.text.count("[memory] done") == 1
    assert stat.S_IMODE((tmp_path / "cache/memories").stat().st_mode) == 0o700
    write_lines(path, [*rows, "new\tneuf"])
    assert api.memory(path, langs=LANGS).alike("new") == [("new", "neuf")]


def test_a_corpus_lends_only_its_training_split(finished_run):
    memory = api.memory(finished_run / "download", langs=LANGS)
    assert len(memory) == len(list(read_lines(finished_run / "download/train.en")))


def test_a_memory_with_nothing_approved_is_refused(tmp_path):
    (tmp_path / "a.po").write_text('#, fuzzy\nmsgid "a"\nmsgstr "b"\n')
    with pytest.raises(UserError, match="no approved translations"):
        api.memory(tmp_path / "a.po", langs=LANGS)
