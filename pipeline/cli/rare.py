"""Commands that align, annotate and restore."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import (
    Assignments,
    Command,
    Encoding,
    Out,
    Trace,
    file_option,
    print_lines,
    with_settings,
)

app = typer.Typer()

Source = Annotated[Path, file_option("Tokenized source text, not annotated.")]
Target = Annotated[Path, file_option("Tokenized target text, not annotated.")]
SchemeFlag = Annotated[
    str | None,
    typer.Option(help="posunk (the default), posall, copyable, noalign or none.", metavar="NAME"),
]


@app.command(cls=with_settings("align", "dictionary"))
def align(
    source: Source,
    target: Target,
    out: Out,
    priors: Annotated[Path | None, file_option("priors.txt of an earlier alignment.")] = None,
    assignments: Assignments = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Link source and target words, and make a dictionary."""
    from pipeline import api

    api.align(source, target, out=out, priors=priors, settings=assignments, encoding=encoding)


@app.command(cls=Command)
def aer(
    links: Annotated[Path, file_option("Links counted from 0, or attention weights.")],
    gold: Annotated[Path, file_option("Gold links: sure i-j, possible ipj.")],
    gold_base: Annotated[
        int | None, typer.Option(help="The gold links' first position.", metavar="N", min=0, max=1)
    ] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Measure alignment error rate against gold links."""
    from nmt.rare.alignment_error import score_alignment

    score = score_alignment(links, gold, gold_base, encoding)
    rates = {"AER": score.error_rate, "precision": score.precision, "recall": score.recall}
    print_lines(f"{name}\t{rate:.2f}" for name, rate in rates.items())


@app.command(cls=Command)
def annotate(
    source: Source,
    target: Target,
    source_vocab: Annotated[Path, file_option("The source words that the model will know.")],
    target_vocab: Annotated[Path, file_option("The target words that the model will know.")],
    out: Out,
    links: Annotated[Path | None, file_option("Links i-j from any aligner.")] = None,
    scheme: SchemeFlag = None,
    assignments: Assignments = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Replace unknown words by markers that point to their source."""
    from pipeline import api

    api.annotate(
        source,
        target,
        vocabularies=(source_vocab, target_vocab),
        out=out,
        links=links,
        scheme=scheme,
        settings=assignments,
        encoding=encoding,
    )


@app.command(cls=with_settings("restore"))
def postprocess(
    source: Source,
    hypothesis: Annotated[
        Path,
        typer.Option(
            help="Tokenized output with markers, or - for standard input.",
            metavar="FILE",
            exists=True,
            dir_okay=False,
            allow_dash=True,
        ),
    ],
    dictionary: Annotated[Path | None, file_option("Word translations.")] = None,
    attention: Annotated[Path | None, file_option("Attention weights, or links i-j.")] = None,
    source_vocab: Annotated[Path | None, file_option("The source words the model knows.")] = None,
    scheme: SchemeFlag = None,
    trace: Trace = None,
    assignments: Assignments = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Replace markers by translated or copied source words."""
    from pipeline.recipe import load_recipe
    from pipeline.stages import postprocess as stage

    recipe = load_recipe(assignments, {"rare.scheme": scheme})
    aids = dictionary, attention, source_vocab
    results = stage.postprocess(
        source, hypothesis, recipe.rare.scheme, recipe.restore, *aids, encoding
    )
    if trace:
        results = stage.traced(results, trace)
    for result in results:
        print_lines([" ".join(result.tokens)])
