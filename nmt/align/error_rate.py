"""Alignment error rate against sure and possible gold links (Och and Ney 2003)."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from nmt.align.links import parse_links
from nmt.errors import UserError
from nmt.rare.attention import parse_as_links
from nmt.rare.files import at_line
from nmt.text.lines import display_name, read_lines, read_parallel, unequal_lengths

_NAACL = re.compile(r"\s*(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})(?:\s+([SPsp]))?(?:\s+[\d.]+)?\s*")


class AlignmentScore(NamedTuple):
    """Percentages, over a whole corpus."""

    error_rate: float
    precision: float
    recall: float


def score_alignment(
    links: Path, gold: Path, gold_base: int | None = None, encoding: str = "utf-8"
) -> AlignmentScore:
    """Score links or attention against gold links, sure `i-j` and possible `ipj` or `i?j`.

    Gold positions count from `gold_base`, which may be left out if a 0 among them shows it. Gold
    may also be in the NAACL 2003 form, which counts from 1.
    """
    rows: Iterable[tuple[str, ...]] = read_parallel(links, gold, encoding=encoding)
    first = next(filter(str.strip, read_lines(gold, encoding)), "") if gold.is_file() else ""
    if _NAACL.fullmatch(first):
        rows, gold_base = _beside_naacl(links, gold, encoding, gold_base != 0), 0
    has_zero, base = False, gold_base or 0
    given = needed = sure_found = possible_found = 0
    for number, (line, gold_line) in enumerate(rows, 1):
        with at_line(links, number):
            predicted = {(i + base, j + base) for i, j in parse_as_links(line)}
        with at_line(gold, number):
            possible = parse_links(gold_line.replace("p", "-").replace("?", "-"))
            sure = parse_links(" ".join(link for link in gold_line.split() if "-" in link))
            has_zero |= any(0 in link for link in possible)
            if has_zero and base:
                raise UserError("a position is 0, so these links do not count from 1.")
        given, needed = given + len(predicted), needed + len(set(sure))
        sure_found += len(predicted.intersection(sure))
        possible_found += len(predicted.intersection(possible))
    if not needed:
        raise UserError(f"{gold} has no sure links to score against.")
    if gold_base is None and not has_zero:
        raise UserError(f"{gold} has no position 0. Say where it starts: --gold-base 1 or 0.")
    error_rate = 100 - 100 * (sure_found + possible_found) / (given + needed)
    return AlignmentScore(
        error_rate, 100 * possible_found / max(given, 1), 100 * sure_found / needed
    )


def _beside_naacl(links: Path, gold: Path, encoding: str, base: int) -> Iterator[tuple[str, str]]:
    """Each line of `links` with its gold links from 0, from rows of `SENTENCE i j [S|P]`.

    Sentences may keep their numbers from a larger corpus. The lowest is then the first line's.
    """
    sentences: dict[int, list[str]] = {}
    for number, line in enumerate(read_lines(gold, encoding), 1):
        if row := _NAACL.fullmatch(line):
            i, j, kind = int(row[2]) - base, int(row[3]) - base, (row[4] or "S").upper()
            found = sentences.setdefault(int(row[1]), [])
            if min(i, j) >= 0:  # position 0 is the null word
                found.append(f"{i}{'-' if kind == 'S' else 'p'}{j}")
        elif line.strip():
            raise UserError(f"{gold}, line {number}: expected a sentence, two positions, S or P.")
    lines = list(read_lines(links, encoding))
    first, last = min(sentences), max(sentences)
    first = 1 if first and last <= len(lines) else first
    count = last - first + 1
    if count > len(lines) or any(map(str.strip, lines[count:])):
        raise unequal_lengths([(display_name(links), len(lines)), (str(gold), count)])
    return ((line, " ".join(sentences.get(n, ()))) for n, line in enumerate(lines, first))
