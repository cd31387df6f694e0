"""The verdicts on a whole corpus, which is read as a stream and never held in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import regex

from nmt.errors import UserError
from nmt.filter.bags import Integers
from nmt.filter.judge import MIN_PAIRS, Judge, Verdict
from nmt.filter.scripts import look_swapped
from nmt.formats.reading import Pair
from nmt.text.languages import UNSPACED

# All that is kept of each pair. Its hash is the same in a forked process.
OUTLINE = np.dtype([("lengths", np.int32, 2), ("hash", np.int64)])
_MAX_LENGTH = 2_000  # characters in a side that is judged, since the work grows with their product
_SAMPLE_PAIRS = 150_000
_SAMPLE_WORK = 1e9  # the sum of the products of their lengths
_BLOCK_PAIRS = 20_000
_WORD = regex.compile(rf"{UNSPACED}|[\p{{L}}\p{{M}}]{{2,}}")


def outline(pairs: Sequence[Sequence[str]]) -> np.ndarray:
    stripped = ((source.strip(), target.strip()) for source, target in pairs)
    return np.array([((len(s), len(t)), hash((s, t))) for s, t in stripped], OUTLINE)


def judge_corpus(
    read: Callable[[Integers], Iterator[Pair]],
    outlines: np.ndarray,
    corpora: Integers,
    langs: Sequence[str] | None = None,
    mapper: Callable[..., Iterable[Integers]] = map,
) -> Integers:
    """A `Verdict` for each pair. `read` gives the pairs at some rising line numbers, from 0.

    `corpora` has the number of each line's corpus. All are learned from together, and each has its
    own threshold. A repeated pair is judged once, or it would vouch for itself.
    """
    lengths = outlines["lengths"].T
    verdicts = np.where(lengths.min(0) > 0, Verdict.undecided, Verdict.empty).astype(np.uint8)
    _, firsts, first_of = np.unique(outlines["hash"], return_index=True, return_inverse=True)
    waiting = np.zeros(len(outlines), bool)
    waiting[firsts] = True
    waiting &= (lengths.min(0) > 0) & (lengths.max(0) <= _MAX_LENGTH)
    if not waiting.any():
        return verdicts
    chosen = _sample(np.flatnonzero(waiting), corpora, lengths)
    sample = list(read(chosen))
    some = [p for p, c in zip(sample, corpora[chosen], strict=True) if c == corpora[chosen[0]]]
    some = some[:: len(some) // 1_000 + 1]
    if langs and look_swapped(list(zip(*some, strict=True)), langs):
        raise UserError(
            f"The sides are swapped: the source is in the script of {langs[1]}, and the target in "
            f"that of {langs[0]}. Swap the files, the columns or --langs."
        )
    if len(sample) < MIN_PAIRS or not _are_sentences(some):
        return verdicts
    judge = Judge(sample, corpora[chosen])
    verdicts[chosen], waiting[chosen] = judge.verdicts, False
    del sample
    if (rest := np.flatnonzero(waiting)).size:
        pairs, parts = read(rest), np.array_split(rest, len(rest) // _BLOCK_PAIRS + 1)
        blocks = ((list(islice(pairs, len(lines))), corpora[lines]) for lines in parts)
        verdicts[rest] = np.concatenate(list(mapper(lambda block: judge.judge(*block), blocks)))
    return verdicts[firsts[first_of]]


def _sample(candidates: Integers, corpora: Integers, lengths: Integers) -> Integers:
    """Lines to learn from, in order. Large corpora share the room equally."""
    generator, numbers, chosen = np.random.default_rng(0), np.unique(corpora), []
    for number in numbers:
        lines = generator.permutation(candidates[corpora[candidates] == number])
        lines = lines[: _SAMPLE_PAIRS // len(numbers)]
        work = lengths[:, lines].prod(0, dtype=np.int64).cumsum()
        chosen.append(lines[work <= _SAMPLE_WORK / len(numbers)])
    return np.sort(np.concatenate(chosen))


def _are_sentences(pairs: Sequence[Pair]) -> bool:
    """Unlike spellings, sounds or word forms, whose pairs have no words to match."""
    words = [[min(len(_WORD.findall(line)), 4) for line in pair] for pair in pairs]
    return bool(np.mean(words, 0).min() >= 2)
