"""Commands that use a trained model."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nmt.errors import UserError
from pipeline.cli.options import (
    STDIN,
    Assignments,
    Encoding,
    InputFile,
    Trace,
    file_option,
    output_option,
    print_lines,
    with_settings,
)

if TYPE_CHECKING:
    from nmt.translator import Translator

app = typer.Typer()


def _count_option(description: str) -> Any:
    return typer.Option(help=description, metavar="N", show_default=False)


Models = Annotated[
    list[Path],
    typer.Option(
        default_factory=lambda: [Path("model")],
        help="Model folder; repeat for an ensemble.  [default: model]",
        metavar="DIR",
        show_default=False,
    ),
]
BatchSize = Annotated[int | None, _count_option("Sentences at a time (search.batch_size).")]
Attention = Annotated[Path | None, output_option("Write attention weights, a JSON line each.")]
Links = Annotated[Path | None, output_option("Write each token's most attended word, as i-j.")]


@app.command(cls=with_settings("device", "search", "restore"))
def translate(
    model: Models,
    file: InputFile = STDIN,
    beam: Annotated[int | None, _count_option("Beam width (search.beam).")] = None,
    batch_size: BatchSize = None,
    n_best: Annotated[
        int | None, _count_option("Print N translations a line, Moses style.")
    ] = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="Quicker, and a little less exact (search.fast).")
    ] = False,
    glossary: Annotated[Path | None, file_option("Terms and their required translations.")] = None,
    keep: Annotated[
        list[str] | None, typer.Option(help="Leave matches untranslated.", metavar="REGEX")
    ] = None,
    keep_markers: Annotated[
        bool, typer.Option("--keep-markers", help="Print unrestored tokens, for postprocess.")
    ] = False,
    attention: Attention = None,
    links: Links = None,
    trace: Trace = None,
    assignments: Assignments = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Translate raw text, one line for each line."""
    from nmt.rare.glossary import Glossary
    from pipeline.translating import Extras, translate_file

    if keep_markers and (glossary or keep or trace):
        raise UserError(
            "--keep-markers restores nothing, so it takes no --glossary, --keep or --trace."
        )
    flags = {"beam": beam, "batch_size": batch_size, "n_best": n_best, "fast": fast or None}
    translator = _load(model, assignments, flags)
    terms = Glossary(keep=keep) if keep else None
    if glossary:
        terms = Glossary.read(glossary, keep or (), encoding, translator.frontend.langs)
    listed = n_best is not None or translator.settings.n_best > 1
    with Extras.opened(translator, attention, links, trace) as extras:
        for lines in translate_file(
            translator, file, extras, terms, listed, keep_markers, encoding
        ):
            print_lines(lines)


@app.command(cls=with_settings("device"))
def score(
    source: Annotated[Path, file_option("Raw source text.")],
    target: Annotated[Path, file_option("Its translations.")],
    model: Models,
    batch_size: BatchSize = None,
    per_token: Annotated[
        bool, typer.Option("--per-token", help="Add columns of the tokens and their scores.")
    ] = False,
    tokenized: Annotated[
        bool, typer.Option("--tokenized", help="The text is tokenized; keep its positions.")
    ] = False,
    attention: Attention = None,
    links: Links = None,
    link_input: Annotated[
        bool,
        typer.Option("--link-input", help="Credit a step's attention to the word it reads."),
    ] = False,
    assignments: Assignments = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Print each pair's log-probability, tokens and perplexity."""
    from pipeline.translating import Extras, format_scores, score_files

    translator = _load(model, assignments, {"batch_size": batch_size})
    with Extras.opened(translator, attention, links, None) as extras:
        scores = score_files(translator, source, target, tokenized, encoding)
        for lines in format_scores(scores, extras, per_token, link_input):
            print_lines(lines)


@app.command(cls=with_settings("device"))
def rescore(
    source: Annotated[Path, file_option("Raw source text.")],
    n_best: Annotated[Path, file_option("Another system's n-best list, in Moses' format.")],
    model: Models,
    weight: Annotated[
        float, typer.Option(help="The model's share of the new score.", min=0, max=1)
    ] = 0.5,
    best: Annotated[bool, typer.Option("--best", help="Print only each line's best text.")] = False,
    batch_size: BatchSize = None,
    assignments: Assignments = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Rank another system's n-best list again, with a model."""
    from pipeline.translating import rescore_file

    translator = _load(model, assignments, {"batch_size": batch_size})
    for entries in rescore_file(translator, source, n_best, weight, encoding):
        print_lines([entries[0].text if entries else ""] if best else map(str, entries))


@contextmanager
def _kept_for_good() -> Iterator[None]:
    """Hide what is made here from the garbage collector, now and at exit.

    Going through torch's objects again and again took a third of a one-line job.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@_kept_for_good()
def _load(
    folders: list[Path], assignments: list[str] | None, search: dict[str, Any]
) -> "Translator":
    from nmt.model.config import ModelConfig
    from pipeline.recipe import load_recipe

    recipe = load_recipe(assignments, {f"search.{key}": value for key, value in search.items()})
    for folder in folders:
        ModelConfig.read(folder)  # a wrong path is reported before torch's slow import

    from nmt.translator import Translator

    return Translator.load(folders, recipe.device, recipe.restore, **recipe.search.model_dump())
