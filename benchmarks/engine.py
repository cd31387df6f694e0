"""Exported Multi30k models on one core: against CTranslate2, and through every interface."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice, product
from pathlib import Path
from statistics import median
from subprocess import PIPE, Popen
from typing import NamedTuple

import torch
from sacrebleu import corpus_bleu

from benchmarks.peers import Peer
from benchmarks.processes import median_seconds, nmt, script
from benchmarks.quality import SETTINGS
from benchmarks.tables import print_header, print_row
from benchmarks.workspace import MULTI30K, NEWS, Workspace
from nmt import Memory, Translator, translate_document
from nmt.text.lines import read_lines, read_parallel, write_lines

_CTRANSLATE2 = Peer("ctranslate2-4.9.5", ("ctranslate2==4.9.5",))
_RECIPES = {
    "words": SETTINGS / "nmt-words.toml",
    "rnmt": Path(__file__).parents[1] / "recipes" / "multi30k.toml",
}
_ROUNDS, _CLIENTS, _REQUESTS = 3, 8, 10_000


class _Model(NamedTuple):
    plain: Path
    exported: Path


def measure(workspace: Workspace) -> None:
    """Exported models against CTranslate2; their cold start, documents, memory and server."""
    models = {name: _prepared(name, workspace) for name in _RECIPES}
    sources, references = zip(*read_parallel(*workspace.raw(MULTI30K, "test")), strict=True)
    lines = list(sources[: workspace.scaled(len(sources))])
    *others, core = sorted(os.sched_getaffinity(0))
    with _on_cores({core}):
        _against_peer(models, lines, references[: len(lines)], workspace)
        _cold_start(models, lines[0], workspace)
        _interfaces(models["rnmt"].exported, workspace)
    requests = workspace.scaled(_REQUESTS)
    _serving(models["rnmt"].exported, lines, requests, core, set(others) or {core})


def _prepared(name: str, workspace: Workspace) -> _Model:
    run, corpus = workspace.kept / f"multi30k-{name}", workspace.corpora / MULTI30K.folder
    model = _Model(run / "model", workspace.scratch / name)
    if not model.plain.exists():
        nmt("run", _RECIPES[name], "--corpus", corpus, "--out", run, "--until=train")
    nmt("export", "--model", model.plain, "--out", model.exported)
    return model


@contextmanager
def _on_cores(cores: set[int]) -> Iterator[None]:
    """For this thread, and for whatever it starts."""
    before, threads = os.sched_getaffinity(0), torch.get_num_threads()
    os.sched_setaffinity(0, cores)
    torch.set_num_threads(len(cores))  # more would spin while they wait for each other
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
        torch.set_num_threads(threads)


def _rate(count: int, work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return count / (time.perf_counter() - started)


def _lines_a_second(model: Path, lines: list[str], batch: int, fast: bool) -> float:
    translator = Translator.load(model, "cpu", fast=fast, batch_size=batch)
    translator.translate(["A first line."])
    calls = [[line] for line in lines] if batch == 1 else [lines]
    return _rate(len(lines), lambda: list(map(translator.translate, calls)))


def _against_peer(
    models: dict[str, _Model], lines: list[str], references: Sequence[str], workspace: Workspace
) -> None:
    def peer(precision: str, batch: int) -> float:
        out, count = workspace.scratch / "rate", len(lines) // 2
        _CTRANSLATE2.run("benchmarks.tiny_transformer", precision, batch, count, stdout=out)
        return json.loads(out.read_bytes())

    def bleu(model: Path, fast: bool) -> float:
        found = Translator.load(model, fast=fast).translate(lines)
        return corpus_bleu(found, [references]).score

    columns = "nmt", "CTranslate2", "times faster", "on torch", "BLEU"
    print_header("Sentences a second, beam 5", *columns)
    for search, precision, fast in ("--fast", "int8", True), ("exact", "float32", False):
        scores = [bleu(model.exported, fast) for model in models.values()]
        for batch in (1, 64):
            rounds = [
                [_lines_a_second(model.exported, lines, batch, fast) for model in models.values()]
                + [peer(precision, batch)]
                for _ in range(_ROUNDS)
            ]
            *rates, theirs = map(median, zip(*rounds, strict=True))
            for (name, model), ours, score in zip(models.items(), rates, scores, strict=True):
                on_torch = _lines_a_second(model.plain, lines[: 200 * batch], batch, fast)
                label = f"{name}, {search} against {precision}, batch {batch}"
                print_row(label, ours, theirs, ours / theirs, on_torch, score)


def _cold_start(models: dict[str, _Model], line: str, workspace: Workspace) -> None:
    write_lines(one := workspace.scratch / "one.txt", [line])
    print_header("One line from a cold start", "seconds", "MB")
    for (name, model), options in product(models.items(), ([], ["--fast"])):
        cold = median_seconds(partial(nmt, "translate", one, "--model", model.exported, *options))
        print_row(" ".join([name, *options]), cold.value, round(cold.run.megabytes))


def _interfaces(model: Path, workspace: Workspace) -> None:
    news = list(
        islice(read_lines(workspace.raw(NEWS, "newstest2014").source), workspace.scaled(500))
    )
    memory = Memory((s, t) for s, t in read_parallel(*workspace.raw(NEWS, "train")))
    forms = {"html": "<p>{}</p>", "md": "{}\n", "po": 'msgctxt "{1}"\nmsgid {2}\nmsgstr ""\n'}
    for suffix, form in forms.items():
        units = (form.format(x, i, json.dumps(x, ensure_ascii=False)) for i, x in enumerate(news))
        write_lines(workspace.scratch / f"news.{suffix}", units)
    works: dict[str, Callable[[Translator], object]] = {
        "Lines": lambda translator: translator.translate(news),
        "A line a call": lambda translator: [translator.translate([line]) for line in news],
        "With a memory of 21,000 pairs": lambda translator: translator.translate(
            news, memory=memory
        ),
    }
    for suffix in forms:
        works[f"A .{suffix} file"] = partial(
            translate_document, file=workspace.scratch / f"news.{suffix}"
        )
    print_header("News sentences a second", "exact", "--fast")
    for name, work in works.items():
        translators = (Translator.load(model, fast=fast) for fast in (False, True))
        print_row(name, *(_rate(len(news), partial(work, each)) for each in translators))


def _serving(model: Path, lines: list[str], requests: int, core: int, others: set[int]) -> None:
    expected = dict(zip(lines, Translator.load(model, fast=True).translate(lines), strict=True))
    with _on_cores({core}):
        server = Popen(
            [script("nmt"), "serve", "--model", model, "--fast", "--port=0"], stderr=PIPE
        )
    assert server.stderr
    port = int(re.findall(rb"\d+", server.stderr.readline())[-1])
    wrong: list[str] = []

    def client(own: list[str]) -> None:
        connection = HTTPConnection("127.0.0.1", port)
        for line in own:
            body = json.dumps({"q": line, "source": "en", "target": "de"}).encode()
            connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
            if json.load(connection.getresponse()).get("translatedText") != expected[line]:
                wrong.append(line)

    print_header("Serving with --fast", "requests", "a second", "wrong")
    with server, _on_cores(others), ThreadPoolExecutor(_CLIENTS) as pool:
        try:
            for clients, count in (1, requests // 5), (_CLIENTS, requests):
                sent = list(islice(cycle(lines), count))
                shares = [sent[first::clients] for first in range(clients)]
                rate = _rate(count, lambda shares=shares: list(pool.map(client, shares)))  # type: ignore[misc]
                print_row(f"Clients at once: {clients}", count, rate, len(wrong))
        finally:
            server.terminate()
