"""Drop the training pairs that would teach nothing, or would give away the dev and test sets.

What is too long or too lopsided depends on the corpus: one word against ten symbols is usual
for pronunciations. So each pair is first reduced to a few numbers, and all are judged together.
"""

import json
import logging
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nmt.errors import UserError
from nmt.frontend import MAX_TOKENS
from nmt.settings.text import CleanSettings
from nmt.text.lines import MAX_LINE_LENGTH, display_name, normalize, read_blocks, unequal_lengths
from pipeline.recipe import Recipe
from pipeline.stages.stage import SIDES, Pair, stage
from pipeline.workspace.parallel import map_blocks
from pipeline.workspace.progress import write_blocks

# A line's number of tokens and its hash, which forked workers share with their parent.
_LINE = np.dtype([("length", np.int32), ("hash", np.int64)])
_OVER_LIMIT = np.iinfo(np.int32).max
_MIN_RATIO_LENGTH = 2  # one token is as good as two: "Yes" may well become five words
# Shorter targets recur by right: homophones, syncretic forms, "Merci ."
_MIN_TELLING_TARGET = 20  # characters, spaces aside

Lines = NDArray[np.void]
Mask = NDArray[np.bool_]

log = logging.getLogger(__name__)


@stage(settings=["clean"], outputs={"text": ("source.txt", "target.txt")})
def build(
    recipe: Recipe, text: Pair, dev: Pair | None, test: Pair | None, encoding: str, out: Path
) -> None:
    """Write the tokenized pairs that are kept, in order, and `counts.json`."""
    # Each file is read only once, since it may be a pipe, and copied to where it is thinned later.
    copies = [out / f"all.{side}" for side in SIDES]
    sources, targets = map(partial(_measure_file, encoding=encoding), text, copies)
    names, pairs = list(map(display_name, text)), min(len(sources), len(targets))
    if any(side["length"][pairs:].any() for side in (sources, targets)):
        raise unequal_lengths(zip(names, (len(sources), len(targets)), strict=True))
    sources, targets = sources[:pairs], targets[:pairs]  # less blank lines at one file's end
    overlap = _overlap(sources, targets, filter(None, (dev, test)), encoding)
    keep, dropped = _judge(sources, targets, overlap, recipe.clean)
    counts = {"read": len(keep), "kept": int(keep.sum()), **dropped}
    reasons = (f"{reason.replace('_', ' ')} {n:,}" for reason, n in dropped.items() if n)
    summary = ", ".join([f"read {len(keep):,}", *reasons])
    if not keep.any():
        raise UserError(
            f"No pair of {names[0]} and {names[1]} is left to train on ({summary}). "
            "Check the files, and the clean.* settings."
        )
    for side, copy in zip(SIDES, copies, strict=True):
        with copy.open("rb") as lines, (out / f"{side}.txt").open("wb") as file:
            file.writelines(compress(lines, keep.tobytes()))
        copy.unlink()
    (out / "counts.json").write_text(json.dumps(counts, indent=2) + "\n", encoding="utf-8")
    log.info(f"Kept {counts['kept']:,} pairs ({summary}).")


def _measure_file(path: Path, copy: Path, encoding: str) -> Lines:
    measured = [np.empty(0, _LINE)]

    def normalized() -> Iterator[list[bytes]]:
        for text, lines in map_blocks(_measure_block, read_blocks(path, encoding)):
            measured.append(lines)
            yield [text]

    write_blocks([copy], normalized())
    return np.concatenate(measured)


def _measure_block(block: list[str]) -> tuple[bytes, Lines]:
    over_limit = [len(line) > MAX_LINE_LENGTH for line in block]
    lines = ["" if over else normalize(line) for line, over in zip(block, over_limit, strict=True)]
    measured = np.array([(line.count(" ") + bool(line), hash(line)) for line in lines], _LINE)
    measured["length"][over_limit] = _OVER_LIMIT
    return "".join(f"{line}\n" for line in lines).encode(), measured


def _overlap(sources: Lines, targets: Lines, held_out: Iterable[Pair], encoding: str) -> Mask:
    """Pairs that share a source with held-out text, or a target too long to recur by chance."""

    def hashes(path: Path, min_characters: int) -> list[int]:
        lines = (normalize(line) for block in read_blocks(path, encoding) for line in block)
        return [hash(line) for line in lines if len(line) - line.count(" ") >= min_characters]

    shared = np.zeros(len(sources), bool)
    for source, target in held_out:
        shared |= np.isin(sources["hash"], hashes(source, 1))
        shared |= np.isin(targets["hash"], hashes(target, _MIN_TELLING_TARGET))
    return shared


def _judge(
    sources: Lines, targets: Lines, overlap: Mask, settings: CleanSettings
) -> tuple[Mask, dict[str, int]]:
    """Which pairs to keep, and how many were dropped, each for the first reason that it met."""
    keep = np.ones(len(sources), bool)
    dropped = {}

    def drop(reason: str, faulty: Mask) -> None:
        dropped[reason] = int((keep & faulty).sum())
        keep[faulty] = False

    source, target = sources["length"], targets["length"]
    drop("empty", (source == 0) | (target == 0))
    drop("too_long", _too_long(source, keep, settings) | _too_long(target, keep, settings))
    drop("bad_ratio", _lopsided(source, target, keep, settings.max_ratio))
    drop("overlap", overlap)
    drop("duplicate", _repeated(sources["hash"], targets["hash"]) & settings.deduplicate)
    return keep, dropped


def _median(values: NDArray[np.number]) -> float:
    return float(np.median(values)) if len(values) else 1.0


def _too_long(lengths: NDArray[np.int32], keep: Mask, settings: CleanSettings) -> Mask:
    limit = settings.max_length or min(max(3 * _median(lengths[keep]), 80), MAX_TOKENS)
    return (lengths > limit) | (lengths == _OVER_LIMIT)


def _lopsided(
    source: NDArray[np.int32], target: NDArray[np.int32], keep: Mask, max_ratio: float
) -> Mask:
    usual = _median(target[keep] / source[keep])
    # Both lengths, in the tokens of whichever side usually has fewer.
    scaled = source * min(usual, 1), target / max(usual, 1)
    return np.maximum(*scaled) > max_ratio * np.minimum(*scaled).clip(min=_MIN_RATIO_LENGTH)


def _repeated(source_hashes: NDArray[np.int64], target_hashes: NDArray[np.int64]) -> Mask:
    _, firsts = np.unique(source_hashes * 1_000_003 + target_hashes, return_index=True)
    repeated = np.ones(len(source_hashes), bool)
    repeated[firsts] = False
    return repeated
