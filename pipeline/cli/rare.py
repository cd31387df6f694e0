"""Commands on any toolkit's tokenized output."""

from pathlib import Path
from typing import Annotated

from nmt.align.error_rate import score_alignment
from nmt.errors import UserError
from nmt.frontend import MAX_TOKENS
from nmt.rare.dictionary import Dictionary
from nmt.rare.restore import Restorer, format_trace
from nmt.text.vocabulary import Vocabulary
from pipeline.cli import options
from pipeline.cli.command import with_settings
from pipeline.cli.options import count, file, opened, print_lines
from pipeline.recipe import load_recipe
from pipeline.stages.postprocess import read_segments


@with_settings("restore", also=["rare"])
def postprocess(
    source: options.Source,
    hypothesis: Annotated[
        Path, file("Tokenized output with markers, or - for standard input.", allow_dash=True)
    ],
    dictionary: Annotated[Path | None, file("Word translations.")] = None,
    attention: Annotated[Path | None, file("Attention weights, or links i-j.")] = None,
    source_vocab: Annotated[Path | None, file("The source words the model knows.")] = None,
    scheme: options.Scheme = None,
    trace: options.Trace = None,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    recipe = load_recipe(settings, {"rare.scheme": scheme})
    if recipe.restore.locate == "attention" and attention is None:
        raise UserError("restore.locate = attention needs --attention.")
    words = Dictionary.read(dictionary, encoding) if dictionary else Dictionary()
    known = Vocabulary.read(source_vocab, encoding=encoding) if source_vocab else None
    restorer = Restorer(recipe.rare.scheme, words, known, recipe.restore)
    segments = read_segments(source, hypothesis, attention, encoding, 2 * MAX_TOKENS)
    with opened(trace) as traced:
        for number, segment in enumerate(segments, 1):
            result = restorer.restore(*segment)
            if traced:
                traced.writelines(f"{row}\n" for row in format_trace(number, result.replacements))
            print_lines([" ".join(result.tokens)])


def aer(
    links: Annotated[Path, file("Links counted from 0, or attention weights.")],
    gold: Annotated[Path, file("Gold links: sure i-j, possible ipj; or the NAACL form.")],
    gold_base: Annotated[int | None, count("The gold links' first position.", min=0, max=1)] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    score = score_alignment(links, gold, gold_base, encoding)
    rates = {"AER": score.error_rate, "precision": score.precision, "recall": score.recall}
    print_lines(f"{name}\t{rate:.2f}" for name, rate in rates.items())
