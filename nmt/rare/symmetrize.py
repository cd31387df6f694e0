"""One set of links from the two directions of an aligner (Koehn, Och and Marcu 2003)."""

from functools import cache

from nmt.rare.links import Link
from nmt.settings.rare import Symmetrization


def symmetrize(forward: set[Link], reverse: set[Link], method: Symmetrization) -> set[Link]:
    union = forward | reverse
    if method == "union":
        return union
    links = forward & reverse
    if method == "grow-diag-final-and" and len(links) < len(union):
        _grow_diag_final_and(links, sorted(union - links))
    return links


def _grow_diag_final_and(links: set[Link], candidates: list[Link]) -> None:
    """Add neighbours that link a new word, until none is left; then links between two new words."""
    sources, targets = {i for i, _ in links}, {j for _, j in links}
    final = False
    while candidates:
        waiting = []
        for link in candidates:
            i, j = link
            if i in sources and j in targets:
                continue
            if (i in sources or j in targets) if final else links.isdisjoint(_neighbours(link)):
                waiting.append(link)
            else:
                links.add(link)
                sources.add(i)
                targets.add(j)
        if final:
            return
        final, candidates = len(waiting) == len(candidates), waiting


@cache
def _neighbours(link: Link) -> frozenset[Link]:
    i, j = link
    return frozenset((i + di, j + dj) for di in (-1, 0, 1) for dj in (-1, 0, 1))
