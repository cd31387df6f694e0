"""Tokenize every split of a corpus, and save the tokenizers that a model will need.

L'eau, "c'est" la vie.   >   L'￭ eau ￭, "￭ c'￭ est ￭" la vie ￭.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from tqdm import tqdm

from nmt.settings.text import TokenizeSettings, VocabSettings
from nmt.text.languages import language_code
from nmt.text.lines import (
    MAX_LINE_LENGTH,
    normalize,
    read_blocks,
    read_lines,
    refuse_long_lines,
    unequal_lengths,
)
from nmt.text.pieces import learn_pieces
from nmt.text.tokenizers import Tokenizer, make_tokenizer, save_tokenizer
from pipeline.workspace.parallel import map_blocks

SIDES = ("source", "target")


def choose_tokenizers(
    train: tuple[Path, Path],
    langs: tuple[str, str],
    settings: TokenizeSettings,
    vocab: VocabSettings,
    encoding: str = "utf-8",
) -> list[Tokenizer]:
    """The source's and the target's. Only SentencePiece reads `train` and `vocab`."""
    sizes = vocab.size, vocab.target_size or vocab.size
    return [
        _learn(text, size, language, settings.lowercase, encoding)
        if kind == "sentencepiece"
        else make_tokenizer(kind, language, settings.lowercase)
        for kind, size, language, text in zip(settings.kinds, sizes, langs, train, strict=True)
    ]


def tokenize_corpus(
    splits: Mapping[str, tuple[Path, Path]],
    tokenizers: Sequence[Tokenizer],
    out: Path,
    encoding: str = "utf-8",
) -> None:
    """Write `SPLIT.source` and `SPLIT.target` for each split, line for line, and the tokenizers."""
    for side, tokenizer in zip(SIDES, tokenizers, strict=True):
        save_tokenizer(tokenizer, out, side)
    for split, paths in splits.items():
        counts = [
            _tokenize_file(tokenizer, path, out / f"{split}.{side}", split == "train", encoding)
            for side, tokenizer, path in zip(SIDES, tokenizers, paths, strict=True)
        ]
        if counts[0] != counts[1]:
            raise unequal_lengths(zip(map(str, paths), counts, strict=True))


def _learn(train: Path, size: int, language: str, lowercase: bool, encoding: str) -> Tokenizer:
    lines = (normalize(line.lower() if lowercase else line) for line in read_lines(train, encoding))
    pieces = learn_pieces(lines, size, str(train))
    return Tokenizer("sentencepiece", language_code(language), lowercase, pieces)


def _tokenize_file(
    tokenizer: Tokenizer, path: Path, out: Path, training: bool, encoding: str
) -> int:
    """Return the number of lines."""
    blocks = read_blocks(path, encoding)
    if not training:  # held-out text is never cleaned, so nothing later would drop such a line
        blocks = refuse_long_lines(blocks, path)
    tokenizer.tokenize(".")  # load its rules once, not in each worker
    count = 0
    progress = tqdm(desc=f"Tokenizing {out.name}", unit=" lines", disable=None, leave=False)
    with out.open("wb") as file, progress:
        for text in map_blocks(partial(_tokenize_block, tokenizer), blocks):
            file.write(text)
            lines = text.count(b"\n")
            count += lines
            progress.update(lines)
    return count


def _tokenize_block(tokenizer: Tokenizer, lines: list[str]) -> bytes:
    """A line over the limit is left as it is, for `clean` to drop and count."""
    tokenized = (
        line if len(line) > MAX_LINE_LENGTH else tokenizer.tokenize_to_line(line) for line in lines
    )
    return "".join(f"{line}\n" for line in tokenized).encode()
