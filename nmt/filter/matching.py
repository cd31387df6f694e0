"""How much likelier a pair is to be a translation than two unrelated sentences.

What a word's match, or the lack of one, is worth is counted from decoys: the corpus's own
sentences, paired at random. An unmatched `dog` then tells much, and an unmatched rare name little.
"""

import math

import numpy as np

from nmt.filter.bags import Bags, Floats, Integers, Mask
from nmt.filter.lexicon import Lexicon

# A word's evidence is counted in bins with these edges: by how often it was seen, how well it is
# usually matched, and how well it is matched here.
_WORD_EDGES = (
    (1, 2, 4, 12, 50, 300, 3000),
    (0.1, 0.25, 0.45),
    (1e-6, 0.02, 0.06, 0.15, 0.35, 0.6, 1.5),
)
_WORD_BINS = tuple(len(edges) + 1 for edges in _WORD_EDGES)
_LENGTH_QUANTILES = (0.4, 0.7, 0.9, 0.97, 0.99, 0.997)
_PRIOR = 5  # observations in each bin, so that a thin one says nothing
_DOUBTFUL = 0.9  # a pair is not learned from if it scores no better than this share of decoys
_HARM = 10  # translations that it is worth losing to be rid of one unrelated pair
_HOPELESS = 0.6  # a share of unrelated pairs
_MIN_TO_CONDEMN = 1_000  # with fewer pairs, finding no translations may be the learner's fault
_MAX_SCORE = -1.0  # however noisy the corpus, a pair is dropped only on evidence


class Matcher:
    """`scores` are the log-odds of the pairs that it learned from, and `decoy_scores` of decoys."""

    def __init__(
        self, sides: list[Bags], lengths: Integers, vocabulary: int, used: Mask, decoys: Integers
    ) -> None:
        """`lengths` is [2, N], in characters. `decoys` gives each `used` line another's target."""
        self._lexicon = lexicon = Lexicon(sides, vocabulary, used)
        real, false = _bins(lexicon.own_features()), _bins(lexicon.own_features(decoys))
        self._ratio = np.exp(np.median(np.log(lengths[1, used] / lengths[0, used])))
        misfit, decoy_misfit = (
            self._misfit(lengths[0], t) for t in (lengths[1], lengths[1, decoys])
        )
        self._length_edges = np.quantile(misfit[used], _LENGTH_QUANTILES)
        real.append(self._length_edges.searchsorted(misfit))
        false.append(self._length_edges.searchsorted(decoy_misfit))
        owners = sides[0].lines, sides[1].lines, np.arange(len(used))
        shapes = _WORD_BINS, _WORD_BINS, (len(_LENGTH_QUANTILES) + 1,)
        good = used
        for _ in range(2):
            self._evidence = [
                _log_odds(a[good[lines]], b[used[lines]], shape)
                for a, b, lines, shape in zip(real, false, owners, shapes, strict=True)
            ]
            self.scores = self._total(sides, real)
            self.decoy_scores = self._total(sides, false, decoys)
            good = used & (self.scores >= np.quantile(self.decoy_scores[used], _DOUBTFUL))

    def score(self, sides: list[Bags], lengths: Integers) -> Floats:
        """The log-odds of pairs that it did not learn from."""
        length_bins = self._length_edges.searchsorted(self._misfit(*lengths))
        return self._total(sides, [*_bins(self._lexicon.features(sides)), length_bins])

    def _misfit(self, source: Integers, target: Integers) -> Floats:
        """Gale and Church (1993): the variance of a translation's length grows with the length."""
        expected = source * self._ratio
        return abs(target - expected) / np.sqrt(target + expected)

    def _total(
        self, sides: list[Bags], bins: list[Integers], targets: Integers | slice = slice(None)
    ) -> Floats:
        source, target, length = map(np.take, self._evidence, bins)
        # Each link is seen from both its ends.
        return (sides[0].total(source) + sides[1].total(target)[targets]) / 2 + length


def unrelated_share(scores: Floats, decoy_scores: Floats) -> float:
    """Half of all unrelated pairs score under the decoys' median, and hardly a translation does."""
    return min(2 * float(np.mean(scores < np.median(decoy_scores))), 1)


def threshold(scores: Floats, decoy_scores: Floats) -> float:
    """The score under which to drop a pair, by Bayes's rule: the cleaner a corpus, the lower."""
    share = max(unrelated_share(scores, decoy_scores), 1 / len(scores))
    if share > _HOPELESS and len(scores) >= _MIN_TO_CONDEMN:
        # Little was learned, so no score is far from zero. Keep only what no decoy reaches.
        return float(np.quantile(decoy_scores, 0.99))
    return min(math.log(_HARM * share), _MAX_SCORE)


def _bins(sides: list[tuple[Floats, ...]]) -> list[Integers]:
    return [
        np.ravel_multi_index(tuple(map(np.digitize, features, _WORD_EDGES)), _WORD_BINS)
        for features in sides
    ]


def _log_odds(real: Integers, false: Integers, shape: tuple[int, ...]) -> Floats:
    """Of each bin along the last axis, given its place on the others."""
    counts = (np.bincount(bins, minlength=np.prod(shape)) + _PRIOR for bins in (real, false))
    a, b = (n / n.sum(-1, keepdims=True) for n in (each.reshape(shape) for each in counts))
    return np.log(a / b).ravel()
