from threading import Event

import pytest

from pipeline.server.worker import Busy, Worker


@pytest.fixture
def held():
    """A worker that is busy until it is released, and the batches that it has been given."""
    started, released, batches = Event(), Event(), []

    def decode(lines, n_best):
        started.set()
        assert released.wait(30)
        batches.append(lines)
        if "bad" in lines:
            raise ValueError
        return [[line.upper()] * n_best for line in lines]

    worker = Worker(decode, together=12, waiting=30)
    worker.submit(["first"])
    assert started.wait(30)
    yield worker, released.set, batches
    released.set()


def test_requests_that_wait_together_are_one_batch(held):
    worker, release, batches = held
    orders = (["a", "b"], 1), (["c"], 2), (["much too long"], 1), (["d"], 1)
    waiting = [worker.submit(*order) for order in orders]
    release()
    found = [each.result(30) for each in waiting]
    assert found == [[["A"], ["B"]], [["C", "C"]], [["MUCH TOO LONG"]], [["D"]]]
    assert batches[1:] == [["a", "b", "d"], ["c"], ["much too long"]]


def test_one_requests_failure_or_departure_spares_the_others(held):
    worker, release, batches = held
    bad, gone, good = (worker.submit([line]) for line in ("bad", "gone", "ok"))
    gone.cancel()
    release()
    assert good.result(30) == [["OK"]]
    assert isinstance(bad.exception(30), ValueError)
    assert not any("gone" in batch for batch in batches)


def test_a_full_queue_refuses_until_it_has_room(held):
    worker, release, _ = held
    long = worker.submit(["x" * 40])
    with pytest.raises(Busy):
        worker.submit(["y"])
    release()
    long.result(30)
    assert worker.submit(["y"]).result(30) == [["Y"]]
