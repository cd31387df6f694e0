"""How the corpora of a run are mixed in training."""

from operator import mul
from pathlib import Path

from nmt.errors import UserError
from nmt.training.mixture import Mixture
from pipeline.corpora.counts import read_corpora
from pipeline.corpora.settings import MixSettings

_MAX_FIRST_WEIGHT = 4


def mixture_of(counts: Path | None, settings: MixSettings) -> Mixture | None:
    """For the pairs that `clean` counted; None if they are one corpus."""
    if len(corpora := read_corpora(counts)) < 2:
        return None
    pairs = [corpus["kept"] for corpus in corpora]
    if not pairs[0]:
        raise UserError(f"No pair of {corpora[0]['name']} is left to train on. Name another first.")
    # Unless told otherwise, the first is read about as much as all the others together.
    given = settings.weights or (min(max(sum(pairs[1:]) / pairs[0], 1), _MAX_FIRST_WEIGHT),)
    weights = [*given, *[1] * (len(pairs) - len(given))]
    # An epoch has as many pairs as the corpora hold, so that weights leave the wait as it was.
    scale = sum(pairs) / sum(map(mul, pairs, weights))
    return Mixture(pairs, [weight * scale for weight in weights], settings.ending)
