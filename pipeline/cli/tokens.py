"""Commands that split lines into tokens, join them and count them."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from nmt.errors import UserError
from nmt.text.lines import normalize, read_blocks, refuse_long_lines
from nmt.text.moses import moses_detokenize, plain_words
from nmt.text.tokenizers import Tokenizer, load_tokenizer, make_tokenizer
from nmt.text.vocabulary import most_frequent
from pipeline.cli import options
from pipeline.workspace.parallel import map_blocks

Lang = Annotated[str | None, Option(help="Language of the text.", metavar="CODE")]
Moses = Annotated[bool, options.flag("--moses", "Plain Moses rules: no join marks, no way back.")]
Kind = Annotated[
    str | None, Option("--kind", help="moses (the default), char or none.", metavar="KIND")
]
Model = Annotated[Path | None, options.folder("Use this model's tokenizer.")]
Side = Annotated[Literal["source", "target"], Option(help="Which of the model's two tokenizers.")]


def tokenize(
    file: options.Text = options.STDIN,
    lang: Lang = None,
    moses: Moses = False,
    kind: Kind = None,
    lowercase: Annotated[bool, options.flag("--lowercase", "Lower-case the tokens.")] = False,
    model: Model = None,
    side: Side = "source",
    encoding: options.Encoding = "utf-8",
) -> None:
    tokenizer = _choose_tokenizer(lang, moses, kind, lowercase, model, side)

    def plain(line: str) -> str:
        tokens = plain_words(line, tokenizer.language)
        return tokens.lower() if lowercase else tokens

    _convert(file, encoding, plain if moses else tokenizer.tokenize_to_line)


def detokenize(
    file: options.Text = options.STDIN,
    lang: Lang = None,
    moses: Moses = False,
    kind: Kind = None,
    model: Model = None,
    side: Side = "target",
    encoding: options.Encoding = "utf-8",
) -> None:
    tokenizer = _choose_tokenizer(lang, moses, kind, False, model, side)
    join = partial(moses_detokenize, language=tokenizer.language) if moses else tokenizer.detokenize
    _convert(file, encoding, lambda line: join(normalize(line).split()))


def vocab(
    file: options.Text = options.STDIN,
    size: Annotated[int | None, options.count("Most words; all if left out.", min=1)] = None,
    min_count: Annotated[int, options.count("Leave out rarer words.", min=1)] = 1,
    encoding: options.Encoding = "utf-8",
) -> None:
    from pipeline.stages.vocab import count_file, format_entries  # which loads the settings

    counts = count_file(file, encoding)
    options.print_lines(format_entries(most_frequent(counts, size or len(counts), min_count)))


def _choose_tokenizer(
    lang: str | None, moses: bool, kind: str | None, lowercase: bool, model: Path | None, side: str
) -> Tokenizer:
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
    blocks = refuse_long_lines(read_blocks(file, encoding), file)
    apply = map if file == options.STDIN and not sys.stdin.seekable() else map_blocks
    for text in apply(lambda lines: "\n".join(map(convert, lines)), blocks):
        options.print_lines([text])
