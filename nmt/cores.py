"""How much work can be done side by side."""

import os


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def usable_threads() -> int:
    """OMP_NUM_THREADS limits us as it does torch."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(limit), usable_cores()) or 1 if limit.isdecimal() else usable_cores()
