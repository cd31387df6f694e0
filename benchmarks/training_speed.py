"""Training speed against OpenNMT-py, on the same text, model, batch size and machine.

    NMT_CORPORA=corpora python benchmarks/training_speed.py --size small

Both count real target tokens, end symbols included. The first 50 updates are reported apart,
since they hold warm-up and most graph capture. Run it on an otherwise idle machine.
"""

import argparse
import json
import os
import subprocess
import sys
from itertools import islice
from pathlib import Path
from statistics import harmonic_mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import opennmt
import torch

from nmt.settings.model import ModelSettings
from nmt.text.lines import normalize, read_lines, read_parallel, write_lines
from nmt.text.moses import moses_tokens


class Size(NamedTuple):
    model: ModelSettings
    words: int
    batch_size: int
    corpus: str
    langs: tuple[str, str]


def _model(embedding_size: int, hidden_size: int, layers: int) -> ModelSettings:
    return ModelSettings(embedding_size=embedding_size, hidden_size=hidden_size, layers=layers)


SIZES = {
    "small": Size(_model(256, 512, 1), 10_000, 64, "multi30k", ("en", "de")),
    "medium": Size(_model(512, 512, 2), 30_000, 128, "europarl-en-fr", ("en", "fr")),
    "large": Size(_model(1000, 1000, 4), 50_000, 128, "europarl-en-fr", ("en", "fr")),
}


def prepare(size: Size, work: Path) -> tuple[Path, Path]:
    """The first 200,000 pairs of at most 50 tokens; Multi30k is lower-cased."""
    folder = Path(os.environ["NMT_CORPORA"]) / size.corpus
    case = str.lower if size.corpus == "multi30k" else str
    tokenized = (
        [moses_tokens(normalize(line), lang) for line, lang in zip(pair, size.langs, strict=True)]
        for pair in read_parallel(*(folder / f"train.{lang}.gz" for lang in size.langs))
    )
    pairs = list(islice((p for p in tokenized if all(0 < len(s) <= 50 for s in p)), 200_000))
    files = work / "source", work / "target"
    for side, path in enumerate(files):
        write_lines(path, (case(" ".join(pair[side])) for pair in pairs))
    return files


def nmt(*arguments: object) -> str:
    call = [sys.executable, "-m", "pipeline", *map(str, arguments)]
    return subprocess.run(call, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def our_rates(data: Path, size: Size, steps: int, model: Path, *changes: str) -> list[float]:
    settings = [f"model.{k}={v}" for k, v in size.model.model_dump(exclude_unset=True).items()]
    settings += [f"train.batch_size={size.batch_size}", f"train.max_steps={steps}", *changes]
    settings += [f"train.validate_every={steps}", "train.epochs=1000"]
    nmt("train", "--data", data, "--model", model, *(f"--set={each}" for each in settings))
    log = list(map(json.loads, read_lines(model / "training.jsonl")))
    print(f"{model.name} losses:", *(f"{record['loss']:.2f}" for record in log), file=sys.stderr)
    return [record["tokens_per_second"] for record in log]


def main() -> None:
    gpu = torch.cuda.is_available()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="small")
    parser.add_argument("--steps", type=int, default=1500 if gpu else 200, help="at least 100")
    arguments = parser.parse_args()
    size, steps = SIZES[arguments.size], arguments.steps
    with TemporaryDirectory() as temporary:
        work = Path(temporary)
        text, options = prepare(size, work), []
        for path in text:
            vocabulary = path.with_suffix(".vocab")
            vocabulary.write_text(nmt("vocab", path, "--size", size.words), encoding="utf-8")
            options += [f"--{path.name}", path, f"--{path.name}-vocab", vocabulary]
        nmt("bucket", *options, "--scheme=none", "--set=tokenize.kind=none", "--out", work / "ids")
        variants = {"default": [], "float32": ["train.precision=float32"]}
        if gpu:
            variants["uncaptured"] = ["train.capture=false"]
        peer = opennmt.training_rates(
            text, size.model, size.words, size.batch_size, steps, gpu, work
        )
        rates = {f"OpenNMT-py {opennmt.VERSION}": peer} | {
            f"nmt, {name}": our_rates(work / "ids", size, steps, work / name, *changes)
            for name, changes in variants.items()
        }
    print(f"{arguments.size} model on {torch.cuda.get_device_name() if gpu else 'the CPU'}")
    print(f"{'Target tokens a second':24}{'first 50':>10}{'the rest':>10}{'ratio':>8}")
    for name, (first, *rest) in rates.items():
        ratio = harmonic_mean(rest) / harmonic_mean(peer[1:])
        print(f"{name:24}{first:10,.0f}{harmonic_mean(rest):10,.0f}{ratio:8.2f}")


if __name__ == "__main__":
    main()
