"""Time and peak memory of each stage before translation, as the corpus grows.

    NMT_CORPORA=corpora python benchmarks/corpus_size.py 500000 5000000

Past its own size, Europarl is repeated with a number before each copy's sentences, so that
cleaning keeps them. Memory is the whole process tree's, shared pages counted once. Linux only.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from nmt.text.lines import read_lines, write_lines
from pipeline.steps import STEPS

TRAINING = ("model.embedding_size=128", "model.hidden_size=256", "train.max_steps=20")


def megabytes(process: str) -> float:
    with suppress(OSError, ValueError, IndexError):  # it may end at any moment
        folder = Path("/proc", process)
        own = int((folder / "smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
        children = " ".join(path.read_text() for path in folder.glob("task/*/children"))
        return own + sum(map(megabytes, children.split()))
    return 0


def measure(command: list[str]) -> tuple[float, float]:
    started, peak = time.monotonic(), 0.0
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(str(process.pid)))
            time.sleep(0.2)
    if process.returncode:
        sys.exit(f"Failed: {' '.join(command)}")
    return time.monotonic() - started, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=int, nargs="+")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    europarl = Path(os.environ["NMT_CORPORA"]) / "europarl-en-fr"
    for pairs in arguments.pairs:
        with TemporaryDirectory() as work:
            command = [sys.executable, "-m", "pipeline", "run", "--langs", "en", "fr"]
            command += ["--corpus", str(europarl), "--out", f"{work}/run", "--train"]
            for lang in ("en", "fr"):
                path = europarl / f"train.{lang}.gz"
                lines = (
                    f"{n}. {line}" if n else line for n in count() for line in read_lines(path)
                )
                write_lines(Path(work, lang), islice(lines, pairs))
                command.append(f"{work}/{lang}")
            command += [f"--set={setting}" for setting in (*TRAINING, *arguments.set)]
            for step in STEPS[: STEPS.index("translate")]:
                seconds, peak = measure([*command, "--until", step])
                print(f"{pairs:>10,} pairs  {step:9}{seconds:8.1f} s{peak:8,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
