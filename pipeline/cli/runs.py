"""Commands that concern whole runs."""

import json
import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from nmt.text.languages import language_pair
from pipeline import api
from pipeline.cli import options
from pipeline.cli.evaluation import show_report, show_scores
from pipeline.corpora.fetch import public
from pipeline.recipe import Recipe, load_recipe
from pipeline.recipe.reference import reference_page
from pipeline.report.saved import PAGE
from pipeline.runs.variants import read_variants
from pipeline.stages import STEPS
from pipeline.stages.download import local_inputs
from pipeline.stages.memory import is_memory
from pipeline.stages.stage import SIDES

Pair = tuple[str, str] | None


def _pair(purpose: str) -> Any:
    return Option(help=f"Line-aligned files to {purpose}.", metavar="SOURCE TARGET")


def run(
    out: options.Out,
    recipe: options.Recipe = None,
    langs: options.Langs = None,
    corpus: options.Corpus = None,
    train: Annotated[Pair, _pair("train on")] = None,
    dev: Annotated[Pair, _pair("validate on; split off if missing")] = None,
    test: Annotated[Pair, _pair("report on; split off if missing")] = None,
    monolingual: Annotated[
        list[str] | None,
        Option(help="Target-language text to back-translate and train on too.", metavar="FILE"),
    ] = None,
    settings: options.Set = None,
    until: Annotated[
        str, Option(help=f"The last stage to run: {', '.join(STEPS)}.", metavar="STAGE")
    ] = "report",
    minutes: Annotated[
        float | None, Option(help="Fit the model and its training to about this long.", metavar="N")
    ] = None,
    encoding: options.CorpusEncoding = None,
) -> None:
    """Without RECIPE.toml, the tokenizers, the sizes and the length of training are chosen to suit
    the corpus and the hardware, and written to DIR/recipe/recipe.toml.

    `nmt settings` lists every setting.
    """
    used = api.run(**locals())
    if until == "report":
        show_scores(out / "report")
        options.print_lines([f"Report: {out / 'report' / PAGE}"])
        if is_memory(local_inputs(used.data, used.langs or SIDES)) and used.data.corpora:
            options.print_lines([f"With the model and the memory: {_with_memory(used, out)}"])


def _with_memory(recipe: Recipe, out: Path) -> str:
    words = ["nmt", "translate", "--model", str(out / "model")]
    for spec in reversed(recipe.data.corpora):  # the last memory wins, as the first corpus should
        words += "--memory", public(spec)
    if recipe.data.encoding != "utf-8":
        words += "--encoding", recipe.data.encoding
    if recipe.langs and recipe.langs != language_pair(recipe.langs):
        words += "--set", f"langs={json.dumps(recipe.langs)}"
    return shlex.join(words)


def compare(
    recipe: Annotated[Path, options.file("The settings that all share.", "RECIPE.toml", Argument)],
    variants: Annotated[Path, options.file("Each system's settings.", "VARIANTS.toml", Argument)],
    out: options.Out,
    langs: options.Langs = None,
    corpus: options.Corpus = None,
    settings: options.Set = None,
    encoding: options.CorpusEncoding = None,
) -> None:
    """\b
    VARIANTS.toml has a table for each system, and `nmt settings` lists every setting:
      [small]
      model.hidden_size = 128
      [small-greedy]
      extends = "small"
      search.beam = 1
    """
    flags = {"langs": langs, "data.corpus": corpus, "data.encoding": encoding}
    shared = load_recipe(settings, flags, recipe)
    systems = read_variants(variants, lambda own: load_recipe(settings, {**flags, **own}, recipe))

    from pipeline.runs.compare import compare  # after the checks, since it imports torch

    compare(shared, systems, out)
    show_report(out / "report")


def settings() -> None:
    options.print_lines(reference_page())
