"""The filter, on real corpora with known noise mixed in."""

import random
from collections import Counter
from collections.abc import Sequence

from benchmarks.processes import nmt
from benchmarks.tables import print_header, print_row
from benchmarks.workspace import EUROPARL, MULTI30K, Corpus, Workspace
from nmt.text.lines import read_lines, read_parallel

SORBIAN = Corpus("sorbian-de-hsb", ("de", "hsb"), lowercase=False)
SHARES = {"shifted": 0.15, "copied": 0.10, "foreign": 0.05, "clean": 0.70}


def add_noise(
    pairs: Sequence[Sequence[str]], foreign: Sequence[str], seed: int
) -> tuple[list[tuple[str, str]], list[str]]:
    """The pairs with some targets replaced, and the kind of each."""
    kinds = random.Random(seed).choices(list(SHARES), list(SHARES.values()), k=len(pairs))
    noisy = []
    for i, ((source, target), kind) in enumerate(zip(pairs, kinds, strict=True)):
        wrong = {"shifted": pairs[i - 1][1], "copied": source, "foreign": foreign[i]}
        noisy.append((source, wrong.get(kind, target)))
    return noisy, kinds


def measure(workspace: Workspace) -> None:
    """The share of shifted, copied, French and clean pairs that `nmt filter` drops."""
    # Multi30k's French lines are true translations, so only their language gives them away.
    french = {
        MULTI30K: workspace.raw(MULTI30K._replace(langs=("en", "fr")), "train").target,
        SORBIAN: workspace.raw(EUROPARL, "train").target,
    }
    print_header("Percentage dropped", *SHARES, "seconds", "MB")
    for corpus, foreign in french.items():
        pairs = list(read_parallel(*workspace.raw(corpus, "train")))
        pairs = pairs[: workspace.scaled(len(pairs))]
        noisy, kinds = add_noise(pairs, list(read_lines(foreign)), seed=1)
        _measure(workspace, corpus, "noisy", noisy, kinds)
        _measure(workspace, corpus, "as it is", pairs, ["clean"] * len(pairs))


def _measure(
    workspace: Workspace,
    corpus: Corpus,
    name: str,
    pairs: Sequence[Sequence[str]],
    kinds: list[str],
) -> None:
    label = f"{corpus.folder}, {name}"
    text, out = workspace.write(label, pairs), workspace.scratch / label
    run = nmt("filter", *text.options, "--langs", *corpus.langs, "--out", out)
    lines = (int(row.partition("\t")[0]) for row in read_lines(out / "dropped.tsv"))
    dropped, totals = Counter(kinds[line - 1] for line in lines), Counter(kinds)
    shares = (100 * dropped[kind] / totals[kind] if totals[kind] else "" for kind in SHARES)
    print_row(label, *shares, run.seconds, round(run.megabytes))
