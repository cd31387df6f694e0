"""Tokenize every split of a corpus, and save the tokenizers that a model will need.

L'eau, "c'est" la vie.   >   L'￭ eau ￭, "￭ c'￭ est ￭" la vie ￭.

Prose is read as text to translate will be: see `nmt.line`.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from nmt.frontend import Frontend
from nmt.line.reading import training_tokens, training_words
from nmt.line.typography import no_break_habits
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
from nmt.text.tokenizers import (
    PROSE_KINDS,
    Tokenizer,
    is_prose,
    load_tokenizer,
    make_tokenizer,
    save_tokenizer,
)
from pipeline.recipe import Recipe
from pipeline.stages.stage import SIDES, Pair, Run, stage
from pipeline.workspace.parallel import map_blocks
from pipeline.workspace.progress import write_blocks


def _settings(recipe: Recipe) -> dict[str, Any]:
    sizes = ["vocab.size", "vocab.target_size"] if "sentencepiece" in recipe.tokenize.kinds else []
    return recipe.select("tokenize", "langs", *sizes)


def _reads(run: Run) -> list[object]:
    base = run["base"] and Frontend.files(run["base"])
    return [run["raw_train"], run["raw_dev"], run["raw_test"], base]


@stage(
    settings=_settings,
    reads=_reads,
    outputs={
        "text": ("train.source", "train.target"),
        "dev": ("dev.source", "dev.target"),
        "test": ("test.source", "test.target"),
        "tokenizers": ".",
    },
)
def build(
    recipe: Recipe,
    raw_train: Pair,
    raw_dev: Pair | None,
    raw_test: Pair | None,
    base: Path | None,
    encoding: str,
    out: Path,
) -> None:
    """Write `SPLIT.source` and `SPLIT.target` for each split, line for line, and the tokenizers."""
    used = list(choose_tokenizers(recipe, base, raw_train, encoding))
    if is_prose(used) and not base:
        used[1] = replace(used[1], no_break=no_break_habits(read_lines(raw_train[1], encoding)))
    for i, side in enumerate(SIDES):
        save_tokenizer(used[i], out, side)
        training_tokens("A <b>", used, i)  # load its rules once, not in each worker
    for split, paths in {"train": raw_train, "dev": raw_dev, "test": raw_test}.items():
        counts = []
        for i, (side, path) in enumerate(zip(SIDES, paths or (), strict=False)):
            blocks = read_blocks(path, encoding)
            if split != "train":  # held-out text is never cleaned, so nothing later would drop it
                blocks = refuse_long_lines(blocks, path)
            texts = map_blocks(partial(_tokenize_block, used, i), blocks)
            counts.append((str(path), write_blocks([out / f"{split}.{side}"], texts)))
        if counts and counts[0][1] != counts[1][1]:
            raise unequal_lengths(counts)


def choose_tokenizers(
    recipe: Recipe, saved: Path | None, train: Pair | None = None, encoding: str = "utf-8"
) -> Iterator[Tokenizer]:
    """The source's and the target's: those `saved` in a folder, or else the recipe's."""
    lowercase, sizes = recipe.tokenize.lowercase, (recipe.vocab.size, recipe.vocab.target_size)
    for i, (kind, language) in enumerate(
        zip(recipe.tokenize.kinds, recipe.langs or SIDES, strict=True)
    ):
        if saved:
            yield load_tokenizer(saved, SIDES[i])
        elif kind == "sentencepiece" and train:
            plain, lines = (
                Tokenizer(kind, language_code(language), lowercase),
                read_lines(train[i], encoding),
            )
            if set(recipe.tokenize.kinds) <= set(PROSE_KINDS):
                lines = (training_words(line) for line in lines if len(line) <= MAX_LINE_LENGTH)
            cased = (normalize(plain.cased(line)) for line in lines)
            yield replace(plain, pieces=learn_pieces(cased, sizes[i] or sizes[0], str(train[i])))
        else:
            yield make_tokenizer(kind, language, lowercase)


def _tokenize_block(tokenizers: list[Tokenizer], side: int, lines: list[str]) -> list[bytes]:
    """A line over the limit is left as it is, for `clean` to drop and count."""
    tokenized = (
        line if len(line) > MAX_LINE_LENGTH else training_tokens(line, tokenizers, side)
        for line in lines
    )
    return ["".join(f"{line}\n" for line in tokenized).encode()]
