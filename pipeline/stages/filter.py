"""Repair the training text, and drop the pairs that are not translations. See `nmt.filter`.

It comes before tokenizing, so that a repaired line is tokenized as it was meant, and so that line
numbers are still those of the user's files.
"""

import csv
import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np

from nmt.errors import UserError
from nmt.filter.bags import Integers
from nmt.filter.corpus import OUTLINE, judge_corpus, outline
from nmt.filter.judge import REASONS, Verdict
from nmt.filter.repair import REPAIRS, is_escaped, repair
from nmt.filter.slips import find_slips
from nmt.text.lines import MAX_LINE_LENGTH, display_name, read_lines, read_parallel
from pipeline.corpora.blocks import encoded, pair_blocks
from pipeline.corpora.counts import (
    COUNTS,
    Counts,
    describe_slips,
    parts,
    read_corpora,
    summary,
    tally,
    tally_corpora,
    write_counts,
)
from pipeline.recipe import Recipe
from pipeline.report.table import inert
from pipeline.stages.stage import SIDES, Pair, stage
from pipeline.workspace.parallel import map_blocks
from pipeline.workspace.progress import write_blocks

DROPPED = "dropped.tsv"
_QUESTIONS = {  # by the commonest reason, when most of a corpus would go
    "unrelated": "Do its two sides belong together?",
    "untranslated": "Is one file given for both sides?",
    "wrong_language": "Are its sides swapped, or in other languages?",
}

log = logging.getLogger(__name__)


@stage(
    settings=["filter.max_dropped", "langs"],
    outputs={
        "raw_train": ("source.txt", "target.txt"),
        "counts": COUNTS,
        "filtered": ((COUNTS, DROPPED),),
    },
    needed=lambda run: run["filtering"],
)
def build(
    recipe: Recipe,
    raw_train: Pair,
    raw_dev: Pair | None,
    raw_test: Pair | None,
    counts: Path | None,
    encoding: str,
    out: Path,
) -> None:
    """Write the pairs that are kept, in order, with `counts.json` and `dropped.tsv`."""
    held_out = {
        line for pair in (raw_dev, raw_test) for path in pair or () for line in read_lines(path)
    }
    # The files are read only once, since they may be pipes, and copied to where they are thinned.
    copies = [out / f"all.{side}" for side in SIDES]
    outlines, repaired = _copy_repaired(raw_train, copies, held_out, encoding)
    corpora = read_corpora(counts) or [{"name": display_name(raw_train[0]), "kept": len(outlines)}]
    numbers = np.arange(len(corpora), dtype=np.int16).repeat([each["kept"] for each in corpora])
    verdicts = judge_corpus(partial(_pairs_at, copies), outlines, numbers, recipe.langs, map_blocks)
    lines, slips = np.concatenate(list(map(_line_numbers, corpora))), list[list[Counts]]()
    for corpus, part in zip(corpora, parts(corpora), strict=True):
        if corpus.get("filtered"):  # before back-translating; it is here to be learned from
            verdicts[part] = Verdict.translation
            slips.append([])
        else:
            slips.append(_drop_slips(verdicts[part], outlines["lengths"][part].T, lines[part]))
    tallies = tally_corpora(verdicts, REASONS, corpora)
    for counted, found, corpus in zip(tallies, slips, corpora, strict=True):
        counted["slips"] = found
        if not corpus.get("filtered"):
            _tell(counted, recipe.filter.max_dropped, corpus.get("question"))
    dropped = np.isin(verdicts, list(REASONS.values()))
    with (out / DROPPED).open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file, "excel-tab", lineterminator="\n")
        for i, pair in zip(at := np.flatnonzero(dropped), _pairs_at(copies, at), strict=True):
            texts = (inert(" ".join(text.split())) for text in (*pair, corpora[numbers[i]]["name"]))
            rows.writerow([lines[i], Verdict(verdicts[i]).name, *texts])
    for side, copy in zip(SIDES, copies, strict=True):
        with copy.open("rb") as whole, (out / f"{side}.txt").open("wb") as kept:
            kept.writelines(compress(whole, (~dropped).tobytes()))
        copy.unlink()
    write_counts(out, tally(verdicts, REASONS) | {"repaired": repaired, "corpora": tallies})
    if mended := [f"{kind.replace('_', ' ')} {n:,}" for kind, n in repaired.items() if n]:
        log.info(f"Lines repaired: {', '.join(mended)}.")


def _copy_repaired(
    text: Pair, copies: Sequence[Path], held_out: Collection[str], encoding: str
) -> tuple[np.ndarray, dict[str, int]]:
    """Return each pair's outline, and the number of lines that had each repair."""
    blocks = pair_blocks(read_parallel(*text, encoding=encoding))
    if not (first := list(islice(blocks, 1))):
        raise UserError(f"{' and '.join(map(display_name, text))} are empty.")
    escaped = is_escaped(chain.from_iterable(first[0]))

    def mend(block: list[tuple[str, ...]]) -> tuple[list[bytes], np.ndarray, Counter[str]]:
        made = Counter[str]()

        def mended(line: str) -> str:
            # A line of dev or test stays as it is there, or `clean` would not see the overlap.
            if len(line) <= MAX_LINE_LENGTH and line not in held_out:
                line, kinds = repair(line, escaped)
                if kinds:
                    made.update(kinds)
            return line

        pairs = [(mended(source), mended(target)) for source, target in block]
        return encoded(pairs), outline(pairs), made

    outlines, repaired = [np.empty(0, OUTLINE)], Counter[str]()

    def texts() -> Iterator[list[bytes]]:
        for both, outlined, made in map_blocks(mend, chain(first, blocks)):
            outlines.append(outlined)
            repaired.update(made)
            yield both

    write_blocks(copies, texts())
    return np.concatenate(outlines), {kind: repaired[kind] for kind in REPAIRS}


def _pairs_at(copies: Sequence[Path], lines: Integers) -> Iterator[tuple[str, str]]:
    wanted = np.bincount(lines).astype(bool).tobytes()
    with copies[0].open("rb") as sources, copies[1].open("rb") as targets:
        for source, target in compress(zip(sources, targets, strict=True), wanted):
            yield source.decode().strip(), target.decode().strip()


def _line_numbers(corpus: Counts) -> Integers:
    """Of its pairs in the user's file, from which dev and test may have been split off."""
    gone = corpus.get("split_off", [])
    return np.setdiff1d(np.arange(1, corpus["kept"] + len(gone) + 1), gone, True)[: corpus["kept"]]


def _drop_slips(verdicts: Integers, lengths: Integers, lines: Integers) -> list[Counts]:
    """Change the verdicts within each slip. If its offset is known, any match is by chance."""
    unrelated, translated = verdicts == Verdict.unrelated, verdicts == Verdict.translation
    slips = []
    for start, end, offset in find_slips(unrelated, translated, lengths):
        spared = [Verdict.empty] if offset else [Verdict.empty, Verdict.translation]
        verdicts[start:end][~np.isin(verdicts[start:end], spared)] = Verdict.slip
        slips.append({"first": int(lines[start]), "last": int(lines[end - 1]), "offset": offset})
    return slips


def _tell(corpus: Counts, max_dropped: float, question: str | None) -> None:
    """Say what became of a corpus, or stop if too much of it would go."""
    name, counted, slips = corpus["name"], summary(corpus, REASONS), describe_slips(corpus)
    filled = corpus["read"] - corpus["empty"]
    if (dropped := filled - corpus["kept"]) > max_dropped * filled:
        question = (
            question or " ".join(slips) or _QUESTIONS[max(_QUESTIONS, key=corpus.__getitem__)]
        )
        raise UserError(
            f"{dropped / filled:.0%} of {name} would be dropped ({counted}). "
            f"{question} To keep the rest, add --set filter.max_dropped=1. "
            "To train on all of it, add --set filter.enabled=false."
        )
    for slip in slips:
        log.warning(slip)
    log.info(f"{name}: kept {corpus['kept']:,} pairs ({counted}).")
