"""Commands that bucket text and train models."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nmt.errors import UserError
from pipeline.cli.options import (
    Assignments,
    CorpusEncoding,
    Encoding,
    Langs,
    ModelFolder,
    Out,
    RecipeFile,
    file_option,
    with_settings,
)

app = typer.Typer()


def _folder_option(description: str) -> Any:
    return typer.Option(help=description, metavar="DIR", exists=True, file_okay=False)


def _dev_option(description: str) -> Any:
    return typer.Option(help=description, metavar="SOURCE TARGET", exists=True, dir_okay=False)


@app.command(cls=with_settings("tokenize"))
def bucket(
    source: Annotated[Path, file_option("Annotated source text.")],
    target: Annotated[Path, file_option("Annotated target text.")],
    out: Out,
    source_vocab: Annotated[Path | None, file_option("By default, every word of the text.")] = None,
    target_vocab: Annotated[Path | None, file_option("By default, every word of the text.")] = None,
    links: Annotated[Path | None, file_option("From `nmt annotate`, to guide attention.")] = None,
    dev: Annotated[tuple[Path, Path] | None, _dev_option("Tokenized text to validate on.")] = None,
    langs: Langs = None,
    scheme: Annotated[
        str | None, typer.Option(help="The scheme that annotated the text.", metavar="NAME")
    ] = None,
    tokenizers: Annotated[
        Path | None, _folder_option("A model or tokenize folder whose tokenizers made the text.")
    ] = None,
    assignments: Assignments = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Store annotated text as memory-mapped ids, by length bucket.

    Say how the text was tokenized with --langs and --set, or --tokenizers: the model will
    tokenize its input the same way.
    """
    from pipeline import api

    api.bucket(
        source,
        target,
        out=out,
        tokenizers=tokenizers,
        langs=langs,
        vocabularies=(source_vocab, target_vocab),
        links=links,
        dev=dev,
        scheme=scheme,
        settings=assignments,
        encoding=encoding,
    )


@app.command(cls=with_settings("seed", "device", "model", "train"))
def train(
    recipe: RecipeFile = None,
    data: Annotated[Path | None, _folder_option("A folder that `nmt bucket` wrote.")] = None,
    source: Annotated[Path | None, file_option("Raw source text, in place of --data.")] = None,
    target: Annotated[Path | None, file_option("Raw target text.")] = None,
    dev: Annotated[tuple[Path, Path] | None, _dev_option("Raw text to validate on.")] = None,
    langs: Langs = None,
    model: ModelFolder = Path("model"),
    dictionary: Annotated[Path | None, file_option("A dictionary to keep with the model.")] = None,
    assignments: Assignments = None,
    encoding: CorpusEncoding = None,
) -> None:
    """Train a model, from a bucket folder or from raw text.

    Checkpoints and prepared text go to MODEL.work, and the same command carries on from them.
    From raw text and without RECIPE.toml, sizes and epochs are chosen as in `nmt run`.
    """
    if data and not (source or target or dev):
        from pipeline import api

        api.train(
            data,
            out=model,
            dictionary=dictionary,
            recipe=recipe,
            settings=assignments,
            encoding=encoding or "utf-8",
        )
    elif source and target and not (data or dictionary):
        from pipeline.recipe import load_recipe
        from pipeline.runs.chain import train_from_text
        from pipeline.workspace.outputs import work_folder

        files = {"data.train": (source, target), "data.dev": dev}
        flags = {**files, "langs": langs, "data.encoding": encoding}
        train_from_text(load_recipe(assignments, flags, recipe), work_folder(model), model)
    else:
        raise UserError(
            "Give either --data, with --dictionary if you have one, "
            "or --source and --target, with --dev if you have one."
        )
