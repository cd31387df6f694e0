"""Ours alone: every architecture and every way to use a model, so that a slow one stands out.

The models are barely trained. Each is made to write until its length limit, so all do like work.
"""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from benchmarks.models import Size, altered_copy, bucket, train
from benchmarks.processes import GPU, Run, lines_a_second, median_seconds, nmt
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
_UPDATES, _SEARCHED_LINES, _USED_LINES = (500, 1_000, 1_000) if GPU else (10, 64, 400)


def measure(workspace: Workspace) -> None:
    """Every preset, scoring, an ensemble and the Python interface, on short and long sentences."""
    for label, corpus, split in (("captions", MULTI30K, "test"), ("news", NEWS, "newstest2014")):
        print_header(f"Architectures on {label}", "train tok/s", "search ln/s", "train MB")
        models = _measure_architectures(workspace, corpus, split)
        print_header(f"Using the default one on {label}", "lines/s")
        _measure_commands(workspace, corpus, split, models["default"])
        lines = workspace.scaled(_USED_LINES)
        _measure_python(workspace.held_out_text(corpus, split, lines), models["default"])


def _measure_architectures(workspace: Workspace, corpus: Corpus, split: str) -> dict[str, Path]:
    """Print target tokens trained and sentences searched, and give the models."""
    size, folder = Size(128, 256, 1, 10_000, 64, corpus), workspace.scratch / corpus.folder
    data = bucket(workspace.training_text(corpus), size.words, folder)
    text = workspace.held_out_text(corpus, split, workspace.scaled(_SEARCHED_LINES))
    lines = list(read_lines(text.source))
    models = {}
    for name, architecture in _ARCHITECTURES.items():
        trained = folder.with_suffix(f".{name}")
        training = train(data, size.settings | architecture, workspace.scaled(_UPDATES), trained)
        models[name] = altered_copy(trained, _never_end, folder.with_suffix(f".{name}-endless"))
        tokens = fmean(*zip(*training.intervals, strict=True))
        sentences = _calls_rate(_load(models[name]).translate, lines)
        print_row(name, tokens, sentences, round(training.run.megabytes))
    return models


def _measure_commands(workspace: Workspace, corpus: Corpus, split: str, model: Path) -> None:
    lines = workspace.scaled(_USED_LINES)
    one, many = (workspace.held_out_text(corpus, split, pairs) for pairs in (1, lines))

    def translate(text: Text, *options: object) -> Run:
        settings = {"search.max_length_ratio": _LENGTH_RATIO}
        return nmt("translate", text.source, "--model", model, *options, settings=settings)

    start = median_seconds(lambda: translate(one))
    for label, options in (("one model", ()), ("an ensemble of two", ("--model", model))):
        rate = lines_a_second(lines, translate(many, *options), start)
        print_row(f"nmt translate, {label}", rate.value)
    everything = workspace.held_out_text(corpus, split)  # since scoring is so much quicker
    scored = nmt("score", *everything.options, "--model", model)
    pairs = len(list(read_lines(everything.source)))
    print_row("nmt score", lines_a_second(pairs, scored, start).value)


def _measure_python(text: Text, model: Path) -> None:
    translator = _load(model)
    sources, targets = (list(read_lines(path)) for path in text)

    def one_by_one(lines: list[str]) -> list[list[str]]:
        return [translator.translate([line]) for line in lines]

    def score(lines: list[str]) -> object:
        return translator.score(lines, targets[: len(lines)])

    print_row("Translator.translate", _calls_rate(translator.translate, sources))
    print_row("Translator.translate, a line a call", _calls_rate(one_by_one, sources[::10]))
    print_row("Translator.score", _calls_rate(score, sources))
    print_row("Translator.sentence_vectors", _calls_rate(translator.sentence_vectors, sources))


def _never_end(model: Model) -> None:
    model.softmax_bias[EOS] = -100


def _load(model: Path) -> Translator:
    return Translator.load(model, max_length_ratio=_LENGTH_RATIO)


def _calls_rate(call: Callable[[list[str]], object], lines: list[str]) -> float:
    call(lines[:2])
    started = time.perf_counter()
    call(lines)
    return len(lines) / (time.perf_counter() - started)
