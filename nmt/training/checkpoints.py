"""Training state on disk, from which an interrupted or extended training carries on."""

import logging
import os
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

logger = logging.getLogger(__name__)


class Checkpoints:
    """`FOLDER/TOTAL/STEP.pt`: the two latest states of each training of TOTAL updates.

    Trainings in one folder differ only in length. A longer one starts from a shorter one's
    state, and none overwrites another's.
    """

    def __init__(self, folder: Path, total_steps: int) -> None:
        self._all, self._own, self._total = folder, folder / str(total_steps), total_steps

    def latest(self) -> dict[str, Any] | None:
        reachable = [p for p in self._all.glob("*/*.pt") if int(p.parent.name) <= self._total]
        reachable.sort(key=lambda path: (path.parent == self._own, int(path.stem)), reverse=True)
        for path in reachable:
            try:
                return torch.load(path, "cpu", weights_only=True)
            except (RuntimeError, EOFError, OSError, UnpicklingError):
                logger.warning("%s is damaged; going back to the state before it.", path)
        return None

    def save(self, step: int, state: dict[str, Any]) -> None:
        self._own.mkdir(parents=True, exist_ok=True)
        aside = self._own / "unfinished"
        try:
            with aside.open("wb") as file:
                torch.save(state, file)
                file.flush()
                os.fsync(file.fileno())
            aside.replace(self._own / f"{step}.pt")
        except RuntimeError as error:  # torch wraps a failed write, such as on a full disk
            raise error.__context__ if isinstance(error.__context__, OSError) else error from None
        finally:
            aside.unlink(missing_ok=True)
        earlier = sorted((int(p.stem), p) for p in self._own.glob("*.pt") if int(p.stem) < step)
        for _, path in earlier[:-1]:
            path.unlink()
