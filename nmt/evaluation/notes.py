"""Text is scored as it stands. These say where that is unlikely to be what was meant."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from nmt.evaluation.statistics import Statistics
from nmt.text.marks import JOIN


def notes(
    reference: Sequence[str],
    outputs: Mapping[str, Sequence[str]],
    marked: Collection[str],
    statistics: Statistics,
) -> Iterator[str]:
    if "bleu" in statistics and statistics["bleu"][..., 1].max() < 4:
        yield (
            "No reference has four words, so BLEU is 0 whatever a system writes. "
            "Go by chrF, or set evaluate.metric=error_rate."
        )
    for name, lines in outputs.items():
        if _holds(JOIN, lines) and not _holds(JOIN, reference):
            yield f"{name} still has join marks ({JOIN}). Pass it through `nmt detokenize`."
        elif _is_tokenized(lines) and not _is_tokenized(reference):
            yield f"{name} looks tokenized and the reference does not. Detokenize it."
        if name not in marked and _holds("<unk>", lines):
            yield f"{name} holds <unk>. With --markers, each counts as one wrong token."


def _holds(text: str, lines: Sequence[str]) -> bool:
    return any(text in line for line in lines)


def _is_tokenized(lines: Sequence[str]) -> bool:
    return sum(line.rstrip().endswith(" .") for line in lines) > len(lines) / 3
