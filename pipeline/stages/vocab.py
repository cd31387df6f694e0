"""Count the words of tokenized text, and keep the commonest as `word<TAB>count` lines."""

import logging
from collections import Counter
from pathlib import Path

from nmt.errors import UserError
from nmt.text.lines import read_blocks
from nmt.text.spelling import PIECES_FILE, learn_spelling
from nmt.text.vocabulary import count_words, most_frequent, write_entries
from pipeline.recipe import Recipe
from pipeline.stages.stage import SIDES, Pair, stage
from pipeline.workspace.parallel import map_blocks

log = logging.getLogger(__name__)


@stage(
    settings=["vocab"],
    outputs={"vocabularies": ("source.vocab", "target.vocab"), "pieces": PIECES_FILE},
    needed=lambda run: not run["base"],
)
def build(recipe: Recipe, text: Pair, encoding: str, out: Path) -> None:
    settings = recipe.vocab
    sizes = settings.size, settings.target_size or settings.size
    both: Counter[str] = Counter()
    for side, path, size in zip(SIDES, text, sizes, strict=True):
        both += (counts := count_file(path, encoding))
        entries = most_frequent(counts, size, settings.min_count)
        if not entries:
            entries = most_frequent(counts, size, 1)
            if not entries:
                raise UserError(f"{path} has no words to make a vocabulary from.")
            log.warning(f"No {side} word occurs {settings.min_count} times; keeping rarer ones.")
        write_entries(out / f"{side}.vocab", format_entries(entries))
        covered = sum(count for _, count in entries) / counts.total()
        log.info(
            f"Kept {len(entries):,} of {len(counts):,} {side} words, "
            f"covering {covered:.1%} of the text."
        )
    if settings.pieces:
        pieces = learn_spelling(both, settings.pieces)
        (out / PIECES_FILE).write_bytes(pieces.model)
        log.info(f"Learned {len(pieces):,} pieces, in which both sides' words are spelled.")


def count_file(path: Path, encoding: str = "utf-8") -> Counter[str]:
    counts: Counter[str] = Counter()
    for block_counts in map_blocks(count_words, read_blocks(path, encoding)):
        counts.update(block_counts)
    return counts


def format_entries(entries: list[tuple[str, int]]) -> list[str]:
    return [f"{word}\t{count}" for word, count in entries]
