"""Jean et al. 2015, section 3.1: train the softmax over one part of the vocabulary at a time."""

from collections.abc import Iterable, Iterator

import numpy as np

from nmt.errors import UserError
from nmt.training.buckets import Integers


def partitions(
    batch_words: Iterable[Integers], size: int, vocabulary_size: int, generator: np.random.Generator
) -> Iterator[Integers]:
    """For each batch's distinct words, the sorted partition of exactly `size` words it is in.

    Consecutive batches share a partition until one more would overflow it. Random words fill
    what room is left, which keeps the shape fixed.
    """
    present, batches = np.zeros(vocabulary_size, bool), 0

    def close() -> Iterator[Integers]:
        spare = generator.choice(np.flatnonzero(~present), size - present.sum(), replace=False)
        present[spare] = True
        yield from [np.flatnonzero(present)] * batches
        present[:] = False

    for words in batch_words:
        if len(words) > size:
            raise UserError(
                f"One batch has {len(words)} different target words, more than "
                f"model.softmax_partition={size}. Raise that, or lower train.batch_size."
            )
        if present.sum() + (~present[words]).sum() > size:
            yield from close()
            batches = 0
        present[words] = True
        batches += 1
    yield from close()
