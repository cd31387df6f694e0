"""Lines that are worth reading, ready to show."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from nmt.evaluation.markers import Span, count_markers, marker_spans, restored_spans
from nmt.evaluation.statistics import Statistics, scores

_EXAMPLES = 3  # at each end of a group, and of each fault
_CONTRASTS = 8
_FULL_LENGTH = 50  # characters of reference; a shorter line's lead counts for less


class Examples:
    """Picks lines by the first system's score, and keeps the text of those that it picked."""

    def __init__(
        self,
        source: Sequence[str] | None,
        references: Sequence[Sequence[str]],
        outputs: Mapping[str, Sequence[str]],
        marked: Collection[str],
        statistics: Statistics,
    ) -> None:
        self.source, self.references, self.outputs = source, references, outputs
        self.marked = [name for name in outputs if name in marked]
        # Of each pair of measures, the finer one tells single sentences apart.
        self.measure = "chrf" if "chrf" in statistics else "symbol_error_rate"
        self.scores = scores(self.measure, statistics[self.measure])  # [lines, systems]
        self.goodness = self.scores if self.measure == "chrf" else -self.scores
        self.picked: dict[str, Any] = {}

    def pick(self, lines: Sequence[int]) -> dict[str, list[int]]:
        """The best and the worst of `lines`, by line numbers that count from 1."""
        order = sorted(lines, key=lambda line: -self.goodness[line, 0])
        count = min(_EXAMPLES, (len(order) + 1) // 2)
        return {"best": self.first(order, count), "worst": self.first(order[count:][::-1], count)}

    def first(self, lines: Sequence[int], count: int = _EXAMPLES) -> list[int]:
        """Pick the first few, and give their numbers."""
        self.picked |= {str(line + 1): self._show(line) for line in lines[:count]}
        return [line + 1 for line in lines[:count]]

    def contrast(self) -> dict[str, Any]:
        """On how many lines each of the first two systems beats the other, and on which most."""
        if len(self.outputs) < 2:
            return {}
        weights = [min(len(line) / _FULL_LENGTH, 1) for line in self.references[0]]
        lead, found = self.goodness[:, 0] - self.goodness[:, 1], {}
        for name, own in zip(self.outputs, (lead, -lead), strict=False):
            won = [
                line for line in (-own * weights).argsort(kind="stable").tolist() if own[line] > 0
            ]
            found[name] = {"count": len(won), "lines": self.first(won, _CONTRASTS)}
        return found

    def _show(self, line: int) -> dict[str, Any]:
        return {
            "source": self.source and self.source[line],
            "references": [reference[line] for reference in self.references],
            "systems": {
                name: {"score": float(score), "spans": self._spans(name, line)}
                for name, score in zip(self.outputs, self.scores[line], strict=True)
            },
        }

    def _spans(self, name: str, line: int) -> list[Span]:
        text = self.outputs[name][line]
        if name in self.marked and count_markers(text):
            return marker_spans(text)
        candidates = (restored_spans(text, self.outputs[other][line]) for other in self.marked)
        return max(
            candidates, key=lambda spans: sum(bool(k) for _, k in spans), default=[(text, "")]
        )
