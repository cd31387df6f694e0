"""Time to a BLEU score on Multi30k, each toolkit with its own best settings from `settings/`.

The clock starts with the text tokenized and its words counted, so it includes start-up and our
alignment. It stops at the first model whose beam-5 BLEU on the dev set reaches the bar. Our
learning rate falls until the last update, so only our last model is tried.
"""

import time
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import opennmt
from benchmarks.models import LOG_INTERVAL, logged_intervals, run_until
from benchmarks.processes import GPU, Figure, nmt, seconds
from benchmarks.tables import print_comparison_header, print_row, print_times
from benchmarks.workspace import MULTI30K, Text, Workspace, tokenized_bleu
from nmt.text.lines import read_lines

_BAR, _DEVICE = (38, "gpu") if GPU else (36, "cpu")
SETTINGS = Path(__file__).with_name("settings")


class _Result(NamedTuple):
    seconds: Figure
    updating_seconds: float
    dev_bleu: float
    test_bleu: float


def measure(workspace: Workspace) -> None:
    """Seconds to tokenized BLEU 36 on Multi30k, or 38 on a GPU, against OpenNMT-py."""
    text = workspace.training_text(MULTI30K)
    dev, test = (workspace.held_out_text(MULTI30K, split) for split in ("dev", "test"))
    print_comparison_header(f"Training to BLEU {_BAR}", opennmt.NAME)
    ours, peer = _ours(workspace, text, dev, test), _peer(workspace, text, dev, test)
    print_times("Seconds", ours.seconds, peer.seconds)
    print_row("  of which in updates", ours.updating_seconds, peer.updating_seconds)
    print_row("Dev BLEU", ours.dev_bleu, peer.dev_bleu)
    print_row("Test BLEU", ours.test_bleu, peer.test_bleu)
    for name, result in (("nmt", ours), (opennmt.NAME, peer)):
        if result.dev_bleu < _BAR:
            print(f"{name} MISSED THE BAR: its seconds are those of its whole training.")


def _ours(workspace: Workspace, text: Text, dev: Text, test: Text) -> _Result:
    recipe, folder = SETTINGS / f"nmt-{_DEVICE}.toml", workspace.scratch / "nmt"
    run_until("vocab", recipe, text, dev, folder)
    finished = run_until("train", recipe, text, dev, folder)

    def translate(source: Path, out: Path) -> None:
        nmt("translate", source, "--model", folder / "model", "--beam", 5, stdout=out)

    updating = sum(interval.seconds for interval in logged_intervals(folder / "model"))
    return _Result(seconds(finished), updating, _bleu(translate, dev), _bleu(translate, test))


def _peer(workspace: Workspace, text: Text, dev: Text, test: Text) -> _Result:
    for step, elapsed, updating, checkpoint in peer_checkpoints(workspace, text, _DEVICE):
        translate = partial(opennmt.translate, checkpoint, ["-ban_unk_token"])
        result = _Result(elapsed, updating, _bleu(translate, dev), 0)
        print_row(f"Dev BLEU after {step:,} updates, {elapsed.value:.0f} s", "", result.dev_bleu)
        if result.dev_bleu >= _BAR:
            break
    return result._replace(test_bleu=_bleu(translate, test))


def peer_checkpoints(
    workspace: Workspace, text: Text, name: str
) -> Iterator[tuple[int, Figure, float, Path]]:
    """Train by the settings of this name. Gives updates, seconds, seconds in updates, and file."""
    settings = tomllib.loads((SETTINGS / f"opennmt-{name}.toml").read_text(encoding="utf-8"))
    for key in ("train_steps", "save_checkpoint_steps"):
        settings[key] = workspace.scaled(settings[key])
    configuration = opennmt.prepare(text, settings, workspace.scratch / f"opennmt-{name}")
    started = time.time()
    training = opennmt.train(configuration)
    for step, checkpoint in opennmt.checkpoints(configuration).items():
        updating = sum(interval.seconds for interval in training.intervals[: step // LOG_INTERVAL])
        yield step, Figure(checkpoint.stat().st_mtime - started, training.run), updating, checkpoint


def _bleu(translate: Callable[[Path, Path], object], text: Text) -> float:
    out = text.source.with_suffix(".output")
    translate(text.source, out)
    return tokenized_bleu(read_lines(out), read_lines(text.target))
