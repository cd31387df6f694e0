"""The exported Multi30k model on one core: against CTranslate2, and through every interface."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from subprocess import PIPE, Popen

from sacrebleu import corpus_bleu

from benchmarks.peers import Peer
from benchmarks.processes import median_seconds, nmt, script
from benchmarks.tables import print_header, print_row
from benchmarks.workspace import MULTI30K, NEWS, Workspace
from nmt import Memory, Translator, translate_document
from nmt.text.lines import read_lines, read_parallel, write_lines

_CTRANSLATE2 = Peer("ctranslate2-4.9.5", ("ctranslate2==4.9.5",))
_RECIPE = Path(__file__).parents[1] / "recipes" / "multi30k.toml"
_ROUNDS, _CLIENTS, _REQUESTS = 3, 8, 10_000


def measure(workspace: Workspace) -> None:
    """An exported model against CTranslate2; its cold start, documents, memory and server."""
    run, model = workspace.kept / "multi30k", workspace.scratch / "exported"
    if not (run / "model").exists():
        nmt(
            "run",
            _RECIPE,
            "--corpus",
            workspace.corpora / MULTI30K.folder,
            "--out",
            run,
            "--until=train",
        )
    nmt("export", "--model", run / "model", "--out", model)
    sources, references = zip(*read_parallel(*workspace.raw(MULTI30K, "test")), strict=True)
    lines = list(sources[: workspace.scaled(len(sources))])
    *others, core = sorted(os.sched_getaffinity(0))
    with _on_cores({core}):
        _against_peer(model, run / "model", lines, list(references[: len(lines)]), workspace)
        _interfaces(model, workspace)
    _serving(model, lines, workspace.scaled(_REQUESTS), core, set(others) or {core})


@contextmanager
def _on_cores(cores: set[int]) -> Iterator[None]:
    """For this thread, and for whatever it starts."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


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
    model: Path, plain: Path, lines: list[str], references: list[str], workspace: Workspace
) -> None:
    def peer(precision: str, batch: int) -> float:
        out = workspace.scratch / "rate"
        _CTRANSLATE2.run(
            "benchmarks.tiny_transformer", precision, batch, len(lines) // 2, stdout=out
        )
        return json.loads(out.read_bytes())

    print_header(
        "Sentences a second, beam 5", "nmt", "CTranslate2", "times faster", "on torch", "BLEU"
    )
    for name, precision, fast in ("--fast", "int8", True), ("exact", "float32", False):
        bleu = corpus_bleu(Translator.load(model, fast=fast).translate(lines), [references]).score
        for batch in (1, 64):
            rounds = [
                (_lines_a_second(model, lines, batch, fast), peer(precision, batch))
                for _ in range(_ROUNDS)
            ]
            ours, theirs = map(median, zip(*rounds, strict=True))
            on_torch = _lines_a_second(plain, lines[: 200 * batch], batch, fast)
            print_row(
                f"{name} against {precision}, batch {batch}",
                ours,
                theirs,
                ours / theirs,
                on_torch,
                bleu,
            )


def _interfaces(model: Path, workspace: Workspace) -> None:
    news = list(
        islice(read_lines(workspace.raw(NEWS, "newstest2014").source), workspace.scaled(1_000))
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
    write_lines(one := workspace.scratch / "one.txt", news[:1])
    print_header("One line from a cold start", "seconds", "MB")
    for options in ([], ["--fast"]):
        cold = median_seconds(partial(nmt, "translate", one, "--model", model, *options))
        print_row(" ".join(["nmt translate", *options]), cold.value, round(cold.run.megabytes))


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
