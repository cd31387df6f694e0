"""One short check of a card, which prints one table in Markdown. It uses no network.

Without a GPU it is a dry run: the same steps, cut short, on the CPU.
"""

import json
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import opennmt
from benchmarks.made_up import write_corpus
from benchmarks.models import LOG_INTERVAL, SIZES, bucket, steady_rate, train
from benchmarks.processes import GPU, Run, lines_a_second, nmt, run, seconds
from benchmarks.workspace import EUROPARL, MULTI30K, Workspace
from nmt.text.lines import read_lines, write_lines

Row = tuple[str, str, Run]  # what was measured, the result, and the command that took the memory
Step = Callable[[], Iterator[Row]]

_CHECKOUT = Path(__file__).parents[1]
_SECONDS_IN_ALL, _SECONDS_A_STEP = 460, 180
_PAIRS = 100_000  # enough for the whole vocabularies, and quick to prepare
_UPDATES = {"small": 1_000, "medium": 600, "large": 200}
_LINES_BY_BATCH_SIZE = {1: 300, 64: 10_000, 512: 10_000} if GPU else {1: 200, 64: 1_000}


def measure(workspace: Workspace) -> None:
    """In under 8 minutes: the GPU's tests, Multi30k, and the rates of training and search."""
    deadline = time.monotonic() + _SECONDS_IN_ALL
    rows = [] if GPU else [("No GPU", "a dry run on the CPU", "")]
    if not all(workspace.raw(corpus, "train").source.exists() for corpus in (MULTI30K, EUROPARL)):
        workspace = workspace._replace(corpora=workspace.scratch / "made-up")
        write_corpus(workspace, MULTI30K, pairs=29_000, words=10_000, length=13)
        write_corpus(workspace, EUROPARL, pairs=_PAIRS, words=50_000, length=26)
        rows.append(("No corpora in NMT_CORPORA", "made-up text, so BLEU means nothing", ""))
    steps: dict[str, Step] = {
        "Tests": _tests,
        "Multi30k": partial(_multi30k, workspace),
        "Search": partial(_search, workspace),
        **{f"Training, {name}": partial(_training, workspace, name) for name in workspace.sizes},
    }
    if opennmt.PEER.installed:
        steps |= {
            f"{opennmt.NAME}, {name}": partial(_peer, workspace, name) for name in workspace.sizes
        }
    outcomes = [_attempt(name, step, deadline, rows) for name, step in steps.items()]
    table = [("Step", "Result", f"Peak {'GPU ' * GPU}MB"), ("---",) * 3, *rows]
    print("", *(f"| {' | '.join(row)} |" for row in table), sep="\n")
    if not all(outcomes):
        sys.exit(1)


def _attempt(name: str, step: Step, deadline: float, rows: list[tuple[str, str, str]]) -> bool:
    """Add the step's rows, and one for its failure. Tell whether it finished."""

    def give_up(*_: object) -> None:
        raise TimeoutError("out of time")

    print(f"{name}...", file=sys.stderr)
    signal.signal(signal.SIGALRM, give_up)
    try:
        signal.alarm(max(1, int(min(_SECONDS_A_STEP, deadline - time.monotonic()))))
        for label, result, finished in step():
            memory = finished.device_megabytes if GPU else finished.megabytes
            rows.append((f"{name}: {label}", result, f"{memory:,.0f}"))
        return True
    except (Exception, SystemExit) as error:
        print(error, file=sys.stderr)
        said = [line for line in str(error).splitlines() if line and "This command" not in line]
        rows.append((name, f"**failed**: {(said or [repr(error)])[-1].replace('|', '/')}", ""))
        return False
    finally:
        signal.alarm(0)


def _tests() -> Iterator[Row]:
    chosen = ("-m", "gpu") if GPU else ("-k", "simulated and (dropout or real_text or ensemble)")
    tests = [_CHECKOUT / "tests" / "nmt" / name for name in ("training", "inference", "model")]
    finished = run(sys.executable, "-m", "pytest", "-q", "--tb=short", *chosen, *tests, stdout=None)
    yield "pytest", ", ".join(re.findall(r"\d+ (?:passed|skipped)", finished.log)), finished


def _multi30k(workspace: Workspace) -> Iterator[Row]:
    options = "--corpus", workspace.corpora / MULTI30K.folder, "--out", workspace.scratch / "run"
    cut = {} if GPU else {"train.max_steps": 150, "align.effort": 0.2}
    finished = nmt("run", _CHECKOUT / "recipes" / "multi30k.toml", *options, settings=cut)
    metrics = json.loads((workspace.scratch / "run" / "report" / "metrics.json").read_bytes())
    bleu = metrics["systems"]["restored"]["bleu"]
    result = f"sacreBLEU {bleu:.1f} in {finished.seconds:.0f} s"
    yield "raw text to report", result + _remarks(finished), finished


def _search(workspace: Workspace) -> Iterator[Row]:
    lines = list(read_lines(workspace.raw(MULTI30K, "train").source))

    def translate(count: int, batch_size: int) -> Run:
        write_lines(source := workspace.scratch / "input", lines[:count])
        model = workspace.scratch / "run" / "model"
        return nmt("translate", source, "--model", model, "--batch-size", batch_size)

    start = translate(1, 1)
    yield "one line from a cold start", f"{start.seconds:.1f} s", start
    for batch_size, count in _LINES_BY_BATCH_SIZE.items():
        rate, finished = lines_a_second(count, translate(count, batch_size), seconds(start))
        yield (
            f"beam 5, batch {batch_size}",
            f"{rate:,.0f} sentences/s{_remarks(finished)}",
            finished,
        )


def _training(workspace: Workspace, name: str) -> Iterator[Row]:
    size, folder = SIZES[name], workspace.scratch / name
    folder.mkdir()
    data = bucket(workspace.training_text(size.corpus, _PAIRS), size.words, folder / "ids")
    updates = _UPDATES[name] if GPU else 2 * LOG_INTERVAL
    rate, finished = steady_rate(train(data, size.settings, updates, folder / "model"))
    yield f"{updates:,} updates", f"{rate:,.0f} tokens/s{_remarks(finished)}", finished


def _peer(workspace: Workspace, name: str) -> Iterator[Row]:
    size, folder = SIZES[name], workspace.scratch / f"peer-{name}"
    configuration = opennmt.prepare(
        workspace.training_text(size.corpus, _PAIRS), opennmt.matching(size), folder
    )
    options = "-train_steps", 2 * LOG_INTERVAL, "-model_dtype", opennmt.PRECISIONS[-1]
    rate, finished = steady_rate(opennmt.train(configuration, *options))
    yield f"training in {options[-1]}", f"{rate:,.0f} tokens/s", finished


def _remarks(finished: Run) -> str:
    """A figure from a fallback must not pass for the tuned path's."""
    fallbacks = re.findall(r"without graphs|no usable [^.]+|Going on with the CPU", finished.log)
    return "".join(f"; **{each}**" for each in dict.fromkeys(fallbacks))
