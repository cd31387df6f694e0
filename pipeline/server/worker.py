"""A model's thread, which translates together whatever arrived while it was busy."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from nmt.results import Translation

Beams = list[list[Translation]]
Decode = Callable[[list[str], int], Beams]  # lines, and how many translations of each


class Busy(Exception):
    pass


class _Job(NamedTuple):
    lines: list[str]
    n_best: int
    done: Future[Beams]

    @property
    def size(self) -> int:
        return sum(map(len, self.lines)) + len(self.lines)


class Worker:
    """No request waits for company, so a lone client loses nothing."""

    def __init__(self, decode: Decode, together: int, waiting: int) -> None:
        """The limits are in characters: of requests that are joined, and of all that wait."""
        self._decode, self._together, self._room = decode, together, waiting
        self._jobs: list[_Job] = []
        self._arrival = threading.Condition()
        threading.Thread(target=self._work, daemon=True).start()

    def submit(self, lines: list[str], n_best: int = 1) -> Future[Beams]:
        job = _Job(lines, n_best, Future())
        with self._arrival:
            if self._room < 0:
                raise Busy
            self._room -= job.size
            self._jobs.append(job)
            self._arrival.notify()
        return job.done

    def _work(self) -> None:
        while True:
            if jobs := [job for job in self._take() if job.done.set_running_or_notify_cancel()]:
                self._translate(jobs)

    def _take(self) -> list[_Job]:
        """The oldest job, and the later ones of its kind that fit beside it."""
        with self._arrival:
            self._arrival.wait_for(lambda: self._jobs)
            first, *later = self._jobs
            taken, size, self._jobs = [first], first.size, []
            for job in later:
                if job.n_best == first.n_best and size + job.size <= self._together:
                    taken.append(job)
                    size += job.size
                else:
                    self._jobs.append(job)
            self._room += size
        return taken

    def _translate(self, jobs: list[_Job]) -> None:
        try:
            found = iter(self._decode([x for job in jobs for x in job.lines], jobs[0].n_best))
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].done.set_exception(error)
            else:  # one client's text must not fail another's
                for job in jobs:
                    self._translate([job])
            return
        for job in jobs:
            job.done.set_result([next(found) for _ in job.lines])
