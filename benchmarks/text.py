"""The stages before training, on Europarl's 500,000 pairs."""

import sys
from itertools import islice
from pathlib import Path

from benchmarks.processes import Run, nmt, run, script, seconds
from benchmarks.tables import print_comparison_header, print_header, print_row, print_times
from benchmarks.workspace import EUROPARL, Text, Workspace
from nmt.cores import usable_cores
from nmt.settings.rare import AlignSettings
from nmt.text.lines import read_parallel


def measure(workspace: Workspace) -> None:
    """Tokenizing against sacremoses, aligning against eflomal, and the other text stages."""
    pairs, scratch = workspace.scaled(500_000), workspace.scratch
    raw = workspace.write("raw", islice(read_parallel(*workspace.raw(EUROPARL, "train")), pairs))
    print_comparison_header(f"Tokenizing {pairs:,} lines", "sacremoses")
    tokenized = Text(*map(_tokenize, raw, EUROPARL.langs))

    stages = {"clean": nmt("clean", *tokenized.options, "--out", scratch / "clean")}
    text = _written_to(scratch / "clean")
    print_comparison_header("Aligning the cleaned pairs", "eflomal")
    ours = nmt("align", *text.options, "--out", scratch / "align")
    peer = _eflomal(text)
    print_times("Seconds, ours with symmetrizing and dictionary", seconds(ours), seconds(peer))

    vocabularies: list[object] = []
    for side, path in text._asdict().items():
        stages[f"vocab, {side}"] = nmt("vocab", path, "--size", 30_000, stdout=scratch / side)
        vocabularies += [f"--{side}-vocab", scratch / side]
    links = scratch / "align" / "links.txt"
    for stage in ("annotate", "bucket"):
        out = scratch / stage
        stages[stage] = nmt(stage, *text.options, *vocabularies, "--links", links, "--out", out)
        text, links = _written_to(out), out / "links.txt"
    print_header("Other stages", "seconds", "MB")
    for name, finished in stages.items():
        print_row(name, finished.seconds, round(finished.megabytes))


def _tokenize(raw: Path, lang: str) -> Path:
    ours, theirs = raw.with_suffix(f".nmt.{lang}"), raw.with_suffix(f".sacremoses.{lang}")
    sacremoses = sys.executable, "-m", "benchmarks.bare_sacremoses", lang, usable_cores()
    peer = seconds(run(*sacremoses, stdin=raw, stdout=theirs))
    print_times(f"Seconds, {lang}, reversible", seconds(nmt("tokenize", raw, "--lang", lang)), peer)
    plain = nmt("tokenize", raw, "--lang", lang, "--moses", stdout=ours)
    print_times(f"Seconds, {lang}, --moses", seconds(plain), peer)
    print_row("  lines that differ", sum(a != b for a, b in read_parallel(ours, theirs)))
    return ours


def _eflomal(text: Text) -> Run:
    settings = AlignSettings()
    return run(
        *(script("eflomal-align"), *text.options),
        *("--forward-links", text.source.with_name("forward")),
        *("--reverse-links", text.source.with_name("reverse")),
        *("--n-samplers", settings.samplers, "--length", settings.effort),
        *("--source-prefix", settings.stem_length, "--target-prefix", settings.stem_length),
    )


def _written_to(folder: Path) -> Text:
    return Text(folder / "source.txt", folder / "target.txt")
