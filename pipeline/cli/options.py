"""Options and helpers that several commands share."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from nmt.errors import UserError
from pipeline.workspace.guard import refuse_overwriting

STDIN = Path("-")
_INPUTS = ("FILE", "SPEC", "SOURCE TARGET")  # what help shows for an option that names input


def file_option(description: str, *names: str) -> Any:
    return typer.Option(*names, help=description, metavar="FILE", exists=True, dir_okay=False)


def output_option(description: str) -> Any:
    return typer.Option(help=description, metavar="OUTFILE", dir_okay=False)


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
Trace = Annotated[Path | None, output_option("Write what became of each marker.")]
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


class Command(TyperCommand):
    """A command that drops no input in silence, and writes over none."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            if option.metavar in _INPUTS and given.count(option) > 1 and not option.multiple:
                raise UserError(f"{option.opts[0]} is given more than once. Give only one.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        def paths(*metavars: str) -> list[Path]:
            named = (p.name for p in self.params if p.metavar in metavars and p.name != "out")
            values = filter(None, (ctx.params[name] for name in named))
            return [Path(p) for v in values for p in (v if isinstance(v, list | tuple) else [v])]

        refuse_overwriting(paths(*_INPUTS, "DIR"), [STDIN, *paths("OUTFILE")])
        return super().invoke(ctx)


def with_settings(*sections: str) -> type[TyperCommand]:
    """A command class whose help ends with these sections' settings, loaded only when shown."""

    class WithSettings(Command):
        def format_epilog(self, ctx: Any, formatter: Any) -> None:
            from pipeline.recipe.reference import describe_settings

            with formatter.section("Settings for --set"):
                formatter.write_dl(
                    [(f"{s.key}={s.default}", s.description) for s in describe_settings(sections)]
                )

    return WithSettings


def print_lines(lines: Iterable[str]) -> None:
    """Write to standard output as UTF-8, whatever the locale, and flush."""
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    sys.stdout.buffer.flush()
