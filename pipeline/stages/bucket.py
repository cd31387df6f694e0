"""Turn annotated text into memory-mapped ids, in a folder that holds all that training needs."""

import json
import logging
import math
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from nmt.align.links import parse_links_within, source_positions
from nmt.errors import UserError
from nmt.frontend import MAX_TOKENS, Frontend
from nmt.model.config import BUCKETS_FILE
from nmt.rare.files import at_line, split_tokens
from nmt.settings.rare import SchemeName
from nmt.text.lines import read_parallel, write_lines
from nmt.text.tokenizers import tokenizer_files
from nmt.text.vocabulary import BOS, EOS, UNK, UNKNOWN, Vocabulary, is_reserved, most_frequent
from nmt.training.buckets import UNLINKED, BucketedCorpus, Pairs, write_pairs
from pipeline.corpora.counts import read_corpora
from pipeline.corpora.mixing import mixture_of
from pipeline.recipe import Recipe
from pipeline.stages.stage import SIDES, Pair, Run, stage
from pipeline.stages.tokenize import choose_tokenizers
from pipeline.stages.vocab import count_file
from pipeline.workspace.parallel import blocks_of, map_blocks

logger = logging.getLogger(__name__)
DEV_FILES = ("dev.source", "dev.target")


def _reads(run: Run) -> list[object]:
    saved = [tokenizer_files(run["tokenizers"], side) for side in SIDES]
    several = run["counts"] if len(read_corpora(run["counts"])) > 1 else None
    return [
        run["text"],
        run["vocabularies"],
        run["dev"],
        saved,
        run["links"],
        run["pieces"],
        several,
    ]


@stage(settings=["rare.scheme", "mix"], outputs={"data": "."}, reads=_reads)
def build(
    recipe: Recipe,
    text: Pair,
    vocabularies: Sequence[Path | None],
    pieces: Path | None,
    dev: Pair | None,
    tokenizers: Path | None,
    links: Path | None,
    counts: Path | None,
    scheme: SchemeName,
    encoding: str,
    out: Path,
) -> None:
    """Write the ids, `buckets.json`, and copies of the tokenizers, vocabularies and dev set.

    A missing vocabulary is every word of that side. `links` count over the annotated target.
    `dev` is tokenized but not annotated.
    """
    words = [
        Vocabulary.read(given, encoding=encoding).words if given else _all_words(path, encoding)
        for path, given in zip(text, vocabularies, strict=True)
    ]
    frontend = Frontend.assemble(scheme, list(choose_tokenizers(recipe, tokenizers)), words, pieces)
    frontend.save(out)
    if mixture := mixture_of(counts, recipe.mix):
        mixture.write(out)
    rows = read_parallel(*filter(None, (*text, links)), encoding=encoding)
    encode = partial(_encode, frontend, links, mixture.pairs[0] if mixture else math.inf)
    write_pairs(out, map_blocks(encode, blocks_of(enumerate(rows, 1))))
    if not (corpus := BucketedCorpus(out)):
        raise UserError(f"{text[0]} and {text[1]} are empty.")
    if dev:
        pairs = list(read_parallel(*dev, encoding=encoding))
        for side, name in enumerate(DEV_FILES):
            write_lines(out / name, (" ".join(split_tokens(pair[side])) for pair in pairs))
    summary = corpus.summary()
    (out / BUCKETS_FILE).write_text(json.dumps(summary, indent=1), encoding="utf-8")
    logger.info(
        f"{len(corpus):,} pairs in {len(summary['buckets'])} length buckets, "
        f"with {summary['padding']:.1%} padding."
    )


def _all_words(text: Path, encoding: str) -> list[str]:
    counts = count_file(text, encoding)
    return [word for word, _ in most_frequent(counts, len(counts), 1)]


def _encode(
    frontend: Frontend, links: Path | None, first: float, rows: list[tuple[int, tuple[str, ...]]]
) -> Pairs:
    """Sources after the `first` corpus end in a mark of another domain.

    Text to translate has none, and so is translated in the manner of the first. The mark is the
    start symbol, which no text gives, and at the end it moves no link.
    """
    lengths, sources, targets, linked = [], [], [], []
    for number, lines in rows:
        tokens = split_tokens(lines[0]), split_tokens(lines[1])
        source, target = map(partial(_ids, number), tokens, frontend.tables)
        source += [BOS] * (number > first)
        lengths.append((len(source) or 1, len(target) + 1))
        sources += source or [EOS]
        targets += [*target, EOS]
        if links:
            with at_line(links, number):
                found = parse_links_within(lines[2], len(tokens[0]) or 1, len(tokens[1]))
            positions = source_positions(found, len(tokens[1]))
            if frontend.spelling:
                sizes = (
                    table.sizes(side) for table, side in zip(frontend.tables, tokens, strict=True)
                )
                positions = _onto_pieces(positions, *sizes)
            linked += [*positions, UNLINKED]
    return Pairs(*(np.array(values, np.int32) for values in (lengths, sources, targets, linked)))


def _onto_pieces(positions: list[int], source_sizes: list[int], sizes: list[int]) -> list[int]:
    """A word's pieces are spread in order over those of its source word."""
    firsts, source_sizes = [0, *accumulate(source_sizes)], source_sizes or [1]
    return [
        UNLINKED if i < 0 else firsts[i] + k * source_sizes[i] // size
        for i, size in zip(positions, sizes, strict=True)
        for k in range(size)
    ]


def _ids(number: int, tokens: list[str], vocabulary: Vocabulary) -> list[int]:
    if len(tokens) > 2 * MAX_TOKENS:  # PosAll doubles a target
        raise UserError(f"Line {number} has {len(tokens):,} tokens. Drop it with `nmt clean`.")
    ids = vocabulary.encode(tokens, annotated=True)
    if ids.count(UNK) > tokens.count(UNKNOWN):
        for token in filter(is_reserved, tokens):
            if token not in (UNKNOWN, *vocabulary.markers):
                raise UserError(
                    f"Line {number} holds {token}, which is no marker of this scheme. "
                    "Give the --scheme that annotated the text."
                )
    return ids
