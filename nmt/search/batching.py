"""Run a batched function over items of any number and length, and keep their order."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_FEWEST = 2  # in a batch that is cut for the sake of threads
_USUAL_LONGEST = 100  # a batch of longer items gets fewer of them, which bounds memory


def in_batches(
    function: Callable[[list[Item]], Sequence[Result]],
    items: Sequence[Item],
    length: Callable[[Item], int],
    size: int,
    threads: int = 1,
) -> list[Result]:
    """Batches hold up to `size` items of similar length, and run on as many `threads`."""
    order = sorted(range(len(items)), key=lambda i: -length(items[i]))
    size, batches, done = min(size, max(-(-len(items) // threads), _FEWEST)), [], 0
    while done < len(items):
        longest = max(length(items[order[done]]), _USUAL_LONGEST)
        batches.append(
            [items[i] for i in order[done : done + max(1, size * _USUAL_LONGEST // longest)]]
        )
        done += len(batches[-1])
    if min(threads, len(batches)) > 1:
        with ThreadPoolExecutor(threads) as pool:
            found = list(pool.map(function, batches))
    else:
        found = list(map(function, batches))
    results = dict(zip(order, chain.from_iterable(found), strict=True))
    return [results[i] for i in range(len(items))]
