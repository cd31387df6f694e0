"""The best and worst sentences of each group, ready to show."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from nmt.evaluation.markers import Span, count_markers, marker_spans, restored_spans
from nmt.evaluation.statistics import Statistics, scores

_EXAMPLES = 3  # at each end of a group


class Examples:
    """Picks lines by the first system's score, and keeps the text of those that it picked."""

    def __init__(
        self,
        source: Sequence[str],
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
        self.picked: dict[str, Any] = {}

    def pick(self, lines: Sequence[int]) -> dict[str, list[int]]:
        """The best and the worst of `lines`, by line numbers that count from 1."""
        sign = -1 if self.measure == "chrf" else 1
        order = sorted(lines, key=lambda line: sign * self.scores[line, 0])
        count = min(_EXAMPLES, (len(order) + 1) // 2)
        ends = {"best": order[:count], "worst": order[count:][::-1][:count]}
        self.picked |= {str(line + 1): self._show(line) for end in ends.values() for line in end}
        return {name: [line + 1 for line in end] for name, end in ends.items()}

    def _show(self, line: int) -> dict[str, Any]:
        return {
            "source": self.source[line],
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
