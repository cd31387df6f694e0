"""Where each of two systems beats the other, after compare-mt (Neubig et al. 2019)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from nmt.evaluation.words import Words

_LONGEST, _SHOWN = 4, 15
_LEAST_LEAD = 3  # matches; a smaller one is mostly chance


def better_ngrams(
    reference: Sequence[Words], first: Sequence[Words], second: Sequence[Words]
) -> list[list[dict[str, Any]]]:
    """For each system, the reference's n-grams of which it has the largest share of the matches."""
    counts = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for expected, *outputs in zip(reference, first, second, strict=True):
        wanted = Counter(_ngrams(expected))
        for matches, output in zip(counts, outputs, strict=True):
            matches.update(Counter(filter(wanted.__contains__, _ngrams(output))) & wanted)
    return [_leads(*counts), _leads(*counts[::-1])]


def _ngrams(words: Words) -> Iterator[tuple[str, ...]]:
    for n in range(1, _LONGEST + 1):
        yield from zip(*(words[i:] for i in range(n)), strict=False)


def _leads(own: Counter[tuple[str, ...]], other: Counter[tuple[str, ...]]) -> list[dict[str, Any]]:
    ahead = [gram for gram, count in own.items() if count - other[gram] >= _LEAST_LEAD]
    ahead.sort(key=lambda gram: ((other[gram] + 1) / (own[gram] + other[gram] + 2), -len(gram)))
    shown: list[dict[str, Any]] = []
    for gram in ahead:
        text, matches = " ".join(gram), [own[gram], other[gram]]
        # Part of a longer one that is shown already, it would tell nothing new.
        if not any(f" {text} " in f" {x['text']} " and x["matches"] == matches for x in shown):
            shown.append({"text": text, "matches": matches})
        if len(shown) == _SHOWN:
            break
    return shown
