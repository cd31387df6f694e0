"""Training pairs as memory-mapped ids, and the batches that each epoch cuts from them.

A length bucket holds the pairs whose lengths round up to the same two widths. Few widths mean
few tensor shapes, and so few CUDA graphs.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmt.errors import UserError
from nmt.text.vocabulary import EOS, PAD
from nmt.training.mixture import Mixture

Integers = NDArray[np.integer[Any]]
UNLINKED = -1
_ID = np.dtype("<i4")
_COUNTED_AT_ONCE = 1 << 22  # counting copies the ids


class Pairs(NamedTuple):
    """Pairs laid end to end. Each field is stored as `FIELD.i32`."""

    lengths: Integers  # [N, 2], of the source and of the target with its end symbol
    source: Integers
    target: Integers
    linked: Integers  # each target token's source position or UNLINKED; empty without links


def write_pairs(folder: Path, blocks: Iterable[Pairs]) -> None:
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("wb")) for path in pair_files(folder)]
        for block in blocks:
            for file, values in zip(files, block, strict=True):
                file.write(values.astype(_ID).tobytes())


def pair_files(folder: Path) -> list[Path]:
    return [folder / f"{field}.i32" for field in Pairs._fields]


def rounded(lengths: Integers, step: int) -> Integers:
    """Round up to a multiple of `step`, which doubles at 64, 128, 256 and so on."""
    steps = step << np.log2(np.maximum(lengths - 1, 32) // 32).astype(np.int64)
    return -(-lengths // steps) * steps


class BucketedCorpus:
    def __init__(self, folder: Path) -> None:
        lengths, self._source, self._target, self._linked = (
            np.memmap(path, _ID, "r").view(np.ndarray) if path.stat().st_size else np.empty(0, _ID)
            for path in pair_files(folder)
        )
        self.lengths = lengths.reshape(-1, 2)
        self._starts = self.lengths.cumsum(0, dtype=np.int64) - self.lengths
        if self.lengths.sum(0).tolist() != [len(self._source), len(self._target)]:
            raise UserError(f"The ids in {folder} are cut short. Run `nmt bucket` again.")
        self.widths = np.stack([rounded(self.lengths[:, 0], 8), rounded(self.lengths[:, 1], 4)], 1)
        self.mixture = Mixture.read(folder)

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def has_links(self) -> bool:
        return len(self._linked) > 0

    @property
    def length_ratio(self) -> float:
        """Target tokens, end symbols aside, for each source token."""
        return (len(self._target) - len(self)) / len(self._source)

    def target_counts(self, words: int) -> Integers:
        """How often each of the `words` target ids occurs."""
        blocks = np.array_split(self._target, 1 + len(self._target) // _COUNTED_AT_ONCE)
        return np.sum([np.bincount(block, minlength=words) for block in blocks], 0)

    def batches(
        self,
        size: int,
        seed: int,
        epoch: int,
        *,
        tight: bool = False,
        mixture: Mixture | None = None,
    ) -> list[Integers]:
        """Group all pairs, or a `mixture`, afresh into batches of like lengths, in random order.

        Only one batch is short: a bucket's leftovers join the next bucket. With `tight`,
        for devices that pay for padding, lengths are matched more closely than buckets need.
        """
        generator = np.random.default_rng([seed, epoch])
        pairs = mixture.draw(generator) if mixture else np.arange(len(self))
        source, target = self.widths[pairs].T
        if tight:
            source, target = rounded(self.lengths[pairs, 0], 4), self.lengths[pairs, 1]
        # Source widths go up and down in turn, so that neighbouring buckets are alike.
        direction = np.unique(target, return_inverse=True)[1] % 2 * -2 + 1
        order = pairs[np.lexsort((generator.permutation(len(pairs)), source * direction, target))]
        starts = generator.permutation(np.arange(0, len(pairs), size))
        return [order[start : start + size] for start in starts]

    def padded(
        self, pairs: Integers, rows: int, widths: Integers | None = None
    ) -> tuple[Integers, ...]:
        """Sources, targets and links of `pairs`, filled up to `rows` with rows that add no loss."""
        shape = self.lengths[pairs].max(0) if widths is None else widths

        def gather(values: Integers, side: int, filler: int) -> Integers:
            matrix = np.full((rows, shape[side]), filler, np.int64)
            if len(values):
                columns = np.arange(shape[side])
                real = columns < self.lengths[pairs, side, None]
                matrix[: len(pairs)][real] = values[
                    (self._starts[pairs, side, None] + columns)[real]
                ]
            return matrix

        source = gather(self._source, 0, PAD)
        source[len(pairs) :, 0] = EOS  # an encoder needs one word
        return source, gather(self._target, 1, PAD), gather(self._linked, 1, UNLINKED)

    def target_words(self, pairs: Integers) -> Integers:
        return np.unique(self.padded(pairs, len(pairs))[1])

    def summary(self) -> dict[str, Any]:
        """Each bucket's size, and the share of its tokens that is padding."""
        shapes, bucket, sizes = np.unique(
            self.widths[:, 0] << 32 | self.widths[:, 1], return_inverse=True, return_counts=True
        )
        real, cells = (np.bincount(bucket, w.sum(1)) for w in (self.lengths, self.widths))
        return {
            "pairs": len(self),
            "padding": 1 - real.sum() / cells.sum(),
            "buckets": [
                {
                    "source_length": shape >> 32,
                    "target_length": shape & 0xFFFFFFFF,
                    "pairs": size,
                    "padding": padding,
                }
                for shape, size, padding in zip(
                    shapes.tolist(), sizes.tolist(), (1 - real / cells).tolist(), strict=True
                )
            ],
        }
