"""eflomal (Östling and Tiedemann 2016) in both directions, and what it learns for later pairs."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import eflomal

from nmt.errors import UserError
from nmt.settings.rare import AlignSettings
from nmt.text.lines import read_lines
from nmt.text.marks import JOIN

MAX_TOKENS = 1023  # eflomal gives a longer sentence no links, and says nothing
_JUMP_SAMPLE = 2000  # pairs; a few dozen jump lengths need no more
# A mark that stands alone, as another tokenizer may leave it, has to keep its position.
_ATTACHED_JOIN = re.compile(rf"{JOIN}(?:(?=[^\s{JOIN}])|(?<=[^\s{JOIN}]{JOIN}))")

WordPairs = Counter[tuple[str, str]]


@dataclass
class Priors:
    """How often both directions linked each word pair, and how far the links jump."""

    pairs: WordPairs = field(default_factory=Counter)
    forward_jumps: dict[int, float] = field(default_factory=dict)
    reverse_jumps: dict[int, float] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Priors":
        try:
            pairs, forward, reverse, _, _ = eflomal.read_priors(filter(None, read_lines(path)))
            return cls(Counter({(s, t): round(n) for s, t, n in pairs}), forward, reverse)
        except (ValueError, IndexError, OverflowError):
            raise UserError(f"{path} is not a priors.txt written by `nmt align`.") from None

    def learn_jumps(
        self,
        sources: Sequence[str],
        targets: Sequence[str],
        forward: Sequence[str],
        reverse: Sequence[str],
    ) -> None:
        sample = (lines[:_JUMP_SAMPLE] for lines in (sources, targets, forward, reverse))
        _, self.forward_jumps, self.reverse_jumps, _, _ = eflomal.calculate_priors(*sample)

    def format(self) -> str:
        """The text of a priors file, in eflomal's own format."""
        text = StringIO()
        eflomal.write_priors(text, self.pairs, self.forward_jumps, self.reverse_jumps, {}, {})
        return text.getvalue()


def _without_joins(lines: Iterable[str]) -> Iterator[str]:
    return (_ATTACHED_JOIN.sub("", line) for line in lines)


def align_both_ways(
    sources: Sequence[str], targets: Sequence[str], settings: AlignSettings, priors: str = ""
) -> tuple[list[str], list[str]]:
    """Forward and reverse lines of links. `priors` is from `Priors.format`."""
    aligner = eflomal.Aligner(
        n_samplers=settings.samplers,
        rel_iterations=settings.effort,
        source_prefix_len=settings.stem_length,
        target_prefix_len=settings.stem_length,
    )
    with TemporaryDirectory() as folder:
        forward, reverse = Path(folder, "forward"), Path(folder, "reverse")
        try:
            aligner.align(
                _without_joins(sources),
                _without_joins(targets),
                str(forward),
                str(reverse),
                priors_input=_without_joins(StringIO(priors)) if priors else None,
            )
        except subprocess.CalledProcessError as error:
            raise UserError(
                f"eflomal stopped with status {error.returncode}. If memory or temporary space ran "
                "out, lower align.shard_size; if it was built on another CPU, install it again."
            ) from None
        lines = list(read_lines(forward)), list(read_lines(reverse))
    if any(len(links) != len(sources) for links in lines):  # it does not check its writes
        raise UserError(f"eflomal could not write all its links. Is {Path(folder).parent} full?")
    return lines
