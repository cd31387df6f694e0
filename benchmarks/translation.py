"""Translation speed. Both toolkits search the same weights; ours also restores unknown words."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks import opennmt
from benchmarks.models import SIZES, altered_copy, run_until
from benchmarks.processes import GPU, Figure, Run, lines_a_second, median_seconds, nmt
from benchmarks.tables import (
    print_comparison_header,
    print_header,
    print_rates,
    print_row,
    print_times,
)
from benchmarks.transplant import drop_output_bias, write_checkpoint
from benchmarks.workspace import MULTI30K, Workspace, tokenized_bleu
from nmt.text.lines import read_lines

_SIZE = SIZES["small"]
_LINES_BY_BATCH_SIZE = {64: 30_000, 512: 30_000, 1: 1_000} if GPU else {64: 3_000, 1: 500}
_HELD_OUT = ("test", "test2017", "dev")  # 3,014 lines, after which the training text is used

Translate = Callable[[Path, Path, int], Run]  # source, output, batch size


class _Output(NamedTuple):
    rate: Figure
    lines: list[str]


class _System:
    def __init__(self, translate: Translate, workspace: Workspace, pairs: list[list[str]]) -> None:
        self._translate, self._workspace, self._pairs = translate, workspace, pairs
        self._out = workspace.scratch / "output"
        self.cold_start = median_seconds(lambda: self._run(1, 1))

    def output(self, lines: int, batch_size: int) -> _Output:
        rate = lines_a_second(lines, self._run(lines, batch_size), self.cold_start)
        return _Output(rate, list(read_lines(self._out)))

    def _run(self, lines: int, batch_size: int) -> Run:
        text = self._workspace.write("input", self._pairs[:lines])
        return self._translate(text.source, self._out, batch_size)


def measure(workspace: Workspace) -> None:
    """Beam search, exact and with --fast, and a cold start, against OpenNMT-py."""
    model = _trained_model(workspace)
    checkpoint = write_checkpoint(model, _SIZE, workspace.scratch / "opennmt.pt")
    held_out = [pair for split in _HELD_OUT for pair in workspace.tokenized(MULTI30K, split)]
    pairs = list(chain(held_out, workspace.tokenized(MULTI30K, "train")))

    print_comparison_header("Translating with the small model, beam 5", opennmt.NAME)
    peers = [
        _System(partial(opennmt.translate, checkpoint, ["-precision", precision]), workspace, pairs)
        for precision in opennmt.PRECISIONS
    ]
    ours = {
        name: _System(partial(_translate, model, options), workspace, pairs)
        for name, options in {"exact": [], "--fast": ["--fast"]}.items()
    }
    for name, system in ours.items():
        peer_start = min(peer.cold_start for peer in peers)
        print_times(f"Seconds for one line, {name}", system.cold_start, peer_start)
    written: dict[str, list[str]] = {}
    for batch_size, lines in _LINES_BY_BATCH_SIZE.items():
        amount = workspace.scaled(lines), batch_size
        best = max(peer.output(*amount) for peer in peers)
        written.setdefault(opennmt.NAME, best.lines)
        for name, system in ours.items():
            output = system.output(*amount)
            written.setdefault(f"nmt, {name}", output.lines)
            print_rates(f"Sentences a second, batch {batch_size}, {name}", output.rate, best.rate)
    _print_likeness(written, [target for _, target in held_out])


def _trained_model(workspace: Workspace) -> Path:
    """`nmt run` skips the training if the kept folder has it already."""
    text, dev = workspace.training_text(MULTI30K), workspace.held_out_text(MULTI30K, "dev")
    settings = _SIZE.settings | {
        "vocab.size": _SIZE.words,
        "vocab.min_count": 1,
        "rare.scheme": "none",
        "model.start": "encoder",
        "train.epochs": 2,
    }
    folder = workspace.kept / "small"
    run_until("train", workspace.empty_recipe, text, dev, folder, settings)
    return altered_copy(folder / "model", drop_output_bias, workspace.scratch / "model")


def _translate(model: Path, options: Sequence[str], source: Path, out: Path, batch: int) -> Run:
    search = "--beam", 5, "--batch-size", batch, *options
    return nmt("translate", source, "--model", model, *search, stdout=out)


def _print_likeness(written: dict[str, list[str]], references: list[str]) -> None:
    """Show that the systems did the same work."""
    print_header("Held-out lines, at batch 64", "BLEU", "words a line", "% as peer's")
    for name, output in written.items():
        lines = output[: len(references)]
        length = fmean(len(line.split()) for line in lines)
        same = 100 * fmean(map(str.__eq__, lines, written[opennmt.NAME]))
        print_row(name, tokenized_bleu(lines, references[: len(lines)]), length, same)
