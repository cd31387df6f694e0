"""What became of a run's training text: the numbers to save, and their sections of the page."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from nmt.text.lines import MAX_READ_LENGTH
from pipeline.corpora.counts import Counts, describe_slips, read_corpora, read_counts
from pipeline.report.saved import Metrics
from pipeline.report.sections import Section
from pipeline.report.table import Table

_REASONS = {  # the filter's, then those of cleaning
    "empty": "a side is blank, or has only markup and layout",
    "untranslated": "the target is a copy of text that should have been translated",
    "wrong_language": "a side is in another language or script",
    "unrelated": "the sides are not translations of each other",
    "slip": "the pair lies in a stretch where the sides do not match",
    "too_long": "a side is over the length limit",
    "bad_ratio": "one side is far longer than the other",
    "overlap": "the dev or test set has the sentence",
    "duplicate": "the pair repeats an earlier one",
}
_EXAMPLES = 5  # of each reason
_SHOWN = 300  # characters of each side


def gather(cleaned: Path, filtered: Sequence[tuple[Path, Path]]) -> Metrics:
    """From the `counts.json` of `clean`, and that and `dropped.tsv` of each filtering before it."""
    last = read_corpora(cleaned) or [{"name": "The corpus", **read_counts(cleaned)}]
    stages = [*(read_corpora(counts) for counts, _ in filtered), last]
    corpora = []
    for number, corpus in enumerate(last):
        steps = [stage[number] for stage in stages if number < len(stage)]
        corpora.append(
            {
                "name": corpus["name"],
                "read": steps[0]["read"],
                "kept": corpus["kept"],
                "dropped": {why: sum(step.get(why, 0) for step in steps) for why in _REASONS},
                "slips": [slip for step in steps for slip in step.get("slips", ())],
            }
        )
    repaired = sum(
        (Counter(read_counts(counts)["repaired"]) for counts, _ in filtered), Counter[str]()
    )
    examples = [row for counts, rows in filtered for row in _examples(read_counts(counts), rows)]
    examples.sort(key=lambda row: list(_REASONS).index(row["reason"]))
    return {"corpora": corpora, "repaired": repaired, "examples": examples}


def _examples(counts: Counts, dropped: Path) -> Iterator[Counts]:
    """A few rows for each reason, evenly spaced."""
    seen = Counter[str]()
    limit = csv.field_size_limit(MAX_READ_LENGTH + 1)
    try:
        with dropped.open(encoding="utf-8", newline="") as file:
            for line, reason, source, target, corpus in csv.reader(file, "excel-tab"):
                if reason != "empty" and seen[reason] % -(-counts[reason] // _EXAMPLES) == 0:
                    place = {"reason": reason, "corpus": corpus, "line": int(line)}
                    yield place | {"source": source[:_SHOWN], "target": target[:_SHOWN]}
                seen[reason] += 1
    finally:
        csv.field_size_limit(limit)


def data_sections(data: Metrics) -> Iterator[Section]:
    corpora = data["corpora"]
    met = [why for why in _REASONS if any(corpus["dropped"][why] for corpus in corpora)]
    text = [
        "The pairs that each corpus gave, apart from dev and test, and why others were dropped."
    ]
    text += [f"{_label(why)}: {_REASONS[why]}." for why in met]
    if repaired := [f"{_label(kind).lower()} {n:,}" for kind, n in data["repaired"].items()]:
        text.append(f"Lines repaired: {', '.join(repaired)}.")
    text += [sentence for corpus in corpora for sentence in describe_slips(corpus)]
    names = _short_names([corpus["name"] for corpus in corpora])
    rows = [[names[c["name"]], c["read"], c["kept"], *map(c["dropped"].get, met)] for c in corpora]
    table = Table(["Corpus", "Read", "Kept", *map(_label, met)], rows)
    yield Section("data", "Training data", " ".join(text), table, folded=False)
    if data["examples"]:
        keys = ["corpus"] * (len(corpora) > 1) + ["line", "source", "target"]
        examples = (row | {"corpus": names.get(row["corpus"])} for row in data["examples"])
        rows = [[_label(row["reason"]), *map(row.get, keys)] for row in examples]
        about = "Examples of what the filter dropped. The run's dropped.tsv lists every pair."
        table = Table(["Reason", *map(_label, keys)], rows)
        yield Section("dropped", "Dropped pairs", about, table, folded=False)


def _short_names(names: Sequence[str]) -> dict[str, str]:
    """Without their folders, unless those tell two corpora apart."""
    short = [Path(name).name or name for name in names]
    return dict(zip(names, short if len({*short}) == len(short) else names, strict=True))


def _label(key: str) -> str:
    return key.replace("_", " ").capitalize()
