"""Text with a real corpus's lengths and spread of words, which is all that speed depends on."""

import gzip
from itertools import islice, product
from string import ascii_lowercase

import numpy as np

from benchmarks.workspace import Corpus, Workspace


def write_corpus(workspace: Workspace, corpus: Corpus, pairs: int, words: int, length: int) -> None:
    """The target is the source with each word spelled backwards."""
    generator = np.random.default_rng(0)
    spellings = np.array(list(map("".join, islice(product(ascii_lowercase, repeat=4), words))))
    zipf = 1 / np.arange(1, words + 1)
    (workspace.corpora / corpus.folder).mkdir(parents=True)
    for split, count in {"train": pairs, "dev": 1_000, "test": 1_000}.items():
        ends = (1 + generator.gamma(4, (length - 1) / 4, count)).astype(int).cumsum()
        lines = np.split(generator.choice(spellings, ends[-1], p=zipf / zipf.sum()), ends[:-1])
        for path, order in zip(workspace.raw(corpus, split), (1, -1), strict=True):
            text = "".join(" ".join(word[::order] for word in line) + "\n" for line in lines)
            path.write_bytes(gzip.compress(text.encode(), 1))
