"""Where a model runs. A card counts only once a kernel has run on it."""

import logging
import os
import re
import subprocess
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import torch

from nmt.errors import UserError

logger = logging.getLogger(__name__)
# Torch's builds: the oldest driver for each, and its lowest and highest compute capability.
_BUILDS = {"cu130": (580, 7.5, 99.0), "cu126": (525, 5.0, 9.0)}
_CUDA = {"cu130": "13.", "cu126": "12.6"}  # the versions that do as well as each
_NO_GPU_MEMORY = re.compile("out of memory|_STATUS_ALLOC_FAILED")


def find_device(name: str = "auto") -> torch.device:
    """Resolve the `device` setting. Under torchrun, each process takes its own GPU."""
    if not (match := re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", name)):
        raise UserError(f"Setting device = {name!r}: use auto, cpu, cuda or cuda:N.")
    if name == "cpu":
        return torch.device("cpu")
    index = int(match[1] or os.environ.get("LOCAL_RANK", 0))
    if (fault := _fault(index)) is None:
        return torch.device("cuda", index)
    # Processes that train together cannot each fall back by themselves.
    if name != "auto" or ("LOCAL_RANK" in os.environ and torch.cuda.device_count()):
        raise UserError(f"{fault or 'There is no GPU.'} To do without, use --set device=cpu.")
    if fault:
        _warn_once(f"{fault} Going on with the CPU.")
    return torch.device("cpu")


@cache
def _fault(index: int) -> str | None:
    """None if the card works. Otherwise why not, which is nothing if there is no card at all."""
    if 0 < (visible := torch.cuda.device_count()) <= index:
        return f"There is no GPU {index}: torch sees {visible}."
    try:
        with warnings.catch_warnings(action="ignore"):  # torch's own account of the same fault
            _try_kernel(index)
        return None
    except Exception as error:  # torch raises several kinds, an AssertionError among them
        card, cause = _card(index), first_cause(error)
        if not (visible or card):
            return ""
        remedy = _remedy(*card) if card and not lacks_memory(error) else ""
        return f"Torch {torch.__version__} cannot use the GPU: {cause}.{remedy}"


def _try_kernel(index: int) -> None:
    ones = torch.ones(8, 8, device=torch.device("cuda", index))
    (ones @ ones).sum().item()


def _card(index: int) -> tuple[str, int, float] | None:
    """Its name, driver and compute capability, which the driver tells even if torch cannot."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    with suppress(OSError, subprocess.SubprocessError, ValueError, IndexError):
        chosen = listed[index] if "CUDA_VISIBLE_DEVICES" in os.environ else index
        query = ["--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader"]
        if chosen not in ("", "-1"):
            answer = subprocess.check_output(
                ["nvidia-smi", f"--id={chosen}", *query], stderr=subprocess.DEVNULL, timeout=10
            )
            name, driver, capability = answer.decode().rsplit(",", 2)
            return name, int(driver.partition(".")[0]), float(capability)
    return None


def _remedy(name: str, driver: int, capability: float) -> str:
    fitting = {b: oldest for b, (oldest, low, high) in _BUILDS.items() if low <= capability <= high}
    if not fitting:
        return f" No build of torch supports the {name}."
    usable = [build for build, oldest in fitting.items() if driver >= oldest]
    build = usable[0] if usable else min(fitting, key=fitting.__getitem__)
    needs = [] if usable else [f"driver {fitting[build]} or later"]
    if not (torch.version.cuda or "").startswith(_CUDA[build]):
        index = f"--index-url https://download.pytorch.org/whl/{build}"
        needs.append(f"torch's {build} build: `pip install --force-reinstall torch {index}`")
    return f" The {name}, with driver {driver}, needs {' and '.join(needs)}." if needs else ""


@cache
def _warn_once(message: str) -> None:
    logger.warning(message)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__context__


def first_cause(error: BaseException) -> str:
    """The first sentence of the error that began it: CUDA's later ones only repeat that one."""
    *_, first = _causes(error)
    return re.split(r"\n|\.(?: |$)", str(first).strip())[0]


def lacks_memory(error: BaseException) -> bool:
    """Of a GPU. Only torch's allocator has a class for it; the driver and cuBLAS have none."""
    return any(
        isinstance(cause, torch.OutOfMemoryError) or _NO_GPU_MEMORY.search(str(cause))
        for cause in _causes(error)
    )


@contextmanager
def explaining_memory(remedy: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if "can't allocate memory" in str(error):  # the CPU's allocator
            raise UserError(f"There is not enough memory. {remedy}") from None
        if lacks_memory(error):
            raise UserError(f"The GPU ran out of memory. {remedy}") from None
        raise
