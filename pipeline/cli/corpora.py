"""Commands that fetch and read corpora."""

from typing import Annotated

import typer

from nmt.errors import UserError
from pipeline.cli.options import Assignments, Encoding, Langs, Out, with_settings

app = typer.Typer()


@app.command(cls=with_settings("data"))
def download(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="The corpus to read.")],
    langs: Langs,
    out: Out,
    encoding: Encoding = "utf-8",
    assignments: Assignments = None,
) -> None:
    """Fetch or convert a corpus into plain files, DIR/SPLIT.LANG.

    \b
    SPEC is one of:
      multi30k, europarl, iwslt, opus-100, wmt14, or demo (synthetic English-French)
      hf:ID[:CONFIG]   a data set on the Hugging Face Hub
      sacrebleu:SET    one of sacreBLEU's test sets
      a file or URL    TSV, CSV, JSON Lines, Parquet, TMX, XLIFF, PO, or a zip or tar archive
      a folder         with files named like train.en and train.fr, or train.tsv
    """
    from nmt.text.languages import language_code
    from pipeline.outputs import output_folder
    from pipeline.recipe import load_recipe
    from pipeline.stages import download as stage

    assert langs  # Typer requires it
    codes = language_code(langs[0]), language_code(langs[1])
    if codes[0] == codes[1]:
        raise UserError(f"--langs {' '.join(langs)}: name two different languages.")
    flags = {"data.corpus": spec, "data.encoding": None if encoding == "utf-8" else encoding}
    recipe = load_recipe(assignments, flags)
    with output_folder(out, stage.local_inputs(recipe.data, codes)) as folder:
        stage.download(recipe.data, codes, recipe.seed, folder)
