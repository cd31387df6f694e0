"""Commands that score translations and draw the report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from nmt.errors import UserError
from pipeline.cli.options import (
    Assignments,
    Command,
    Corpus,
    CorpusEncoding,
    Encoding,
    Langs,
    ModelFolder,
    Out,
    file_option,
    print_lines,
    with_settings,
)

app = typer.Typer()


@app.command(cls=with_settings("evaluate", "report"))
def evaluate(
    source: Annotated[Path, file_option("The text that was translated.")],
    reference: Annotated[list[Path], file_option("A correct translation. Repeat for several.")],
    hypothesis: Annotated[
        list[str], typer.Option(help="A system's output. Repeat for several.", metavar="NAME=FILE")
    ],
    out: Out,
    langs: Langs = None,
    train_source: Annotated[
        Path | None, file_option("Raw training text, for the frequencies of source words.")
    ] = None,
    train_target: Annotated[
        Path | None, file_option("Raw training text, for the frequencies of target words.")
    ] = None,
    source_vocab: Annotated[
        Path | None, file_option("The source words that the systems know.")
    ] = None,
    markers: Annotated[
        bool, typer.Option("--markers", help="Count each <unk> or unk1 as one wrong token.")
    ] = False,
    assignments: Assignments = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Score any systems' output, and show where each one fails."""
    from pipeline import api

    api.evaluate(
        source,
        *reference,
        hypotheses=_named_files(hypothesis),
        out=out,
        langs=langs,
        train_source=train_source,
        train_target=train_target,
        source_vocab=source_vocab,
        markers=markers,
        settings=assignments,
        encoding=encoding,
    )
    _show(out)


@app.command(cls=with_settings("report"))
def inspect(
    source: Annotated[Path, file_option("Raw sentences, for heat maps and coverage.")],
    out: Out,
    model: ModelFolder = Path("model"),
    phrases: Annotated[
        Path | None, file_option("Phrases whose sentence vectors to plot, one a line.")
    ] = None,
    assignments: Assignments = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Draw a model's attention, vectors and training curves."""
    from nmt.text.lines import read_lines
    from pipeline.recipe import load_recipe
    from pipeline.report.saved import report_folder
    from pipeline.stages.inspect import inspect_model
    from pipeline.stages.report import report

    texts = list(read_lines(phrases, encoding)) if phrases else None
    recipe = load_recipe(assignments, flags={"report.phrases": texts})
    with report_folder(out, [source, phrases]) as folder:
        inspect_model(model, source, recipe.report.phrases, folder, recipe.device, encoding)
        report([folder], recipe.report, folder)
    _show(out)


@app.command(cls=with_settings("report"))
def plot(
    folders: Annotated[
        list[Path],
        typer.Argument(
            help="Run or evaluation folders.", metavar="DIR...", exists=True, file_okay=False
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(help="Folder to write, if not in place.", metavar="DIR", file_okay=False),
    ] = None,
    summary: Annotated[
        bool, typer.Option("--summary", help="Keep the main numbers only, and none of the text.")
    ] = False,
    assignments: Assignments = None,
) -> None:
    """Redraw a report from saved numbers, or overlay several."""
    from pipeline import api

    _show(api.report(*folders, out=out, summary=summary, settings=assignments))


def _toml_argument(description: str, name: str) -> Any:
    return typer.Argument(help=description, metavar=name, exists=True, dir_okay=False)


@app.command(cls=Command, epilog="`nmt settings` lists every setting.")
def compare(
    recipe: Annotated[Path, _toml_argument("The settings that all share.", "RECIPE.toml")],
    variants: Annotated[Path, _toml_argument("Each system's own settings.", "VARIANTS.toml")],
    out: Out,
    langs: Langs = None,
    corpus: Corpus = None,
    assignments: Assignments = None,
    encoding: CorpusEncoding = None,
) -> None:
    """Train variants of a recipe, and compare them in one report.

    \b
    VARIANTS.toml has a table for each system:
      [small]
      model.hidden_size = 128
      [small-greedy]
      extends = "small"
      search.beam = 1
    """
    from pipeline.recipe import load_recipe
    from pipeline.runs.variants import read_variants

    flags = {"langs": langs, "data.corpus": corpus, "data.encoding": encoding}
    shared = load_recipe(assignments, flags, recipe)
    systems = read_variants(
        variants, lambda own: load_recipe(assignments, {**flags, **own}, recipe)
    )

    from pipeline.runs.compare import compare  # after the checks, since it imports torch

    compare(shared, systems, out)
    _show(out / "report")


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


def _show(out: Path) -> None:
    from pipeline.report.saved import PAGE
    from pipeline.stages.report import summary_table

    print_lines(summary_table(out))
    typer.echo(f"Report: {out / PAGE}", err=True)
