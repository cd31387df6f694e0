"""Zip and tar archives, unpacked within a folder and within a size."""

import logging
import re
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace
from typing import IO, Any

from nmt.errors import UserError
from nmt.text.compression import BLOCK_BYTES, DamagedError, check_expansion, decompress, read_file

MAX_MEMBERS = 100_000
_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz|zst))?)$", re.IGNORECASE)

log = logging.getLogger(__name__)


def is_archive(path: Path) -> bool:
    return bool(_ARCHIVE.search(path.name)) and not path.is_dir()


def unpack(archive: Path, folder: Path, name: str) -> list[Path]:
    """Write the archive's regular files under `folder`. Messages call it `name`.

    A file in it that is compressed once more counts with its full size.
    """
    packed, unpacked = archive.stat().st_size, 0
    paths: list[Path] = []
    try:
        for count, (member_name, size, stream) in enumerate(_members(archive), 1):
            member = PureWindowsPath(member_name)  # which knows both kinds of slash, and drives
            if member.anchor or ".." in member.parts:
                raise UserError(f"{name}: its file {member_name!r} lies outside it. Pack it again.")
            if count > MAX_MEMBERS:
                raise UserError(f"{name} holds over {MAX_MEMBERS:,} files. Unpack it first.")
            if not stream:
                log.warning("%s: passed over %s, which is a link or a device.", name, member_name)
                continue
            check_expansion(name, packed, unpacked + size)
            paths.append(path := folder.joinpath(*member.parts))
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(stream, file, BLOCK_BYTES)
            content = 0
            with suppress(DamagedError):  # which matters only if the file is used
                for block in decompress(path):
                    content += len(block)
                    check_expansion(name, packed, unpacked + content)
            unpacked += max(size, content)
    except Exception as error:  # each decompressor has an exception of its own
        if isinstance(error, UserError) or getattr(error, "errno", None):  # ours, or the disk's
            raise
        raise UserError(f"{name} is damaged, cut short or encrypted: {error}") from None
    return list(dict.fromkeys(paths))


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    """Each file's name, size and content. Neither library reads past the size."""
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    is_link = stat.S_ISLNK(entry.external_attr >> 16)
                    with zipped.open(entry) as content:
                        yield entry.filename, entry.file_size, None if is_link else content
        return
    blocks = read_file(archive)  # within the limit, which tar's own headers could otherwise pass
    stream: Any = SimpleNamespace(read=lambda size: next(blocks, b""))
    with tarfile.open(fileobj=stream, mode="r|", bufsize=BLOCK_BYTES) as tar:
        for member in tar:
            if not member.isdir():
                yield member.name, member.size, tar.extractfile(member) if member.isfile() else None
    next(blocks, None)  # the compression's checksum comes after tar's last block
