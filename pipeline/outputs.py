"""Output folders that appear whole, and never replace a file that we did not write."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from nmt.errors import UserError

logger = logging.getLogger(__name__)
MANIFEST = ".manifest.json"
_ASIDE = ".building"


class Fingerprint(NamedTuple):
    size: int
    modified: int
    digest: str


def fingerprint(path: Path, known: Fingerprint | None = None) -> Fingerprint:
    """Hash a file, unless its size and time are still those of `known`."""
    status = path.stat()
    if known and (known.size, known.modified) == (status.st_size, status.st_mtime_ns):
        return known
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Fingerprint(status.st_size, status.st_mtime_ns, digest)


class Manifest(NamedTuple):
    """The files that we wrote in a folder and, once they are complete, what from."""

    files: dict[str, Fingerprint]
    origin: Mapping[str, Any] | None = None

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        try:
            saved = json.loads((folder / MANIFEST).read_bytes())
        except (FileNotFoundError, ValueError):
            return cls({})
        files = {name: Fingerprint(*row) for name, row in saved["files"].items()}
        inside = {
            n: f for n, f in files.items() if not Path(n).anchor and ".." not in Path(n).parts
        }
        return cls(inside, saved["origin"])

    def write(self, folder: Path) -> None:
        aside = folder / f"{MANIFEST}.new"
        aside.write_text(json.dumps(self._asdict(), indent=1), encoding="utf-8")
        aside.replace(folder / MANIFEST)

    def holds(self, folder: Path, name: str) -> bool:
        """Whether the file is there as we wrote it."""
        known, path = self.files.get(name), folder / name
        return bool(known and path.is_file() and fingerprint(path, known).digest == known.digest)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create the folder, and keep other processes from working in it."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(
            f"Another nmt command is working in {folder}. Wait for it, or choose another folder."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def output_folder(
    out: Path, inputs: Iterable[Path | None] = (), origin: Mapping[str, Any] | None = None
) -> Iterator[Path]:
    """Yield an empty folder whose files, if the block succeeds, replace our earlier ones in `out`.

    Other files in `out` stay. If one of them, or one of `inputs`, has the name of a new file,
    nothing is changed. A file of ours that was edited is renamed, not replaced. With `origin`,
    the folder is a run's stage, and earlier files of ours go even if nothing replaces them.
    """
    with locked(out):
        aside = out / _ASIDE
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir()
        try:
            yield aside
            _publish(aside, out, {path.resolve() for path in inputs if path}, origin)
        finally:
            shutil.rmtree(aside, ignore_errors=True)


def files_under(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def work_folder(model: Path) -> Path:
    """Beside a model folder, which stays small enough to hand on."""
    named = model if model.name not in ("", "..") else model.resolve()
    return named.with_name(f"{named.name}.work")


def unused_name(path: Path, label: str) -> Path:
    names = (path.with_name(f"{path.name}.{label}-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def _publish(aside: Path, out: Path, inputs: set[Path], origin: Mapping[str, Any] | None) -> None:
    before = Manifest.read(out)
    ours = {n for n in before.files if before.holds(out, n) and (out / n).resolve() not in inputs}
    files = {name: fingerprint(aside / name) for name in files_under(aside)}
    in_the_way = [
        name
        for name in sorted(files.keys() - ours)
        if (out / name).exists() and not Manifest(files).holds(out, name)
    ]
    for name in in_the_way:
        if (is_input := (out / name).resolve() in inputs) or name not in before.files:
            raise UserError(
                f"{out / name} is {'an input' if is_input else 'not a file that nmt wrote'}, and "
                "would be overwritten. Move it, or choose another --out."
            )
    for name in in_the_way:
        kept_as = (out / name).rename(unused_name(out / name, "edited"))
        logger.warning(f"{out / name} had been altered, and is kept as {kept_as.name}")
    for name in files.keys() - before.files.keys():
        # The user's file already has this very content. Claimed, it could later be replaced.
        if (out / name).exists() and (not origin or (out / name).resolve() in inputs):
            del files[name]
    for name in ours & files.keys() if origin is None else ours:
        (out / name).unlink()
    # Claim the names first: killed half-way, the folder is unfinished but still ours.
    kept = {name: before.files[name] for name in ours if (out / name).exists()}
    Manifest(kept | files).write(out)
    for name in files:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (aside / name).replace(out / name)
    Manifest(kept | files, origin).write(out)
