"""How far a match should overrule a model, from 0 to 1.

Two sentences that share only common words are alike by chance, and a model knows those words
better than any one example does. So rare words count, and so does the model's own doubt. A
match that stands far out from the rest of the memory is no accident, whatever its words.
"""

import math
from collections.abc import Sequence

from nmt.memory.mending import shared_words, similarity
from nmt.text.vocabulary import Vocabulary

# Chosen on the dev sets of OmegaT's memory, where matches help, and of Multi30k, where none do.
# A word's rarity is the logarithm of its rank.
LEAST_SIMILARITY = 0.3
LEAST_TRUST = 0.2
_WEIGHTLESS = 3.0  # up to this rarity, a word counts for nothing in the share that is the same
_BY_CHANCE = 2.7  # the mean rarity of shared words from which trust starts to grow
_UNSURE = 0.6  # nats a token, from which the model's own translation no longer lowers it
_STANDING_OUT = 0.1  # the lead in similarity over chance from which that alone earns trust
_USUAL_CHANCE = 0.5  # at least, since a small memory shows none
_FULL_LEAD = 0.5


class Trust:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._rarities = {word: math.log(rank) for rank, word in enumerate(vocabulary.words, 2)}
        self._unknown = math.log(len(self._rarities) + 2)

    def __call__(
        self, match: Sequence[str], source: Sequence[str], cost: float, chance: float = 0
    ) -> float:
        """`cost` is the negative log-probability of a token of the model's own translation, and
        `chance` a similarity that several other pairs reach.
        """
        if (alike := similarity(match, source)) == 1 or alike < LEAST_SIMILARITY:
            return float(alike == 1)
        theirs, ours = ([self._rarities.get(w, self._unknown) for w in s] for s in (match, source))
        shared = [ours[k] for k in shared_words(match, source).values()]
        share = _weight(shared) / max(_weight(theirs), _weight(ours), 1e-3)
        rare = min(max(sum(shared) / len(shared) - _BY_CHANCE, 0), 1)
        lead = (alike - max(chance, _USUAL_CHANCE) - _STANDING_OUT) / (_FULL_LEAD - _STANDING_OUT)
        return min(
            max(share * rare * min(cost / _UNSURE, 1), lead), 0.99
        )  # 1 is for the same words


def _weight(rarities: Sequence[float]) -> float:
    return sum(rarity - _WEIGHTLESS for rarity in rarities if rarity > _WEIGHTLESS)
