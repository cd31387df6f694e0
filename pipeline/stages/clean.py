"""Drop the training pairs that would teach nothing, or would give away the dev and test sets.

What is too long or too lopsided depends on the corpus: one word against ten symbols is usual
for pronunciations. So each pair is first reduced to a few numbers, and all are judged together.
"""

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
from pipeline.corpora.counts import (
    COUNTS,
    read_corpora,
    summary,
    tally,
    tally_corpora,
    write_counts,
)
from pipeline.recipe import Recipe
from pipeline.stages.stage import SIDES, Pair, stage
from pipeline.workspace.parallel import map_blocks
from pipeline.workspace.progress import write_blocks

# A line's number of tokens and its hashes, which forked workers share with their parent.
_LINE = np.dtype([("length", np.int32), ("hash", np.int64), ("caseless", np.int64)])
_OVER_LIMIT = np.iinfo(np.int32).max
_MIN_RATIO_LENGTH = 2  # one token is as good as two: "Yes" may well become five words
# Shorter targets recur by right: homophones, syncretic forms, "Merci ."
_MIN_TELLING_TARGET = 20  # characters, spaces aside

REASONS = {"empty": 1, "too_long": 2, "bad_ratio": 3, "overlap": 4, "duplicate": 5}

Lines = NDArray[np.void]
Mask = NDArray[np.bool_]

log = logging.getLogger(__name__)


@stage(settings=["clean"], outputs={"text": ("source.txt", "target.txt"), "counts": COUNTS})
def build(
    recipe: Recipe,
    text: Pair,
    dev: Pair | None,
    test: Pair | None,
    counts: Path | None,
    encoding: str,
    out: Path,
) -> None:
    """Write the tokenized pairs that are kept, in order, and `counts.json`."""
    # Each file is read only once, since it may be a pipe, and copied to where it is thinned later.
    copies = [out / f"all.{side}" for side in SIDES]
    sources, targets = map(partial(_measure_file, encoding=encoding), text, copies)
    names, pairs = list(map(display_name, text)), min(len(sources), len(targets))
    if any(side["length"][pairs:].any() for side in (sources, targets)):
        raise unequal_lengths(zip(names, (len(sources), len(targets)), strict=True))
    sources, targets = sources[:pairs], targets[:pairs]  # less blank lines at one file's end
    corpora = read_corpora(counts)
    overlap = _overlap(
        sources,
        targets,
        filter(None, (dev, test)),
        corpora[0]["kept"] if corpora else pairs,
        encoding,
    )
    verdicts = _judge(sources, targets, overlap, recipe.clean)
    keep, counted = verdicts == 0, tally(verdicts, REASONS)
    told = summary(counted, REASONS)
    if not keep.any():
        raise UserError(
            f"No pair of {names[0]} and {names[1]} is left to train on ({told}). "
            "Check the files, and the clean.* settings."
        )
    for side, copy in zip(SIDES, copies, strict=True):
        with copy.open("rb") as lines, (out / f"{side}.txt").open("wb") as file:
            file.writelines(compress(lines, keep.tobytes()))
        copy.unlink()
    if corpora:
        counted["corpora"] = tally_corpora(verdicts, REASONS, corpora)
    write_counts(out, counted)
    log.info(f"Kept {counted['kept']:,} pairs ({told}).")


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
    measured = np.array(
        [(line.count(" ") + bool(line), hash(line), hash(line.lower())) for line in lines], _LINE
    )
    measured["length"][over_limit] = _OVER_LIMIT
    return "".join(f"{line}\n" for line in lines).encode(), measured


def _overlap(
    sources: Lines, targets: Lines, held_out: Iterable[Pair], first: int, encoding: str
) -> Mask:
    """Pairs that share a source with held-out text, or a target too long to recur by chance.

    After the `first` pairs come other corpora, which may write the same sentence in another case.
    """

    def among(lines: Lines, path: Path, min_characters: int) -> Mask:
        read = (normalize(line) for block in read_blocks(path, encoding) for line in block)
        telling = [line for line in read if len(line) - line.count(" ") >= min_characters]
        exact = np.isin(lines["hash"][:first], list(map(hash, telling)))
        return np.append(
            exact, np.isin(lines["caseless"][first:], [hash(x.lower()) for x in telling])
        )

    shared = np.zeros(len(sources), bool)
    for source, target in held_out:
        shared |= among(sources, source, 1) | among(targets, target, _MIN_TELLING_TARGET)
    return shared


def _judge(
    sources: Lines, targets: Lines, overlap: Mask, settings: CleanSettings
) -> NDArray[np.uint8]:
    """For each pair, the number of the first reason to drop it that it meets, or 0."""
    keep, verdicts = np.ones(len(sources), bool), np.zeros(len(sources), np.uint8)

    def drop(reason: str, faulty: Mask) -> None:
        verdicts[keep & faulty] = REASONS[reason]
        keep[faulty] = False

    source, target = sources["length"], targets["length"]
    drop("empty", (source == 0) | (target == 0))
    drop("too_long", _too_long(source, keep, settings) | _too_long(target, keep, settings))
    drop("bad_ratio", _lopsided(source, target, keep, settings.max_ratio))
    drop("overlap", overlap)
    drop("duplicate", _repeated(sources["hash"], targets["hash"]) & settings.deduplicate)
    return verdicts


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
