"""Each stage before translation, as the corpus grows.

Past its own size, Europarl is repeated with a word before each copy's sentences, so that
cleaning keeps them. A bare number would be set aside as the mark of a list item.
"""

from itertools import count, islice

from benchmarks.processes import nmt
from benchmarks.tables import print_header, print_row
from benchmarks.workspace import EUROPARL, Text, Workspace
from nmt.text.lines import read_lines, write_lines
from pipeline.corpora.counts import COUNTS, read_counts
from pipeline.stages import STEPS

_TRAINING = {"model.embedding_size": 128, "model.hidden_size": 256, "train.max_steps": 20}


def measure(workspace: Workspace) -> None:
    """Time and memory of each stage on 500,000 and 5,000,000 pairs. Run only when named."""
    text = Text(workspace.scratch / "source", workspace.scratch / "target")
    corpus = "--langs", *EUROPARL.langs, "--corpus", workspace.corpora / EUROPARL.folder
    for pairs in map(workspace.scaled, (500_000, 5_000_000)):
        for raw, path in zip(workspace.raw(EUROPARL, "train"), text, strict=True):
            lines = (
                f"Copy {n}: {line}" if n else line for n in count() for line in read_lines(raw)
            )
            write_lines(path, islice(lines, pairs))
        out = workspace.scratch / str(pairs)
        options = *corpus, "--train", *text, "--out", out
        print_header(f"{pairs:,} pairs", "seconds", "MB")
        for step in list(STEPS)[: list(STEPS).index("translate")]:
            if step == "backtranslate":
                continue
            finished = nmt(
                "run", workspace.empty_recipe, *options, "--until", step, settings=_TRAINING
            )
            print_row(step, finished.seconds, round(finished.megabytes))
        print_row("Pairs after cleaning", read_counts(out / "clean" / COUNTS)["kept"])
