"""Which words a system gets right: by frequency, and among those that it only has to copy."""

import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import regex

from nmt.evaluation.groups import MIN_GROUP, merged_ranges
from nmt.text.languages import UNSPACED
from nmt.text.lines import normalize
from nmt.text.moses import bare, marked_words
from nmt.text.vocabulary import Vocabulary

Words = Sequence[str]

_LETTERS = rf"[\w--{UNSPACED}]+"
_WORD = regex.compile(rf"(?V1){_LETTERS}(?:(?:-|(?<=\d)[.,:](?=\d)){_LETTERS})*|\S\p{{M}}*")
_FREQUENCY_BANDS = (0, 1, 2, 10, 100, 1_000, 10_000)  # the lowest count in each
_OPENERS = frozenset('.!?:"“«„¿¡')  # a capital after one of these does not make a name


def split_words(line: str, lowercase: bool = False) -> list[str]:
    """Words, numbers and punctuation; characters in scripts that are written without spaces.

    `Pont-de-Buis` and `3.5` are one word each, and `d'Obama` holds `Obama`. One rule serves all
    languages, so that a name is the same word on both sides.
    """
    return _WORD.findall(unicodedata.normalize("NFC", line.lower() if lowercase else line))


class Frequencies:
    """Word counts of a corpus. Look-ups ignore case if asked to, or if the corpus has none."""

    def __init__(self, blocks: Iterable[Sequence[str]], lowercase: bool = False) -> None:
        chunks: Counter[str] = Counter()
        for lines in blocks:
            chunks.update(" ".join(lines).split())
        self.counts: Counter[str] = Counter()
        for chunk, count in chunks.items():  # each distinct chunk is split only once
            for word in split_words(chunk, lowercase):
                self.counts[word] += count
        self._caseless = _is_caseless(self.counts)
        words_with_count = Counter(self.counts.values())
        descending = [*sorted(words_with_count, reverse=True), 0]
        ranks = accumulate((words_with_count[count] for count in descending), initial=1)
        self._ranks = dict(zip(descending, ranks, strict=False))

    def count(self, word: str) -> int:
        return self.counts[word.lower() if self._caseless else word]

    def mean_rank(self, words: Words) -> float:
        """The commonest word has rank 1. Equal counts share a rank, and unseen words come last."""
        return sum(self._ranks[self.count(word)] for word in words) / max(len(words), 1)


def _is_caseless(words: Iterable[str]) -> bool:
    return all(word == word.lower() for word in words)


def outside_vocabulary(lines: Sequence[str], vocabulary: Vocabulary, language: str) -> list[Words]:
    """Each line's Moses tokens that a model with this vocabulary reads as `<unk>`."""
    known = set(map(bare, vocabulary.words))
    fold = str.lower if _is_caseless(known) else str
    tokenized = (map(bare, marked_words(normalize(line), language).split()) for line in lines)
    return [[token for token in tokens if fold(token) not in known] for tokens in tokenized]


def accuracy_by_frequency(
    reference: Sequence[Words], outputs: Mapping[str, Sequence[Words]], frequencies: Frequencies
) -> list[dict[str, Any]]:
    """Precision, recall and F1 in percent for each band of frequency, the rarest band first.

    A word matches at most as often as its sentence's reference holds it.
    """

    def by_band(words: Iterable[str]) -> list[int]:
        totals = [0] * len(_FREQUENCY_BANDS)
        for word, times in Counter(words).items():
            totals[bisect_right(_FREQUENCY_BANDS, frequencies.count(word)) - 1] += times
        return totals

    expected = by_band(word for line in reference for word in line)
    produced, matched = {}, {}
    for name, output in outputs.items():
        common = (Counter(a) & Counter(b) for a, b in zip(output, reference, strict=True))
        matched[name] = by_band(word for words in common for word in words.elements())
        produced[name] = by_band(word for line in output for word in line)
    bands = []
    for label, bins, too_small in merged_ranges(_FREQUENCY_BANDS, expected):
        total = sum(expected[bins])
        systems = {
            n: _accuracy(sum(matched[n][bins]), sum(produced[n][bins]), total) for n in outputs
        }
        bands.append({"label": label, "words": total, "too_small": too_small, "systems": systems})
    return bands


def _accuracy(matched: int, produced: int, expected: int) -> dict[str, float | None]:
    return {
        "words": produced,
        "precision": _percent(matched, produced),
        "recall": _percent(matched, expected),
        "f1": _percent(2 * matched, produced + expected),
    }


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None


def names(words: Words) -> Words:
    """Capitalized words that do not open a sentence or a quotation."""
    return [
        word for before, word in pairwise(words) if word[0].isupper() and before not in _OPENERS
    ]


def numbers(words: Words) -> Words:
    return [word for word in words if word[0].isdigit()]


def survival(
    candidates: Sequence[Collection[str]],
    references: Sequence[Sequence[Words]],
    outputs: Mapping[str, Sequence[Words]],
    lowercase: bool = False,
) -> dict[str, Any]:
    """Of each line's candidates that a reference repeats unchanged, those in each output."""
    repeated, kept = 0, dict.fromkeys(outputs, 0)
    for line, words in enumerate(candidates):
        for word in {_spaced(split_words(word, lowercase)) for word in words}:
            if any(word in _spaced(reference[line]) for reference in references):
                repeated += 1
                for name, output in outputs.items():
                    kept[name] += word in _spaced(output[line])
    systems = {name: {"kept": n, "percent": _percent(n, repeated)} for name, n in kept.items()}
    return {"words": repeated, "systems": systems, "too_small": repeated < MIN_GROUP}


def _spaced(words: Words) -> str:
    return f" {' '.join(words)} "
