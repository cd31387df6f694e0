"""Options and helpers that several commands share."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

STDIN = Path("-")


def file_option(description: str, *names: str) -> Any:
    return typer.Option(*names, help=description, metavar="FILE", exists=True, dir_okay=False)


InputFile = Annotated[
    Path,
    typer.Argument(
        help="Text to read; standard input if left out.",
        metavar="FILE",
        exists=True,
        dir_okay=False,
        allow_dash=True,
        show_default=False,
    ),
]
RecipeFile = Annotated[
    Path | None,
    typer.Argument(
        help="Settings, which flags override.", metavar="RECIPE.toml", exists=True, dir_okay=False
    ),
]
Out = Annotated[Path, typer.Option(help="Folder to write.", metavar="DIR", file_okay=False)]
ModelFolder = Annotated[Path, typer.Option(help="Model folder.", metavar="DIR", file_okay=False)]
Corpus = Annotated[
    str | None, typer.Option(help="A corpus, as `nmt download` takes it.", metavar="SPEC")
]
CorpusEncoding = Annotated[
    str | None,
    typer.Option(help="Encoding of files that have no byte-order mark.", metavar="NAME"),
]
Langs = Annotated[
    tuple[str, str] | None, typer.Option(help="Source and target language.", metavar="SRC TGT")
]
Encoding = Annotated[
    str, typer.Option(help="Encoding of files that have no byte-order mark.", metavar="NAME")
]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", help="Change a setting.", metavar="KEY=VALUE")
]


def with_settings(*sections: str) -> type[TyperCommand]:
    """A command class whose help ends with these sections' settings, loaded only when shown."""

    class Command(TyperCommand):
        def format_epilog(self, ctx: Any, formatter: Any) -> None:
            from pipeline.reference import describe_settings

            with formatter.section("Settings for --set"):
                formatter.write_dl(
                    [(f"{s.key}={s.default}", s.description) for s in describe_settings(sections)]
                )

    return Command


def print_lines(lines: Iterable[str]) -> None:
    """Write to standard output as UTF-8, whatever the locale, and flush."""
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    sys.stdout.buffer.flush()
