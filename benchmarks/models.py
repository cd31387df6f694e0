"""The models that both toolkits can build, and our commands that make them."""

import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch

from benchmarks.processes import Figure, Run, nmt
from benchmarks.workspace import EUROPARL, MULTI30K, Corpus, Text
from nmt.model.network import Model
from nmt.model.store import load_model, save_model
from nmt.text.lines import read_lines

LOG_INTERVAL = 50  # updates, as in our training log


class Size(NamedTuple):
    """A bidirectional LSTM encoder, general attention, input feeding and an untied softmax."""

    embedding_size: int
    hidden_size: int
    layers: int
    words: int
    batch_size: int
    corpus: Corpus
    dropout: float = 0.3

    @property
    def settings(self) -> dict[str, object]:
        names = "embedding_size", "hidden_size", "layers", "dropout"
        model = {f"model.{name}": getattr(self, name) for name in names}
        return model | {"train.batch_size": self.batch_size}


SIZES = {
    "small": Size(256, 512, 1, 10_000, 64, MULTI30K),
    "medium": Size(512, 512, 2, 30_000, 128, EUROPARL),
    "large": Size(1000, 1000, 4, 50_000, 128, EUROPARL),
}


class Interval(NamedTuple):
    """The updates between two lines of a training log. Tokens are real target tokens."""

    tokens_per_second: float
    seconds: float


class Training(NamedTuple):
    run: Run
    intervals: list[Interval]


def steady_rate(training: Training) -> Figure:
    """Without the first interval, which holds warm-up and most capture."""
    rates, weights = zip(*training.intervals[1:], strict=True)
    return Figure(fmean(rates, weights), training.run)


def bucket(text: Text, words: int, out: Path) -> Path:
    """Prepare tokenized text for `train`, with no markers and no links."""
    options: list[object] = []
    for side, path in text._asdict().items():
        vocabulary = out.with_name(f"{out.name}.{side}.vocab")
        nmt("vocab", path, "--size", words, stdout=vocabulary)
        options += [f"--{side}", path, f"--{side}-vocab", vocabulary]
    nmt("bucket", *options, "--scheme=none", "--out", out, settings={"tokenize.kind": "none"})
    return out


def train(data: Path, settings: Mapping[str, object], steps: int, model: Path) -> Training:
    length = {"train.max_steps": steps, "train.validate_every": steps, "train.epochs": steps}
    finished = nmt("train", "--data", data, "--model", model, settings={**settings, **length})
    return Training(finished, logged_intervals(model))


def run_until(
    step: str, recipe: Path, text: Text, dev: Text, out: Path, settings: Mapping[str, object] = {}
) -> Run:
    """`nmt run` on tokenized Multi30k. It stops before testing, so dev stands in for the test."""
    files = "--train", *text, "--dev", *dev, "--test", *dev
    options = "--langs", *MULTI30K.langs, "--out", out, "--until", step
    as_given = {"filter.enabled": "false", "tokenize.kind": "none"}  # as the peer reads it
    return nmt("run", recipe, *files, *options, settings={**settings, **as_given})


def logged_intervals(model: Path) -> list[Interval]:
    log = [each for each in map(json.loads, read_lines(model / "training.jsonl")) if "loss" in each]
    starts = [0, *(record["seconds"] for record in log)]
    return [
        Interval(record["tokens_per_second"], record["seconds"] - start)
        for record, start in zip(log, starts, strict=False)
    ]


@torch.no_grad()
def altered_copy(folder: Path, alter: Callable[[Model], object], out: Path) -> Path:
    model = load_model(folder, torch.device("cpu"))
    alter(model)
    save_model(model.config, model.state_dict(), shutil.copytree(folder, out))
    return out
