"""Options and helpers that several commands share."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any, BinaryIO, TextIO

from typer import Argument, Option

STDIN = Path("-")


def file(help: str, metavar: str = "FILE", kind: Any = Option, **more: Any) -> Any:
    return kind(help=help, metavar=metavar, exists=True, dir_okay=False, **more)


def pair(help: str) -> Any:
    return file(help, "SOURCE TARGET")


def folder(help: str, exists: bool = True) -> Any:
    return Option(help=help, metavar="DIR", exists=exists, file_okay=False)


def output(help: str) -> Any:
    return Option(help=help, metavar="OUTFILE", dir_okay=False)


def flag(name: str, help: str) -> Any:
    return Option(name, help=help)


def count(help: str, **limits: Any) -> Any:
    return Option(help=help, metavar="N", **limits)


_TEXT = "Text to read; standard input if left out."
_ENCODING = Option(help="Encoding of files that have no byte-order mark.", metavar="NAME")
_CORPUS = "A corpus, as `nmt download` takes it. Repeat to add more; the first gives dev and test."
_SCHEMES = "The scheme of the markers: posunk (the default), posall, copyable, noalign or none."

Text = Annotated[Path, file(_TEXT, kind=Argument, allow_dash=True, show_default=False)]
Recipe = Annotated[Path | None, file("Settings, which flags override.", "RECIPE.toml", Argument)]
Source = Annotated[Path, file("Tokenized source text, not annotated.")]
Target = Annotated[Path, file("Tokenized target text, not annotated.")]
Trace = Annotated[Path | None, output("Write what became of each marker.")]
Out = Annotated[Path, folder("Folder to write.", exists=False)]
Model = Annotated[Path, folder("Model folder.", exists=False)]
Corpus = Annotated[list[str] | None, Option(help=_CORPUS, metavar="SPEC")]
Langs = Annotated[
    tuple[str, str] | None, Option(help="Source and target language.", metavar="SRC TGT")
]
Scheme = Annotated[str | None, Option(help=_SCHEMES, metavar="NAME")]
Set = Annotated[list[str] | None, Option("--set", help="Change a setting.", metavar="KEY=VALUE")]
Encoding = Annotated[str, _ENCODING]
CorpusEncoding = Annotated[str | None, _ENCODING]  # which overrides data.encoding


def print_lines(lines: Iterable[str], file: BinaryIO | None = None) -> None:
    """Write to standard output as UTF-8, whatever the locale, and flush."""
    file = file or sys.stdout.buffer
    file.write("".join(f"{line}\n" for line in lines).encode())
    file.flush()


def opened(path: Path | None) -> AbstractContextManager[TextIO | None]:
    """An optional output, which keeps up with standard output line by line."""
    return path.open("w", 1, "utf-8", newline="\n") if path else nullcontext()
