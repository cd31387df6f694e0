"""Commands that tokenize, clean and count text."""

import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nmt.errors import UserError
from pipeline.cli.options import (
    STDIN,
    Assignments,
    Command,
    Encoding,
    InputFile,
    Out,
    file_option,
    print_lines,
    with_settings,
)

if TYPE_CHECKING:
    from nmt.text.tokenizers import Tokenizer

app = typer.Typer()


class Side(StrEnum):
    source = "source"
    target = "target"


Lang = Annotated[str | None, typer.Option(help="Language of the text.", metavar="CODE")]
Moses = Annotated[
    bool, typer.Option("--moses", help="Plain Moses rules: no join marks, and not reversible.")
]
Kind = Annotated[
    str | None, typer.Option("--kind", help="moses (the default), char or none.", metavar="KIND")
]
Model = Annotated[
    Path | None,
    typer.Option(help="Use this model's tokenizer.", metavar="DIR", exists=True, file_okay=False),
]
ModelSide = Annotated[Side, typer.Option(help="Which of the model's two tokenizers.")]
HeldOut = Annotated[
    tuple[Path, Path] | None,
    typer.Option(
        help="Tokenized held-out text that the result must not overlap.",
        metavar="SOURCE TARGET",
        exists=True,
        dir_okay=False,
    ),
]


@app.command(cls=Command)
def tokenize(
    file: InputFile = STDIN,
    lang: Lang = None,
    moses: Moses = False,
    kind: Kind = None,
    lowercase: Annotated[bool, typer.Option("--lowercase", help="Lower-case the tokens.")] = False,
    model: Model = None,
    side: ModelSide = Side.source,
    encoding: Encoding = "utf-8",
) -> None:
    """Split lines into tokens, reversibly."""
    from nmt.text.moses import plain_words

    tokenizer = _choose_tokenizer(lang, moses, kind, lowercase, model, side)

    def plain(line: str) -> str:
        tokens = plain_words(line, tokenizer.language)
        return tokens.lower() if lowercase else tokens

    _convert(file, encoding, plain if moses else tokenizer.tokenize_to_line)


@app.command(cls=Command)
def detokenize(
    file: InputFile = STDIN,
    lang: Lang = None,
    moses: Moses = False,
    kind: Kind = None,
    model: Model = None,
    side: ModelSide = Side.target,
    encoding: Encoding = "utf-8",
) -> None:
    """Join tokens into ordinary text."""
    from functools import partial

    from nmt.text.lines import normalize
    from nmt.text.moses import moses_detokenize

    tokenizer = _choose_tokenizer(lang, moses, kind, False, model, side)
    join = partial(moses_detokenize, language=tokenizer.language) if moses else tokenizer.detokenize
    _convert(file, encoding, lambda line: join(normalize(line).split()))


@app.command(cls=with_settings("clean"))
def clean(
    source: Annotated[Path, file_option("Tokenized source text.")],
    target: Annotated[Path, file_option("Tokenized target text.")],
    out: Out,
    dev: HeldOut = None,
    test: HeldOut = None,
    assignments: Assignments = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Drop empty, over-long, lopsided and repeated pairs."""
    from pipeline import api

    api.clean(source, target, out=out, dev=dev, test=test, settings=assignments, encoding=encoding)


@app.command(cls=Command)
def vocab(
    file: InputFile = STDIN,
    size: Annotated[
        int | None, typer.Option(help="Most words; all if left out.", metavar="N", min=1)
    ] = None,
    min_count: Annotated[int, typer.Option(help="Leave out rarer words.", metavar="N", min=1)] = 1,
    encoding: Encoding = "utf-8",
) -> None:
    """List the commonest tokens, with their counts."""
    from nmt.text.vocabulary import most_frequent
    from pipeline.stages.vocab import count_file, format_entries

    counts = count_file(file, encoding)
    print_lines(format_entries(most_frequent(counts, size or len(counts), min_count)))


def _choose_tokenizer(
    lang: str | None, moses: bool, kind: str | None, lowercase: bool, model: Path | None, side: Side
) -> "Tokenizer":
    from nmt.text.tokenizers import load_tokenizer, make_tokenizer

    if model:
        if lang or moses or kind or lowercase:
            raise UserError(
                "A model brings its own tokenizer. "
                "Leave out --lang, --moses, --kind and --lowercase."
            )
        return load_tokenizer(model, side)
    if not lang:
        raise UserError("Name the language, as in --lang en, or a trained model with --model.")
    if moses and kind not in (None, "moses"):
        raise UserError(f"Choose one of --moses and --kind {kind}.")
    return make_tokenizer(kind or "moses", lang, lowercase)


def _convert(file: Path, encoding: str, convert: Callable[[str], str]) -> None:
    """Print one line for each line: from a file on every core, from a pipe as they arrive."""
    from nmt.text.lines import read_blocks, refuse_long_lines
    from pipeline.workspace.parallel import map_blocks

    def convert_block(lines: list[str]) -> str:
        return "\n".join(map(convert, lines))

    blocks = refuse_long_lines(read_blocks(file, encoding), file)
    piped = file == STDIN and not sys.stdin.seekable()
    for text in map(convert_block, blocks) if piped else map_blocks(convert_block, blocks):
        print_lines([text])
