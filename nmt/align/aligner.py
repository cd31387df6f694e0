"""eflomal (Östling and Tiedemann 2016) in both directions, and what it learns for later pairs.

Text is numbered once, here, for both eflomal and the counting that follows it.
"""

import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import eflomal
import numpy as np

from nmt.errors import UserError
from nmt.rare.files import split_tokens
from nmt.settings.rare import AlignSettings
from nmt.text.lines import read_lines
from nmt.text.marks import bare

EFLOMAL_LIMIT = 1023  # tokens: it gives a longer sentence no links, and says nothing
_JUMP_SAMPLE = 2_000  # sentence pairs: ample, since jumps have so few sizes


class NumberedText:
    """Tokenized lines as one array of word numbers."""

    def __init__(self, lines: Iterable[str]) -> None:
        numbers: dict[str, int] = defaultdict(count().__next__)
        ids: list[int] = []
        starts = [0]
        for line in lines:
            ids += map(numbers.__getitem__, split_tokens(line))
            starts.append(len(ids))
        self.words = list(numbers)
        self.ids, self.starts = np.array(ids, np.int32), np.array(starts)
        self.lengths = np.diff(self.starts)

    def lines(self) -> Iterator[str]:
        for start, end in pairwise(self.starts):
            yield " ".join(self.words[i] for i in self.ids[start:end])

    def at(self, lines: np.ndarray, positions: np.ndarray) -> np.ndarray:
        return self.ids[self.starts[lines] + positions].astype(np.int64)


@dataclass
class Priors:
    """How often both directions linked each word pair, and how far the links jump."""

    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)
    forward_jumps: dict[int, float] = field(default_factory=dict)
    reverse_jumps: dict[int, float] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            pairs, forward, reverse, _, _ = eflomal.read_priors(filter(None, read_lines(path)))
            return cls(Counter({(s, t): round(n) for s, t, n in pairs}), forward, reverse)
        except (ValueError, IndexError, OverflowError):
            raise UserError(f"{path} is not a priors.txt written by `nmt align`.") from None

    def write(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="\n") as file:
            eflomal.write_priors(file, self.pairs, self.forward_jumps, self.reverse_jumps, {}, {})

    def learn_jumps(self, *source_target_forward_reverse: Iterable[str]) -> None:
        sample = (islice(lines, _JUMP_SAMPLE) for lines in source_target_forward_reverse)
        _, self.forward_jumps, self.reverse_jumps, _, _ = eflomal.calculate_priors(*sample)


class _Stems:
    """Words as eflomal sees them: in lower case, without join marks, and cut short."""

    def __init__(self, text: NumberedText, length: int) -> None:
        self._text, self._length = text, length or None
        stems = dict.fromkeys(map(self._stem, text.words))
        self._numbers = {stem: number for number, stem in enumerate(stems, 1)}

    def _stem(self, word: str) -> str:
        return bare(word).lower()[: self._length]

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, word: str) -> int | None:
        """Priors count from 1, leaving 0 for the null word; text counts from 0."""
        return self._numbers.get(self._stem(word))

    def write(self, path: Path) -> None:
        ids = np.array([self[word] for word in self._text.words], np.uint32)[self._text.ids] - 1
        sentences = tuple(ids[start:end] for start, end in pairwise(self._text.starts.tolist()))
        with path.open("wb") as file:
            eflomal.write_text(file, sentences, len(self))


def align_both_ways(
    source: NumberedText, target: NumberedText, settings: AlignSettings, priors: Priors | None
) -> tuple[list[str], list[str]]:
    """Forward and reverse lines of links."""
    sides = _Stems(source, settings.stem_length), _Stems(target, settings.stem_length)
    with TemporaryDirectory() as name:
        folder = Path(name)
        sides[0].write(folder / "source")
        sides[1].write(folder / "target")
        if priors:
            pairs = [(*pair, n) for pair, n in priors.pairs.items()]
            tables = pairs, priors.forward_jumps, priors.reverse_jumps, (), ()
            with (folder / "priors").open("w", encoding="ascii") as file:
                eflomal.to_eflomal_priors_file(tables, *sides, file)
        try:
            eflomal.align(
                *(str(folder / side) for side in ("source", "target")),
                links_filename_fwd=str(folder / "forward"),
                links_filename_rev=str(folder / "reverse"),
                priors_filename=str(folder / "priors") if priors else None,
                n_samplers=settings.samplers,
                rel_iterations=settings.effort,
            )
        except subprocess.CalledProcessError as error:
            raise UserError(
                f"eflomal stopped with status {error.returncode}. If memory or temporary space ran "
                "out, lower align.shard_size; if it was built on another CPU, install it again."
            ) from None
        lines = list(read_lines(folder / "forward")), list(read_lines(folder / "reverse"))
    if any(len(links) != len(source.lengths) for links in lines):  # it does not check its writes
        raise UserError(f"eflomal could not write all its links. Is {folder.parent} full?")
    return lines
