"""Forced decoding: how likely a model finds translations that are given."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from nmt.search.backend import OPEN, Backend, Forced, Pair, SearchBatch, padded
from nmt.search.nested import select_sentences
from nmt.text.vocabulary import EOS


def force(backend: Backend, pairs: Sequence[Pair]) -> list[Forced]:
    """Score targets, given without their end symbols.

    None stands for whichever marker is likeliest, which has the probability of them all.
    """
    # With the longest first, those still going at any step are the first rows.
    order = sorted(range(len(pairs)), key=lambda i: -len(pairs[i][1]))
    targets = [[*(OPEN if w is None else w for w in pairs[i][1]), EOS] for i in order]
    columns = [[row[t] for row in targets if t < len(row)] for t in range(len(targets[0]))]
    lengths = np.array([len(row) for row in targets])
    batch = SearchBatch(padded([pairs[i][0] for i in order]), lengths, lengths)
    (search, of_lengths), rows, steps = backend.begin_reading(batch), len(pairs), []
    for column in columns:
        if len(column) < rows:
            search, rows = select_sentences(search, slice(len(column)), rows), len(column)
        search, *step = backend.read(search, np.array(column))
        steps.append(step)
    scores, attention = (
        None if f[0] is None else np.concatenate(f) for f in zip(*steps, strict=True)
    )
    starts = np.array([0, *accumulate(map(len, columns))])
    found = {}
    for row, i in enumerate(order):
        places = starts[: len(targets[row])] + row
        own = scores[places].tolist()  # type: ignore[index]
        own[-1] += float(of_lengths[row])
        found[i] = Forced(own, None if attention is None else attention[places, : len(pairs[i][0])])
    return [found[i] for i in range(len(pairs))]
