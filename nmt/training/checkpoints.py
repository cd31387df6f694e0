"""Training state on disk, from which an interrupted or extended training carries on."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import torch

from nmt.settings.base import Section

logger = logging.getLogger(__name__)
# Changing these leaves the updates made so far valid, or else shows in another way.
_RESUMABLE = {
    *("epochs", "max_steps", "patience", "checkpoint_minutes", "capture"),
    *("init_from", "batch_size", "accumulate", "pass_tokens"),
}
# Part of format 1, and never to change: the settings that a name holds even at their defaults.
_ALWAYS_NAMED = {
    *("preset", "embedding_size", "hidden_size", "layers", "cell", "encoder", "halve_directions"),
    *("reverse_source", "repeat_source", "summary", "start", "feed_summary", "attention", "window"),
    *("window_radius", "input_feeding", "max_positions", "output", "tie_embeddings", "dropout"),
    *("softmax_partition", "init_range", "optimizer", "learning_rate", "schedule", "warmup_steps"),
    *("decay_after", "halve_every", "clip_norm", "label_smoothing", "normalize_by", "select_by"),
    *("alignment_weight", "validate_every", "average", "precision"),
}


def training_name(digests: Sequence[str], model: Section, train: Section, rest: list[int]) -> str:
    """A name for all that decides the updates, so that other trainings' checkpoints stay apart.

    A setting that is left out is read as its default, so adding one renames no training.
    """

    def named(section: Section) -> dict[str, Any]:
        keys = _ALWAYS_NAMED | section.model_dump(exclude_defaults=True).keys()
        return section.model_dump(include=keys - _RESUMABLE)

    facts = json.dumps([digests, named(model), named(train), rest], sort_keys=True)
    return hashlib.sha256(facts.encode()).hexdigest()[:12]


class Checkpoints:
    """`FOLDER/TOTAL/STEP.pt`: the two latest states of each training of TOTAL updates.

    Trainings in one folder differ only in length. A longer one starts from a shorter one's
    state, and none overwrites another's.
    """

    def __init__(self, folder: Path, total_steps: int) -> None:
        self._all, self._own, self._total = folder, folder / str(total_steps), total_steps

    def latest(self) -> dict[str, Any] | None:
        reachable = [path for total, path in self._stored("*") if total <= self._total]
        reachable.sort(key=lambda path: (path.parent == self._own, int(path.stem)), reverse=True)
        for path in reachable:
            if state := _verified(path):
                return state
            logger.warning("%s is damaged; going back to the state before it.", path)
        return None

    def _stored(self, total: str) -> Iterator[tuple[int, Path]]:
        """Files of other names are the user's."""
        for path in self._all.glob(f"{total}/*.pt"):
            if path.parent.name.isdecimal() and path.stem.isdecimal():
                yield int(path.parent.name), path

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
        own = (path for _, path in self._stored(self._own.name) if int(path.stem) < step)
        for path in sorted(own, key=lambda path: int(path.stem))[:-1]:
            path.unlink()


def _verified(path: Path) -> dict[str, Any] | None:
    """A checkpoint is a zip file, whose checksums torch writes but never reads."""
    try:
        with ZipFile(path) as archive:
            # Torch reads nothing for an entry whose attributes have come to say it is a folder.
            if archive.testzip() or any(entry.external_attr for entry in archive.infolist()):
                return None
        return torch.load(path, "cpu", weights_only=True)
    except MemoryError:
        raise
    except Exception:  # a damaged header can raise almost anything
        return None
