"""No output may be an input. Every command and function asks here before it writes."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from nmt.errors import UserError

STANDARD_STREAM = Path("-")


def refuse_overwriting(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Refuse an output that is an input or another output, by whatever name or link.

    `-` is standard input among the inputs, and standard output among the outputs. A folder among
    the inputs stands for the files of the model in it.
    """
    read, written = identities(inputs), set()
    for path in filter(None, outputs):
        identity = _identity(path, stream=1)
        if identity in read or identity in written:
            name = "The file on standard output" if path == STANDARD_STREAM else path
            fault = "is an input" if identity in read else "is named twice"
            raise UserError(f"{name} {fault}, and would be overwritten. Choose another output.")
        if identity:
            written.add(identity)


def identities(inputs: Iterable[Path | None]) -> set[object]:
    files = []
    for path in filter(None, inputs):
        if path.is_dir():
            from nmt.folder import model_files

            files += model_files(path)
        else:
            files.append(path)
    return {_identity(path, stream=0) for path in files} - {None}


def _identity(path: Path, stream: int) -> object:
    """The same for all names of a file, and None for what holds no data, such as a pipe."""
    try:
        status = os.fstat(stream) if path == STANDARD_STREAM else path.stat()
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
