"""Time the toolkit and its peers on the same text, model, batch size and machine.

    NMT_CORPORA=corpora python -m benchmarks [PART]...

Run it from the checkout, on an otherwise idle Linux machine. It uses the GPU if there is one.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks import (
    engine,
    gpu,
    growth,
    lines,
    noise,
    paths,
    pieces,
    quality,
    text,
    training,
    translation,
)
from benchmarks.models import SIZES
from benchmarks.processes import GPU
from benchmarks.workspace import Workspace
from nmt.cores import usable_cores

PARTS = {
    "training": training.measure,
    "quality": quality.measure,
    "pieces": pieces.measure,
    "translation": translation.measure,
    "engine": engine.measure,
    "text": text.measure,
    "noise": noise.measure,
    "paths": paths.measure,
    "lines": lines.measure,
    "growth": growth.measure,
    "gpu": gpu.measure,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="\n".join(f"{name:13}{part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    usual = [name for name in PARTS if name not in ("pieces", "lines", "growth", "gpu")]
    parser.add_argument(
        "parts",
        nargs="*",
        default=usual,
        metavar="PART",
        help="all but pieces, lines, growth and gpu",
    )
    parser.add_argument(
        "--sizes",
        nargs="+",
        choices=SIZES,
        default=list(SIZES) if GPU else ["small"],
        help="the models of the training part",
    )
    parser.add_argument("--work", type=Path, help="keep and reuse trained models here")
    parser.add_argument("--scale", type=float, default=1, help="such as 0.05, for a quick trial")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}; choose from {', '.join(PARTS)}")
    if "NMT_CORPORA" not in os.environ and arguments.parts != ["gpu"]:
        parser.error("set NMT_CORPORA to the folder of corpora; see docs/architecture.md")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    corpora = Path(os.environ.get("NMT_CORPORA", "corpora"))
    device = f"{torch.cuda.get_device_name()}, " if GPU else ""
    print(f"{device}CPU cores: {usable_cores()}, torch {torch.__version__}", flush=True)
    for name in arguments.parts:
        with TemporaryDirectory() as temporary:
            scratch = Path(temporary)
            kept = arguments.work or scratch
            PARTS[name](Workspace(corpora, scratch, kept, arguments.scale, arguments.sizes))


if __name__ == "__main__":
    main()
