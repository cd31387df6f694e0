"""Dev and test sets split off the training pairs."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from nmt.errors import UserError
from nmt.formats.reading import Pair

MAX_HELD_OUT = 2000
_ONE_IN = 20


def assign_splits(
    pairs: Iterable[Pair], names: Sequence[str], taken: Collection[str], seed: int
) -> dict[int, str]:
    """Choose the pairs for each of `names`, as a map from a pair's index to its split.

    Pairs whose sources are equal, case aside, stay together. Groups are taken in the order of a
    seeded hash, so only eight bytes a pair are kept. A source in `taken`, or in a pair with an
    empty side, is never chosen.
    """
    salt = f"{seed}\n"

    def key(source: str) -> int:
        digest = hashlib.blake2b((salt + source.casefold()).encode(), digest_size=8).digest()
        return int.from_bytes(digest)

    barred = set(map(key, taken))

    def each_key() -> Iterator[int]:
        for source, target in pairs:
            if not (source and target):
                barred.add(key(source))
            yield key(source)

    keys = np.fromiter(each_key(), np.uint64)
    size = min(MAX_HELD_OUT, -(-len(keys) // _ONE_IN))
    groups, counts = np.unique(keys, return_counts=True)
    usable = ~np.isin(groups, np.fromiter(barred, np.uint64))
    groups, counts = groups[usable], counts[usable]
    if len(groups) <= len(names):
        raise UserError(
            f"The corpus has {len(groups)} different source sentences with a translation: too few "
            f"to split off {' and '.join(names)}. Add pairs, or give --dev and --test."
        )
    # A sentence that is repeated thousands of times would be the whole set, so it comes last.
    order = np.argsort(np.maximum(counts, max(3, size // 100)), kind="stable")
    assigned: dict[int, str] = {}
    for later, name in zip(range(len(names), 0, -1), names, strict=True):
        enough = int(np.searchsorted(counts[order[:size]].cumsum(), size)) + 1
        chosen, order = np.split(order, [min(enough, len(order) - later)])
        assigned |= dict.fromkeys(np.flatnonzero(np.isin(keys, groups[chosen])).tolist(), name)
    return assigned
