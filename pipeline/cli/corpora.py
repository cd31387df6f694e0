"""Commands that fetch and read corpora."""

from typing import Annotated

import typer

from pipeline.cli.options import Assignments, CorpusEncoding, Langs, Out, with_settings

app = typer.Typer()


@app.command(cls=with_settings("data"))
def download(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="The corpus to read.")],
    langs: Langs,
    out: Out,
    encoding: CorpusEncoding = None,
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
    from pipeline import api

    assert langs  # Typer requires it
    api.download(spec, langs=langs, out=out, settings=assignments, encoding=encoding)
