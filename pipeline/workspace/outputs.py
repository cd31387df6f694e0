"""Output folders that appear whole, and never replace a file that we did not write."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Annotated, Any, BinaryIO, NamedTuple

from filelock import FileLock, Timeout
from pydantic import BaseModel, BeforeValidator

from nmt.errors import UserError
from pipeline.workspace.guard import identities, refuse_overwriting

logger = logging.getLogger(__name__)
MANIFEST = ".manifest.json"
_ASIDE = ".building"


class Fingerprint(NamedTuple):
    size: int
    stamp: int | str  # differs after any write; if it does, only the digest can tell
    digest: str


def fingerprint(path: Path, known: Iterable[Fingerprint] = ()) -> Fingerprint:
    """Hash a file, unless it is untouched since one of `known` was taken."""
    size, stamp = _status(path)
    for each in known:
        if (each.size, each.stamp) == (size, stamp):
            return each
    with path.open("rb") as file:
        return Fingerprint(size, stamp, hashlib.file_digest(file, "sha256").hexdigest())


def _status(path: Path) -> tuple[int, str]:
    """Programs can set a file's time of modification back, but not its time of change."""
    status = path.stat()
    return status.st_size, f"{status.st_ino}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class Origin(BaseModel):
    """What a stage was built from."""

    version: int
    settings: dict[str, Any]
    inputs: list[tuple[str, int, int | str, str]]  # a name, and its fingerprint


class Manifest(BaseModel):
    """The files that we wrote in a folder and, once a stage is complete, what from."""

    files: dict[str, Fingerprint] = {}
    origin: Annotated[Origin | None, BeforeValidator(lambda saved: saved or None)] = None

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """A manifest that is missing or damaged vouches for nothing."""
        try:
            saved = cls.model_validate(json.loads((folder / MANIFEST).read_bytes()))
        except (FileNotFoundError, ValueError):
            return cls()
        outside = (name for name in saved.files if Path(name).anchor or ".." in Path(name).parts)
        return cls() if any(outside) else saved

    def write(self, folder: Path) -> None:
        aside = folder / f"{MANIFEST}.new"
        aside.write_text(json.dumps(self.model_dump(), indent=1), encoding="utf-8")
        aside.replace(folder / MANIFEST)

    def intact(self, folder: Path) -> dict[str, Fingerprint]:
        """Those of the files that are there as we wrote them."""
        there = {name: known for name, known in self.files.items() if (folder / name).is_file()}
        now = {name: fingerprint(folder / name, [known]) for name, known in there.items()}
        return {name: found for name, found in now.items() if found.digest == there[name].digest}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create the folder, and keep other processes from working in it."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise UserError(
            f"Another nmt command is working in {folder}. Wait for it, or choose another folder."
        ) from None
    with lock:
        yield


def is_locked(folder: Path) -> bool:
    try:
        with locked(folder):
            return False
    except UserError:
        return True


@contextmanager
def output_folder(
    out: Path, inputs: Sequence[Path | None] = (), origin: Origin | None = None, clear: bool = False
) -> Iterator[Path]:
    """Yield an empty folder whose files, if the block succeeds, replace our earlier ones in `out`.

    Other files in `out` stay. If one of them, or one of `inputs`, has the name of a new file,
    nothing is changed. A file of ours that was edited is renamed, not replaced. With `clear`,
    earlier files of ours go even if nothing replaces them.
    """
    with locked(out):
        aside = out / _ASIDE
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir()
        try:
            yield aside
            _publish(aside, out, inputs, origin, clear)
        finally:
            shutil.rmtree(aside, ignore_errors=True)


@contextmanager
def output_file(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that, if the block succeeds, takes the place of `path`."""
    if path.exists() and not path.is_file():  # a pipe or a device, which cannot be replaced
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}.{os.getpid()}{_ASIDE}")
    try:
        with aside.open("wb") as file:
            if path.exists():
                shutil.copymode(path, aside)
            yield file
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def work_folder(model: Path) -> Path:
    """Beside a model folder, which stays small enough to hand on."""
    named = model if model.name not in ("", "..") else model.resolve()
    return named.with_name(f"{named.name}.work")


def unused_name(path: Path, label: str) -> Path:
    names = (path.with_name(f"{path.name}.{label}-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def _publish(
    aside: Path, out: Path, inputs: Sequence[Path | None], origin: Origin | None, clear: bool
) -> None:
    before, read = Manifest.read(out), identities(inputs)
    written = sorted(filter(Path.is_file, aside.rglob("*")))
    files = {path.relative_to(aside).as_posix(): fingerprint(path) for path in written}
    is_input = {name for name in before.files | files if identities([out / name]) & read}
    ours = {name: found for name, found in before.intact(out).items() if name not in is_input}
    taken = {name: found for name, found in files.items() if (out / name).exists()}
    others = {name: found for name, found in taken.items() if name not in ours}
    in_the_way = sorted(others.keys() - Manifest(files=others).intact(out).keys())
    refuse_overwriting(inputs, (out / name for name in in_the_way))
    damaged = origin and (out / MANIFEST).exists() and not before.files  # any file may be ours
    if not damaged and (foreign := [name for name in in_the_way if name not in before.files]):
        raise UserError(
            f"{out / foreign[0]} is not a file that nmt wrote, and would be overwritten. "
            "Move it, or choose another --out."
        )
    for name in in_the_way:
        kept_as = (out / name).rename(unused_name(out / name, "edited"))
        logger.warning(f"{out / name} had been altered, and is kept as {kept_as.name}")
    for name in taken.keys() - before.files.keys():
        # The user's file already has this very content. Claimed, it could later be replaced.
        if not origin or name in is_input:
            del files[name]
    kept = {} if clear else {name: found for name, found in ours.items() if name not in files}
    for name in ours.keys() - kept.keys():
        (out / name).unlink()
    # Claim the names first: killed half-way, the folder is unfinished but still ours.
    Manifest(files=kept | files).write(out)
    for name, found in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (aside / name).replace(out / name)
        kept[name] = Fingerprint(*_status(out / name), found.digest)
    Manifest(files=kept, origin=origin).write(out)
