"""The check of a card reports what goes wrong, and needs no corpus."""

import sys
import time

import pytest

from benchmarks import gpu
from benchmarks.made_up import write_corpus
from benchmarks.processes import run
from benchmarks.workspace import MULTI30K, Workspace
from nmt.text.lines import read_parallel


def test_a_step_that_fails_keeps_its_earlier_rows():
    def step():
        yield "first", "fine", run(sys.executable, "-c", "pass")
        run(sys.executable, "-c", "exit('no kernel image')")

    rows = []
    assert not gpu._attempt("Step", step, time.monotonic() + 60, rows)
    assert rows[0][:2] == ("Step: first", "fine")
    assert rows[1][1] == "**failed**: no kernel image"


def test_a_step_that_hangs_is_ended():
    def step():
        yield "never", "", run(sys.executable, "-c", "import time; time.sleep(1e6)")

    rows = []
    assert not gpu._attempt("Step", step, time.monotonic(), rows)
    assert rows == [("Step", "**failed**: out of time", "")]


def test_made_up_text_has_the_lengths_asked_for(tmp_path):
    workspace = Workspace(tmp_path, tmp_path, tmp_path, 1, [])
    write_corpus(workspace, MULTI30K, pairs=2_000, words=500, length=13)
    sources, _ = zip(*read_parallel(*workspace.raw(MULTI30K, "train")), strict=True)
    words = " ".join(sources).split()
    assert len(words) / len(sources) == pytest.approx(13, abs=1)
    assert len(sources) == 2_000 and len(set(words)) == 500
