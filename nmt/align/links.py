"""Word links: `i-j` pairs, zero-based, source position first."""

import re
from collections.abc import Iterable
from functools import cache

from nmt.errors import UserError

Link = tuple[int, int]


@cache  # a corpus has millions of links, but only thousands of different ones
def _parse_link(text: str) -> Link:
    match = re.fullmatch(r"(\d{1,9})-(\d{1,9})", text)
    if not match:
        raise UserError(f"{text[:40]!r} is not a link. Write source-target positions, as in 0-1.")
    return int(match[1]), int(match[2])


@cache
def _format_link(link: Link) -> str:
    return f"{link[0]}-{link[1]}"


def parse_links(line: str) -> list[Link]:
    return list(map(_parse_link, line.split()))


def format_links(links: Iterable[Link]) -> str:
    return " ".join(map(_format_link, sorted(links)))


def parse_links_within(line: str, source_length: int, target_length: int) -> list[Link]:
    """Like `parse_links`, but a link that points outside its sentence pair is refused."""
    links = parse_links(line)
    for i, j in links:
        if i >= source_length or j >= target_length:
            raise UserError(
                f"link {i}-{j} is outside a pair of {source_length} source and {target_length} "
                "target tokens. Links must count from 0, source first, over the same tokens."
            )
    return links


def source_positions(links: Iterable[Link], target_length: int) -> list[int]:
    """The nearest linked source position of each target word (the earlier of two), or -1."""
    positions = [-1] * target_length
    for i, j in links:
        known = positions[j]
        if known < 0 or (abs(i - j), i) < (abs(known - j), known):
            positions[j] = i
    return positions
