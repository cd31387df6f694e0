"""`counts.json`: how many pairs a stage read, kept and dropped, in all and of each corpus.

The corpora of a run lie end to end in one pair of files, so each stage finds them by the counts of
the stage before.
"""

import json
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # a run that is fresh reads counts, and need not load numpy for that
    from nmt.filter.bags import Integers

COUNTS = "counts.json"
_MAX_SLIPS_TOLD = 5
Counts = dict[str, Any]


def read_counts(path: Path) -> Counts:
    return json.loads(path.read_bytes())


def write_counts(folder: Path, counts: Mapping[str, Any]) -> None:
    (folder / COUNTS).write_text(json.dumps(counts, indent=2) + "\n", encoding="utf-8")


def read_corpora(counts: Path | None) -> list[Counts]:
    """Each corpus's `name` and `kept`, and whatever else the stage counted."""
    return read_counts(counts).get("corpora", []) if counts else []


def parts(corpora: Sequence[Counts]) -> list[slice]:
    """The lines of each corpus."""
    ends = accumulate((corpus["kept"] for corpus in corpora), initial=0)
    return [slice(*both) for both in pairwise(ends)]


def tally(verdicts: "Integers", reasons: Mapping[str, int]) -> Counts:
    """`reasons` gives each reason's verdict. Any other verdict keeps a pair."""
    dropped = {name: int((verdicts == number).sum()) for name, number in reasons.items()}
    return {"read": len(verdicts), "kept": len(verdicts) - sum(dropped.values()), **dropped}


def tally_corpora(
    verdicts: "Integers", reasons: Mapping[str, int], corpora: Sequence[Counts]
) -> list[Counts]:
    return [
        {"name": corpus["name"], **tally(verdicts[part], reasons)}
        for corpus, part in zip(corpora, parts(corpora), strict=True)
    ]


def summary(counts: Counts, reasons: Mapping[str, int]) -> str:
    """Such as `read 900, too long 2`."""
    found = (name for name in ("read", *reasons) if counts[name] or name == "read")
    return ", ".join(f"{name.replace('_', ' ')} {counts[name]:,}" for name in found)


def describe_slips(corpus: Counts) -> list[str]:
    """A sentence for each of a corpus's first slips."""
    name, slips, sentences = corpus["name"], corpus["slips"], []
    for first, last, offset in (slip.values() for slip in slips[:_MAX_SLIPS_TOLD]):
        text = f"In {name}, the sides slip at line {first:,}, and do not match up to line {last:,}."
        if offset:
            distance = f"{abs(offset)} line{'s' * (abs(offset) > 1)}"
            text += (
                f" There, each target stands {distance} too {'late' if offset > 0 else 'early'}."
            )
        sentences.append(text)
    more = len(slips) - _MAX_SLIPS_TOLD
    return sentences + [f"Further slips in {name}: {more:,}."] * (more > 0)
