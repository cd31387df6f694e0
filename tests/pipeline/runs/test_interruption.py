"""Stop a real `nmt run` in every stage, and run the same command again."""

import shutil
import signal
import subprocess
import sys
import time

import pytest

from pipeline.recipe import load_recipe
from pipeline.runs.chain import run
from pipeline.stages import STEPS
from pipeline.workspace.outputs import Manifest

NOT_NEEDED = ("backtranslate", "memory")  # without monolingual text or a translation memory
STAGES = [name for step in STEPS.values() for name in step if name not in NOT_NEEDED]
# The command, which kills itself when the stage named first has moved one of its files into place.
SUICIDAL = """
import os, signal, sys
from pathlib import Path
from pipeline.cli import main

stage, replace = sys.argv.pop(1), Path.replace

def replace_and_die(path, target):
    replace(path, target)
    if f"/{stage}/.building/" in str(path):
        os.kill(os.getpid(), signal.SIGKILL)

Path.replace = replace_and_die
main()
"""


@pytest.fixture
def settings(quick_settings):
    return [
        *quick_settings,
        "device=cpu",
        "search.beam=1",
        "train.validate_every=20",
        "train.max_steps=60",
    ]


def arguments(settings, out):
    return ["run", "--out", str(out), *(f"--set={setting}" for setting in settings)]


def weights_without_a_stop(settings, stopped, out):
    """Train again on the same links, since eflomal has no seed."""
    shutil.copytree(stopped, out, ignore=shutil.ignore_patterns("checkpoints", "train", "model"))
    run(load_recipe(settings), out, "train")
    return (out / "model/weights.safetensors").read_bytes()


def test_a_run_killed_in_every_stage_carries_on(settings, tmp_path):
    out = tmp_path / "run"
    for done, stage in enumerate(STAGES):
        command = [sys.executable, "-c", SUICIDAL, stage, *arguments(settings, out)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == -signal.SIGKILL, result.stderr
        assert result.stderr.count("] fresh") == max(0, done - 1)
        assert not Manifest.read(out / stage).origin
    run(load_recipe(settings), out)
    assert (out / "report/index.html").exists()
    expected = weights_without_a_stop(settings, out, tmp_path / "whole")
    assert (out / "model/weights.safetensors").read_bytes() == expected


def test_training_survives_ctrl_c_sigterm_and_sigkill(settings, finished_run, tmp_path):
    settings = [*settings, "train.max_steps=240", "train.patience=99"]
    out = shutil.copytree(
        finished_run, tmp_path / "run", ignore=shutil.ignore_patterns("checkpoints")
    )

    def saved():
        return max((int(path.stem) for path in out.glob("checkpoints/*/*/*.pt")), default=0)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        before = saved()
        command = [sys.executable, "-m", "pipeline", *arguments(settings, out)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            while saved() == before and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(number)
            messages = process.stderr.read()
        assert process.returncode != 0
        assert "Traceback" not in messages
        assert (f"Stopped after update {saved()}." in messages) == (number != signal.SIGKILL)
    run(load_recipe(settings), out, "train")
    expected = weights_without_a_stop(settings, out, tmp_path / "whole")
    assert (out / "model/weights.safetensors").read_bytes() == expected
