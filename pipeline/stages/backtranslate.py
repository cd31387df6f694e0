"""Translate target-language text into the source language, and add the result as further corpora.

The targets are real, so the model learns to write from them (Sennrich, Haddow and Birch 2016).
"""

import hashlib
import json
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tqdm import tqdm

from nmt.filter.repair import is_escaped, repair
from nmt.folder import model_files
from nmt.text.lines import normalize, read_blocks, read_lines, write_lines
from nmt.translator import Translator
from pipeline.corpora.counts import COUNTS, read_corpora, read_counts, write_counts
from pipeline.recipe import Recipe
from pipeline.stages.stage import SIDES, Pair, Run, stage
from pipeline.workspace.outputs import fingerprint
from pipeline.workspace.parallel import blocks_of

_BLOCK_LINES = 2_000  # that an interruption can lose
_QUESTION = "Is the text in the target language, and the reverse model trained well enough?"


def _reads(run: Run) -> list[object]:
    texts = [run[name] for name in ("raw_train", "counts", "monolingual", "downloaded")]
    return [*texts, model_files(run["reverse"])]


@stage(
    settings=["backtranslate.beam"],
    outputs={"raw_train": ("source.txt", "target.txt"), "counts": COUNTS},
    reads=_reads,
    needed=lambda run: run["monolingual"],
)
def build(
    recipe: Recipe,
    raw_train: Pair,
    counts: Path,
    monolingual: Path,
    downloaded: Path,
    reverse: Path,
    checkpoints: Path,
    out: Path,
) -> None:
    """Write the training pairs, followed by each line of `monolingual` with its translation."""
    added = read_counts(downloaded)["monolingual"]
    added = [
        each | {"name": f"{each['name']}, back-translated", "question": _QUESTION} for each in added
    ]
    for side, path in zip(SIDES, raw_train, strict=True):
        shutil.copyfile(path, out / f"{side}.txt")
    blocks = _translated(recipe, monolingual, reverse, checkpoints / "backtranslate")
    bar = tqdm(total=sum(each["kept"] for each in added), unit=" lines", disable=None, leave=False)
    with bar, (out / "source.txt").open("ab") as file:
        for block in blocks:
            file.write(block)
            bar.update(block.count(b"\n"))
    with (out / "target.txt").open("ab") as file, monolingual.open("rb") as lines:
        shutil.copyfileobj(lines, file)
    real = [{"name": c["name"], "kept": c["kept"], "filtered": True} for c in read_corpora(counts)]
    write_counts(out, {"corpora": real + added})


def _translated(recipe: Recipe, text: Path, model: Path, work: Path) -> Iterator[bytes]:
    """Each block is kept in `work`, under a hash of all that decides it."""
    beam, escaped = recipe.backtranslate.beam, is_escaped(next(read_blocks(text)))
    digests = [fingerprint(path).digest for path in model_files(model)]
    translator = cache(lambda: Translator.load(model, recipe.device, beam=beam))
    work.mkdir(parents=True, exist_ok=True)
    for block in blocks_of(read_lines(text), _BLOCK_LINES):
        saved = work / hashlib.sha256(json.dumps([digests, beam, block]).encode()).hexdigest()[:24]
        if not (saved.exists() and saved.read_bytes().count(b"\n") == len(block)):
            translations = translator().translate(repair(line, escaped)[0] for line in block)
            write_lines(saved, map(normalize, translations))
        yield saved.read_bytes()
