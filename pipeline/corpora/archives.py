"""Zip and tar archives, unpacked within a folder and within a size."""

import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import IO

from xopen import xopen

from nmt.errors import UserError

MAX_MEMBERS = 100_000
MAX_EXPANSION = 200  # times the archive's size; text compresses about fourfold
ALWAYS_ALLOWED_BYTES = 100_000_000
_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz|zst))?)$", re.IGNORECASE)


def is_archive(path: Path) -> bool:
    return bool(_ARCHIVE.search(path.name)) and not path.is_dir()


def unpack(archive: Path, folder: Path) -> list[Path]:
    """Write the archive's regular files under `folder`. Links and devices are left out."""
    room = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * archive.stat().st_size)
    paths: list[Path] = []
    try:
        for name, size, stream in _members(archive):
            member = PureWindowsPath(name)  # which knows both kinds of slash, and drives
            if member.anchor or ".." in member.parts:
                raise UserError(f"{archive}: its file {name!r} lies outside it. Pack it again.")
            room -= size
            if room < 0 or len(paths) == MAX_MEMBERS:
                raise UserError(
                    f"{archive} expands more than {MAX_EXPANSION}-fold, or holds over "
                    f"{MAX_MEMBERS:,} files. If you trust it, unpack it and name the folder."
                )
            paths.append(folder.joinpath(*member.parts))
            paths[-1].parent.mkdir(parents=True, exist_ok=True)
            with paths[-1].open("wb") as file:
                shutil.copyfileobj(stream, file)
    except Exception as error:  # each decompressor has an exception of its own
        if isinstance(error, UserError) or getattr(error, "errno", None):  # ours, or the disk's
            raise
        raise UserError(f"{archive} is damaged, cut short or encrypted: {error}") from None
    return list(dict.fromkeys(paths))


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Each file's name, size and content. Neither library reads past the size."""
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as content:
                        yield entry.filename, entry.file_size, content
        return
    with xopen(archive, "rb", threads=0) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        for member in tar:
            if member.isfile() and (extracted := tar.extractfile(member)):
                yield member.name, member.size, extracted
        stream.read(1 << 20)  # the compression's checksum comes after tar's last block
