"""What every part is given: folders, the amount of work, and text that all toolkits can read."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sacrebleu.metrics import BLEU

from nmt.text.lines import normalize, read_parallel, write_lines
from nmt.text.moses import plain_words


class Corpus(NamedTuple):
    folder: str
    langs: tuple[str, str]
    lowercase: bool


class Text(NamedTuple):
    source: Path
    target: Path

    @property
    def options(self) -> list[object]:
        return ["--source", self.source, "--target", self.target]


MULTI30K = Corpus("multi30k", ("en", "de"), lowercase=True)
EUROPARL = Corpus("europarl-en-fr", ("en", "fr"), lowercase=False)
NEWS = Corpus("wmt-news-en-de", ("en", "de"), lowercase=False)


class Workspace(NamedTuple):
    corpora: Path
    scratch: Path  # empty at the start of each part
    kept: Path
    scale: float
    sizes: Sequence[str]

    def scaled(self, amount: int) -> int:
        return math.ceil(amount * self.scale)

    def raw(self, corpus: Corpus, split: str) -> Text:
        return Text(*(self.corpora / corpus.folder / f"{split}.{lang}.gz" for lang in corpus.langs))

    def tokenized(self, corpus: Corpus, split: str) -> Iterable[list[str]]:
        case = str.lower if corpus.lowercase else str
        for pair in read_parallel(*self.raw(corpus, split)):
            yield list(map(case, map(plain_words, map(normalize, pair), corpus.langs)))

    def training_text(self, corpus: Corpus, most: int = 200_000) -> Text:
        """The first pairs of at most 50 tokens."""
        pairs = self.tokenized(corpus, "train")
        fitting = (pair for pair in pairs if all(0 < len(line.split()) <= 50 for line in pair))
        return self.write(f"{corpus.folder}.train", islice(fitting, self.scaled(most)))

    def held_out_text(self, corpus: Corpus, split: str, pairs: int | None = None) -> Text:
        name = f"{corpus.folder}.{split}.{pairs or 'all'}"
        return self.write(name, islice(self.tokenized(corpus, split), pairs))

    def write(self, name: str, pairs: Iterable[Sequence[str]]) -> Text:
        text = Text(*(self.scratch / f"{name}.{side}" for side in Text._fields))
        for path, lines in zip(text, zip(*pairs, strict=True), strict=True):
            write_lines(path, lines)
        return text

    @property
    def empty_recipe(self) -> Path:
        """With a recipe file, `nmt run` chooses no settings of its own."""
        path = self.scratch / "empty.toml"
        path.touch()
        return path


def tokenized_bleu(hypotheses: Iterable[str], references: Iterable[str]) -> float:
    return (
        BLEU(tokenize="none", force=True).corpus_score(list(hypotheses), [list(references)]).score
    )
