"""Run a command, and measure its time and peak memory."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from threading import Event
from typing import NamedTuple

import torch

from nmt.model.devices import find_device

GPU = find_device().type == "cuda"
NOWHERE = Path(os.devnull)
_SAMPLING_SECONDS = 0.1


class Run(NamedTuple):
    seconds: float
    megabytes: float
    device_megabytes: float
    log: str


class Figure(NamedTuple):
    """A number, and the run whose memory is shown beside it."""

    value: float
    run: Run


def run(
    *command: object,
    stdin: Path = NOWHERE,
    stdout: Path | None = NOWHERE,
    environment: Mapping[str, str] = os.environ,
) -> Run:
    """The log is standard error, and without `stdout` the output too."""
    words, ended, idle = list(map(str, command)), Event(), _device_megabytes()
    with (
        stdin.open("rb") as given,
        (stdout or NOWHERE).open("wb") as written,
        ThreadPoolExecutor() as pool,
    ):
        started = time.monotonic()
        output, errors = (written, PIPE) if stdout else (PIPE, STDOUT)
        process = Popen(words, stdin=given, stdout=output, stderr=errors, env=environment)
        memory = pool.submit(_peak, lambda: _megabytes(Path(f"/proc/{process.pid}")), ended)
        device_memory = pool.submit(_peak, lambda: _device_megabytes() - idle, ended)
        try:
            log = b"".join(filter(None, process.communicate())).decode()
            seconds = time.monotonic() - started
        finally:
            ended.set()
            process.kill()  # if a time limit cut the wait short
    if process.returncode:
        sys.exit(f"{log}\nThis command failed: {shlex.join(words)}")
    return Run(seconds, memory.result(), device_memory.result(), log)


def script(name: str) -> Path:
    """A command that pip installed beside this Python."""
    return Path(sys.executable).with_name(name)


def nmt(*arguments: object, settings: Mapping[str, object] = {}, stdout: Path = NOWHERE) -> Run:
    assignments = (f"--set={key}={value}" for key, value in settings.items())
    return run(script("nmt"), *arguments, *assignments, stdout=stdout)


def seconds(finished: Run) -> Figure:
    return Figure(finished.seconds, finished)


def median_seconds(command: Callable[[], Run]) -> Figure:
    return sorted(seconds(command()) for _ in range(3))[1]


def lines_a_second(lines: int, finished: Run, one_line: Figure) -> Figure:
    """Throughput without start-up, which is the same command's time for one line."""
    return Figure((lines - 1) / (finished.seconds - one_line.value), finished)


def _peak(read: Callable[[], float], ended: Event) -> float:
    peak = 0.0
    while not ended.wait(_SAMPLING_SECONDS):
        with suppress(OSError, IndexError):  # a process may end while it is being read
            peak = max(peak, read())
    return peak


def _megabytes(process: Path) -> float:
    """A lone process's own peak, or a family's present total with shared pages counted once."""
    family = _family(process)
    if family == [process]:  # reading a total walks the page tables, and would slow it
        return _field(process / "status", "VmHWM:")
    return sum(_field(member / "smaps_rollup", "Pss:") for member in family)


def _family(process: Path) -> list[Path]:
    children = " ".join(path.read_text() for path in process.glob("task/*/children")).split()
    return [process, *(each for child in children for each in _family(process.with_name(child)))]


def _field(path: Path, name: str) -> float:
    return int(path.read_text().split(name)[1].split()[0]) / 1024


def _device_megabytes() -> float:
    """What every process together holds on the GPU."""
    free, total = torch.cuda.mem_get_info() if GPU else (0, 0)
    return (total - free) / 2**20
