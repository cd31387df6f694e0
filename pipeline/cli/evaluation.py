"""Commands that score translations and draw the report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from nmt.errors import UserError
from nmt.text.lines import read_lines
from pipeline import api
from pipeline.cli import options
from pipeline.cli.command import with_settings
from pipeline.cli.options import file, flag, folder
from pipeline.recipe import parse_assignment
from pipeline.report.saved import PAGE
from pipeline.report.score_tables import signatures, summary_table

_RUNS = Argument(help="Run or evaluation folders.", metavar="DIR...", exists=True, file_okay=False)


@with_settings("evaluate", "report.formats", "report.width", also=["langs"])
def evaluate(
    reference: Annotated[list[Path], file("A correct translation. Repeat for several.")],
    hypothesis: Annotated[
        list[str], Option(help="A system's output. Repeat for several.", metavar="NAME=FILE")
    ],
    out: options.Out,
    source: Annotated[Path | None, file("The text that was translated.")] = None,
    langs: options.Langs = None,
    train_source: Annotated[Path | None, file("Raw training text, for word frequencies.")] = None,
    train_target: Annotated[Path | None, file("The same, of target words.")] = None,
    source_vocab: Annotated[Path | None, file("The source words that the systems know.")] = None,
    markers: Annotated[bool, flag("--markers", "Count each <unk> or unk1 as wrong.")] = False,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    given: dict[str, Any] = dict(locals())
    del given["source"], given["reference"], given["hypothesis"]
    api.evaluate(source, *reference, hypotheses=_named_files(hypothesis), **given)
    show_report(out)


@with_settings("device", "report")
def inspect(
    source: Annotated[Path, file("Raw sentences. The first 50 get a heat map.")],
    out: options.Out,
    model: options.Model = Path("model"),
    phrases: Annotated[Path | None, file("Phrases whose vectors to plot, one a line.")] = None,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    given = dict(map(parse_assignment, settings or ()))
    if phrases:
        given["report.phrases"] = list(read_lines(phrases, encoding))
    api.inspect(source, model=model, out=out, settings=given, encoding=encoding)
    show_report(out)


@with_settings("report.formats", "report.width")
def plot(
    folders: Annotated[list[Path], _RUNS],
    out: Annotated[Path | None, folder("Folder to write, if not in place.", exists=False)] = None,
    summary: Annotated[bool, flag("--summary", "Keep the main numbers, and no text.")] = False,
    settings: options.Set = None,
) -> None:
    """For a run that is still going, draw its training so far."""
    show_report(api.report(*folders, out=out, summary=summary, settings=settings))


def show_scores(out: Path) -> None:
    """Standard output has the table alone, for scripts."""
    options.print_lines(summary_table(out))
    for line in signatures(out):
        echo(line, err=True)


def show_report(out: Path) -> None:
    show_scores(out)
    echo(f"Report: {out / PAGE}", err=True)


def _named_files(arguments: Sequence[str]) -> dict[str, Path]:
    """Read `NAME=FILE` arguments, as in `beam=5=out.fr`. A file alone is its own name."""
    files: dict[str, Path] = {}
    for argument in arguments:
        readings = [(argument[:i], argument[i + 1 :]) for i, c in enumerate(argument) if c == "="]
        readings.append((Path(argument).name, argument))
        name, file = next((pair for pair in readings if Path(pair[1]).exists()), readings[0])
        path = Path(file)
        if not name.strip() or not name.isprintable() or path.is_dir():
            raise UserError(f"--hypothesis {argument!r}: write it as NAME=FILE.")
        if name in files:
            raise UserError(f"Two systems are named {name}. Give each its own: NAME=FILE.")
        files[name] = path
    return files
