"""Link the words of each sentence pair.

the blue house / la maison bleue   >   0-0 1-2 2-1
"""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from nmt.align.aligner import EFLOMAL_LIMIT, NumberedText, Priors, align_both_ways
from nmt.align.symmetrize import format_packed, pack, symmetrize, unpack
from nmt.errors import UserError
from nmt.settings.rare import AlignSettings
from nmt.text.lines import display_name, read_parallel
from pipeline.recipe import Recipe
from pipeline.stages.stage import Pair, stage
from pipeline.workspace.parallel import blocks_of, map_blocks

LINKS, PRIORS = "links.txt", "priors.txt"
_BLOCK_PAIRS = 5_000
# Priors make each sweep 1.6 times slower, but reach a first shard's accuracy in far fewer.
_LATER_EFFORT = 0.25

log = logging.getLogger(__name__)


@stage(
    settings=["align"],
    outputs={"links": LINKS, "alignment": "."},
    needed=lambda run: run["aligned"],
)
def build(recipe: Recipe, text: Pair, priors: Path | None, encoding: str, out: Path) -> None:
    """Write `forward.txt`, `reverse.txt`, `links.txt`, `priors.txt` and `counts.json`.

    `priors` is an earlier run's `priors.txt`, with which even one new pair aligns well.
    """
    settings, given = recipe.align, Priors.read(priors) if priors else None
    learned: Priors | None = None
    later = settings.model_copy(update={"effort": _LATER_EFFORT * settings.effort})
    counts = Counter(pairs=0, skipped_empty=0, skipped_too_long=0)
    for shard in blocks_of(read_parallel(*text, encoding=encoding), settings.shard_size):
        log.info(f"Aligning pairs {counts['pairs'] + 1:,} to {counts['pairs'] + len(shard):,}")
        source, target = map_blocks(partial(_numbered, shard), (0, 1))
        shard.clear()  # the numbers take half the memory
        found = _align_shard(source, target, later if learned else settings, given, counts, out)
        given = given or found  # the first shard's alone, so that their size is bounded
        learned = learned or Priors(Counter(), found.forward_jumps, found.reverse_jumps)
        learned.pairs.update(found.pairs)
    if not learned:
        raise UserError(f"{display_name(text[0])} has no sentences to align.")
    learned.write(out / PRIORS)
    (out / "counts.json").write_text(json.dumps(counts, indent=2) + "\n", encoding="utf-8")
    if counts["skipped_empty"] or counts["skipped_too_long"]:
        log.warning(
            f"Skipped pairs get no links: {counts['skipped_empty']:,} with an empty side, "
            f"{counts['skipped_too_long']:,} with over {EFLOMAL_LIMIT:,} tokens."
        )


def _numbered(pairs: Sequence[tuple[str, ...]], side: int) -> NumberedText:
    return NumberedText(pair[side] for pair in pairs)


def _align_shard(
    source: NumberedText,
    target: NumberedText,
    settings: AlignSettings,
    priors: Priors | None,
    counts: Counter[str],
    out: Path,
) -> Priors:
    """Add a shard to the files of links and to `counts`, and return what it taught."""
    pairs = len(source.lengths)
    empty = np.minimum(source.lengths, target.lengths) == 0
    too_long = (np.maximum(source.lengths, target.lengths) > EFLOMAL_LIMIT) & ~empty
    counts.update(pairs=pairs, skipped_empty=int(empty.sum()), skipped_too_long=int(too_long.sum()))
    forward, reverse = align_both_ways(source, target, settings, priors)
    _append(out / "forward.txt", forward)
    _append(out / "reverse.txt", reverse)

    def combine(first: int) -> tuple[list[str], np.ndarray]:
        """A block's links, and as one number each, the word pairs that both directions link."""
        block = slice(first, first + _BLOCK_PAIRS)
        directions = pack(forward[block]), pack(reverse[block])
        links = format_packed(symmetrize(*directions, settings.symmetrize), len(forward[block]))
        line, i, j = unpack(symmetrize(*directions, "intersection"))
        return links, source.at(first + line, i) * len(target.words) + target.at(first + line, j)

    agreed = []
    for links, word_pairs in map_blocks(combine, range(0, pairs, _BLOCK_PAIRS)):
        _append(out / LINKS, links)
        agreed.append(word_pairs)
    found = Priors()
    found.learn_jumps(source.lines(), target.lines(), forward, reverse)
    numbers, frequencies = np.unique(np.concatenate(agreed), return_counts=True)
    for number, frequency in zip(numbers.tolist(), frequencies.tolist(), strict=True):
        source_id, target_id = divmod(number, len(target.words))
        found.pairs[source.words[source_id], target.words[target_id]] = frequency
    return found


def _append(path: Path, lines: Iterable[str]) -> None:
    with path.open("a", encoding="utf-8", newline="\n") as file:
        file.write("\n".join(lines) + "\n")
