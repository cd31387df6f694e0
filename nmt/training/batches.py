"""The batch of each update, which follows from the seed and the update's number alone."""

from collections.abc import Iterator
from itertools import count, islice, repeat

import numpy as np
import torch
from torch import Tensor

from nmt.model.config import ModelConfig
from nmt.speed.hardware import is_gpu
from nmt.training.buckets import BucketedCorpus, Integers
from nmt.training.mixture import Mixture
from nmt.training.objective import Batch
from nmt.training.partitions import partitions
from nmt.training.shapes import choose_shapes, fitting_shape

MAX_GRAPHS = 32  # with one micro-batch in each; a graph's size grows with their number
_MIN_GRAPHS = 4


class Batches:
    def __init__(
        self,
        corpus: BucketedCorpus,
        config: ModelConfig,
        device: torch.device,
        seed: int,
        size: int,
        micro_batches: int,
    ) -> None:
        """Each holds `micro_batches` of `size` pairs."""
        self._corpus, self._config, self._device, self._seed = corpus, config, device, seed
        self.pairs, self._micro_batches = size * micro_batches, micro_batches
        self.in_epoch, self.shapes = self._in_epoch(corpus.mixture), None
        if is_gpu(device):
            widths = [corpus.widths[pairs].max(0) for pairs in self._plan(0)]
            if corpus.mixture:  # whose first epoch may lack the longest pairs
                widths.append(corpus.widths.max(0))
            self.shapes = choose_shapes(widths, max(MAX_GRAPHS // micro_batches, _MIN_GRAPHS))

    def starting_at(self, step: int, total_steps: int) -> Iterator[Batch]:
        if not (mixture := self._corpus.mixture):
            yield from self._stream(step, None)
            return
        ending = total_steps - mixture.ending_steps(total_steps, self.pairs)
        yield from islice(self._stream(step, mixture), max(ending - step, 0))
        yield from self._stream(max(step - ending, 0), mixture.first)

    def _in_epoch(self, mixture: Mixture | None) -> int:
        return -(-(sum(mixture.sizes) if mixture else len(self._corpus)) // self.pairs)

    def _stream(self, step: int, mixture: Mixture | None) -> Iterator[Batch]:
        first_epoch, done = divmod(step, self._in_epoch(mixture))
        for epoch in count(first_epoch):
            plan = self._plan(epoch, mixture)
            with_words = zip(plan, self._partitions(plan, epoch), strict=False)
            yield from (self._batch(*each) for each in islice(with_words, done, None))
            done = 0

    def largest(self) -> Batch:
        """The first batch, padded to the widest shape."""
        plan = self._plan(0)
        return self._batch(plan[0], next(self._partitions(plan, 0)), self._corpus.widths.max(0))

    def _plan(self, epoch: int, mixture: Mixture | None = None) -> list[Integers]:
        tight, mixture = not is_gpu(self._device), mixture or self._corpus.mixture
        return self._corpus.batches(self.pairs, self._seed, epoch, tight=tight, mixture=mixture)

    def _batch(self, pairs: Integers, words: Integers, widths: Integers | None = None) -> Batch:
        rows = len(pairs) + -len(pairs) % self._micro_batches
        if self.shapes is not None:
            needed = self._corpus.widths[pairs].max(0) if widths is None else widths
            rows, widths = self.pairs, fitting_shape(self.shapes, needed)
        parts = map(torch.from_numpy, (*self._corpus.padded(pairs, rows, widths), words))
        # A copy from pinned memory lets the host run ahead of the GPU.
        return Batch(*(map(Tensor.pin_memory, parts) if self._device.type == "cuda" else parts))

    def _partitions(self, plan: list[Integers], epoch: int) -> Iterator[Integers]:
        size, words = self._config.settings.softmax_partition, self._config.target_words
        if size is None or size >= words:
            return repeat(np.empty(0, np.int64))
        generator = np.random.default_rng([self._seed, epoch])
        return partitions(map(self._corpus.target_words, plan), size, words, generator)
