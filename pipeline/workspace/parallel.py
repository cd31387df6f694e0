"""Work on blocks of lines on every core, in order and in bounded memory."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from typing import Any, TypeVar

from nmt.cores import usable_cores
from nmt.errors import UserError

Block = TypeVar("Block")
Result = TypeVar("Result")
Item = TypeVar("Item")

_MAX_WORKERS = 16  # the one process that reads and writes cannot feed more
_function: Callable[[Any], Any]  # set in each worker


def blocks_of(items: Iterable[Item], size: int = 5_000) -> Iterator[list[Item]]:
    remaining = iter(items)
    while block := list(islice(remaining, size)):
        yield block


def map_blocks(function: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """Like `map`. Blocks and results are pickled; `function` is not, since workers are forked."""
    remaining = iter(blocks)
    first = list(islice(remaining, min(usable_cores(), _MAX_WORKERS)))
    workers = len(first)
    if workers <= 1:
        yield from map(function, chain(first, remaining))
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (function,))
    pending: deque[Future[Result]] = deque()
    try:
        for block in chain(first, remaining):
            pending.append(pool.submit(_work, block))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise UserError("A worker process was killed, perhaps for lack of memory.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """An orphan would wait for work forever, holding the lock on the output folder."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _work(block: Any) -> Any:
    return _function(block)
