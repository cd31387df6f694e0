import os
import subprocess
import sys
from itertools import count, islice

import pytest

from nmt.errors import UserError
from pipeline.workspace import parallel
from pipeline.workspace.parallel import blocks_of, map_blocks


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)


def test_results_keep_their_order_and_the_function_is_not_pickled():
    results = map_blocks(lambda block: (sum(block), os.getpid()), blocks_of(range(41), 2))
    sums, processes = zip(*results, strict=True)
    assert sums == (*range(1, 80, 4), 40)
    assert os.getpid() not in processes


def test_one_block_starts_no_process():
    assert list(map_blocks(lambda _: os.getpid(), [[1]])) == [os.getpid()]
    assert list(map_blocks(len, [])) == []


def test_input_is_read_only_a_little_ahead():
    blocks = count()
    assert list(islice(map_blocks(str, blocks), 3)) == ["0", "1", "2"]
    assert next(blocks) < 10


def test_a_workers_error_reaches_the_caller():
    def refuse(block):
        raise UserError(f"block {block}")

    with pytest.raises(UserError, match="block 0"):
        list(map_blocks(refuse, range(5)))


def test_a_dead_worker_is_reported():
    with pytest.raises(UserError, match="was killed"):
        list(map_blocks(os._exit, [1, 1, 1]))


def test_workers_die_with_their_parent():
    script = """
import time
from pipeline.workspace import parallel
parallel.usable_cores = lambda: 2
for _ in parallel.map_blocks(time.sleep, [0, 60, 60]):
    print("working", flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"working\n"
        parent.kill()
        parent.communicate(timeout=30)  # returns once no worker holds the pipe open
