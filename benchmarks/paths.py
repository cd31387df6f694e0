"""Ours alone: every architecture and every way to use a model, so that a slow one stands out.

The models are barely trained. Each is made to write until its length limit, so all do like work.
"""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from benchmarks.models import Size, altered_copy, bucket, train
from benchmarks.processes import Run, lines_a_second, median_seconds, nmt
from benchmarks.tables import print_header, print_row
from benchmarks.workspace import MULTI30K, NEWS, Corpus, Text, Workspace
from nmt import Translator
from nmt.model.network import Model
from nmt.settings.presets import PRESETS
from nmt.text.lines import read_lines
from nmt.text.vocabulary import EOS

_ARCHITECTURES: dict[str, dict[str, object]] = {
    "default": {},
    **{name: {"model.preset": name} for name in PRESETS},
    "jean": {"model.preset": "jean", "model.softmax_partition": 3_000},  # under the vocabulary size
}
_LENGTH_RATIO = 1  # a translation is as long as expected, plus ten tokens


def measure(workspace: Workspace) -> None:
    """Every preset, scoring, an ensemble and the Python interface, on short and long sentences."""
    for label, corpus, split in (("captions", MULTI30K, "test"), ("news", NEWS, "newstest2014")):
        print_header(f"Architectures on {label}, a second", "tokens", "sentences", "training MB")
        models = _measure_architectures(workspace, corpus, split)
        print_header(f"Ways to use the default one on {label}, a second", "sentences")
        _measure_uses(workspace, corpus, split, models["default"])


def _measure_architectures(workspace: Workspace, corpus: Corpus, split: str) -> dict[str, Path]:
    """Print target tokens trained and sentences searched, and give the models."""
    size, folder = Size(128, 256, 1, 10_000, 64, corpus), workspace.scratch / corpus.folder
    data = bucket(workspace.training_text(corpus), size.words, folder)
    lines = list(read_lines(workspace.held_out_text(corpus, split, workspace.scaled(64)).source))
    models = {}
    for name, architecture in _ARCHITECTURES.items():
        trained = folder.with_suffix(f".{name}")
        training = train(data, size.settings | architecture, workspace.scaled(10), trained)
        models[name] = altered_copy(trained, _never_end, folder.with_suffix(f".{name}-endless"))
        tokens = fmean(*zip(*training.intervals, strict=True))
        sentences = _calls_rate(_load(models[name]).translate, lines)
        print_row(name, tokens, sentences, round(training.run.megabytes))
    return models


def _measure_uses(workspace: Workspace, corpus: Corpus, split: str, model: Path) -> None:
    lines = workspace.scaled(400)
    one, many = (workspace.held_out_text(corpus, split, pairs) for pairs in (1, lines))

    def translate(text: Text, *options: object) -> Run:
        settings = {"search.max_length_ratio": _LENGTH_RATIO}
        return nmt("translate", text.source, "--model", model, *options, settings=settings)

    commands: dict[str, Callable[[Text], Run]] = {
        "nmt translate": translate,
        "nmt translate, an ensemble of two": lambda text: translate(text, "--model", model),
    }
    start = median_seconds(lambda: translate(one))
    for label, command in commands.items():
        print_row(label, lines_a_second(lines, command(many), start).value)
    everything = workspace.held_out_text(corpus, split)  # since scoring is so much quicker
    scored = nmt("score", *everything.options, "--model", model)
    sources, targets = (list(read_lines(path)) for path in everything)
    print_row("nmt score", lines_a_second(len(sources), scored, start).value)

    translator = _load(model)
    calls: dict[str, tuple[Callable[[list[str]], object], int]] = {
        "translate": (translator.translate, lines),
        "translate, a line a call": (lambda s: [translator.translate([x]) for x in s], lines // 10),
        "score": (lambda s: translator.score(s, targets[: len(s)]), lines),
        "sentence_vectors": (translator.sentence_vectors, lines),
    }
    for label, (call, amount) in calls.items():
        print_row(f"Translator.{label}", _calls_rate(call, sources[:amount]))


def _never_end(model: Model) -> None:
    model.softmax_bias[EOS] = -100


def _load(model: Path) -> Translator:
    return Translator.load(model, max_length_ratio=_LENGTH_RATIO)


def _calls_rate(call: Callable[[list[str]], object], lines: list[str]) -> float:
    call(lines[:2])
    started = time.perf_counter()
    call(lines)
    return len(lines) / (time.perf_counter() - started)
