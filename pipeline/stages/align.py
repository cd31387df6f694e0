"""Link the words of each sentence pair, and count the links into a dictionary.

the blue house / la maison bleue   >   0-0 1-2 2-1
"""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nmt.errors import UserError
from nmt.rare.aligner import MAX_TOKENS, Priors, WordPairs, align_both_ways
from nmt.rare.dictionary import Dictionary
from nmt.rare.links import format_links, parse_links
from nmt.rare.symmetrize import symmetrize
from nmt.settings.rare import AlignSettings, DictionarySettings, Symmetrization
from nmt.text.lines import display_name, read_parallel
from nmt.text.vocabulary import count_words
from pipeline.parallel import blocks_of, map_blocks

LINKS, PRIORS, DICTIONARY = "links.txt", "priors.txt", "dictionary.tsv"
_BLOCK_PAIRS = 10_000

log = logging.getLogger(__name__)


class _Combined(NamedTuple):
    links: list[str]
    word_pairs: WordPairs
    counts: Counter[str]


def align(
    source: Path,
    target: Path,
    settings: AlignSettings,
    out: Path,
    priors: Path | None = None,
    encoding: str = "utf-8",
) -> None:
    """Write `forward.txt`, `reverse.txt`, `links.txt`, `priors.txt` and `counts.json`.

    `priors` is an earlier run's `priors.txt`, with which even one new pair aligns well.
    """
    given = Priors.read(priors).format() if priors else ""
    learned = Priors()
    counts = Counter(pairs=0, skipped_empty=0, skipped_too_long=0)
    shards = blocks_of(read_parallel(source, target, encoding=encoding), settings.shard_size)
    for shard in shards:
        first = counts["pairs"]
        log.info(f"Aligning pairs {first + 1:,} to {first + len(shard):,}")
        if first and not given:
            given = learned.format()  # of the first shard only, so that their size is bounded
        sources, targets = zip(*shard, strict=True)
        forward, reverse = align_both_ways(sources, targets, settings, given)
        if not first:
            learned.learn_jumps(sources, targets, forward, reverse)
        _append(out / "forward.txt", forward)
        _append(out / "reverse.txt", reverse)
        rows = blocks_of(zip(sources, targets, forward, reverse, strict=True), _BLOCK_PAIRS)
        for block in map_blocks(partial(_combine, settings.symmetrize), rows):
            _append(out / LINKS, block.links)
            learned.pairs.update(block.word_pairs)
            counts.update(block.counts)
    if not counts["pairs"]:
        raise UserError(f"{display_name(source)} has no sentences to align.")
    (out / PRIORS).write_text(learned.format(), encoding="utf-8", newline="\n")
    (out / "counts.json").write_text(json.dumps(counts, indent=2) + "\n", encoding="utf-8")
    if counts["skipped_empty"] or counts["skipped_too_long"]:
        log.warning(
            f"Skipped pairs get no links: {counts['skipped_empty']:,} with an empty side, "
            f"{counts['skipped_too_long']:,} with over {MAX_TOKENS:,} tokens."
        )


def _append(path: Path, lines: Iterable[str]) -> None:
    with path.open("a", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def _combine(method: Symmetrization, rows: Sequence[tuple[str, str, str, str]]) -> _Combined:
    """Symmetrize a block, and count the word pairs on which both directions agree."""
    block = _Combined([], Counter(), Counter(pairs=len(rows)))
    for source_line, target_line, forward_line, reverse_line in rows:
        source, target = source_line.split(), target_line.split()
        if not (source and target):
            block.counts["skipped_empty"] += 1
        elif max(len(source), len(target)) > MAX_TOKENS:
            block.counts["skipped_too_long"] += 1
        forward, reverse = set(parse_links(forward_line)), set(parse_links(reverse_line))
        block.links.append(format_links(symmetrize(forward, reverse, method)))
        block.word_pairs.update([(source[i], target[j]) for i, j in forward & reverse])
    return block


def build_dictionary(
    source: Path,
    target: Path,
    links_folder: Path,
    settings: DictionarySettings,
    out: Path,
    encoding: str = "utf-8",
) -> None:
    """Write `dictionary.tsv`, from what `align` made of the same text in `links_folder`."""
    source_counts: Counter[str] = Counter()
    target_counts: Counter[str] = Counter()
    pairs = 0
    blocks = blocks_of(read_parallel(source, target, encoding=encoding), _BLOCK_PAIRS)
    for size, sources, targets in map_blocks(_count_words, blocks):
        pairs += size
        source_counts.update(sources)
        target_counts.update(targets)
    links = Priors.read(links_folder / PRIORS).pairs
    dictionary = Dictionary.from_counts(links, source_counts, target_counts, pairs, settings)
    dictionary.write(out / DICTIONARY)
    log.info(f"The dictionary translates {len(dictionary):,} of {len(source_counts):,} words.")


def _count_words(pairs: Sequence[tuple[str, ...]]) -> tuple[int, Counter[str], Counter[str]]:
    sources, targets = zip(*pairs, strict=True)
    return len(pairs), count_words(sources), count_words(targets)
