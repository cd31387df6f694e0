"""Commands that concern a whole run."""

from typing import Annotated, Any

import typer

from pipeline.cli.options import (
    Assignments,
    Command,
    Corpus,
    CorpusEncoding,
    Langs,
    Out,
    RecipeFile,
    print_lines,
)
from pipeline.steps import STEPS, Step

app = typer.Typer()
Pair = tuple[str, str] | None


def _pair_option(purpose: str) -> Any:
    return typer.Option(help=f"Line-aligned files to {purpose}.", metavar="SOURCE TARGET")


@app.command(cls=Command, epilog="`nmt settings` lists every setting.")
def run(
    out: Out,
    recipe: RecipeFile = None,
    langs: Langs = None,
    corpus: Corpus = None,
    train: Annotated[Pair, _pair_option("train on")] = None,
    dev: Annotated[Pair, _pair_option("validate on; split off if missing")] = None,
    test: Annotated[Pair, _pair_option("report on; split off if missing")] = None,
    assignments: Assignments = None,
    until: Annotated[
        Step, typer.Option(help=f"The last stage to run: {', '.join(STEPS)}.", metavar="STAGE")
    ] = "report",
    encoding: CorpusEncoding = None,
) -> None:
    """Run every stage, skipping those that are up to date.

    Without RECIPE.toml, the tokenizers, the sizes and the length of training are chosen to suit
    the corpus and the hardware, and written to DIR/recipe/recipe.toml.
    """
    from pipeline import api
    from pipeline.stages.report import summary_table

    api.run(
        out,
        recipe=recipe,
        langs=langs,
        corpus=corpus,
        train=train,
        dev=dev,
        test=test,
        until=until,
        settings=assignments,
        encoding=encoding,
    )
    if until == "report":
        print_lines([*summary_table(out / "report"), f"Report: {out / 'report' / 'index.html'}"])


@app.command(cls=Command)
def settings() -> None:
    """List every setting, with its default and meaning."""
    from pipeline.recipe.reference import reference_page

    print_lines(reference_page())
