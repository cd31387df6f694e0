"""Run a batched function over items of any number and length, and keep their order."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_USUAL_LONGEST = 100  # a batch of longer items gets fewer of them, which bounds memory


def in_batches(
    function: Callable[[list[Item]], Sequence[Result]],
    items: Sequence[Item],
    length: Callable[[Item], int],
    size: int,
) -> list[Result]:
    """Batches hold up to `size` items of similar length."""
    order = sorted(range(len(items)), key=lambda i: -length(items[i]))
    results: dict[int, Result] = {}
    while (done := len(results)) < len(items):
        longest = max(length(items[order[done]]), _USUAL_LONGEST)
        batch = order[done : done + max(1, size * _USUAL_LONGEST // longest)]
        results.update(zip(batch, function([items[i] for i in batch]), strict=True))
    return [results[i] for i in range(len(items))]
