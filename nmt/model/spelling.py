"""First embeddings in which tokens that are spelled alike are alike.

A rare form then starts near its commoner relatives, and a name near itself in the other language.
Each character n-gram gets a random vector, and a token the sum of its own, as in fastText.
"""

from collections.abc import Sequence
from itertools import accumulate, chain

import torch
import torch.nn.functional as F
from torch import Tensor

from nmt.model.network import Model

_LENGTHS = (2, 3, 4)


@torch.no_grad()
def add_spelling(model: Model, source: Sequence[str], target: Sequence[str], weight: float) -> None:
    """Mix it into the random embeddings of these tokens, whose lengths stay about the same."""
    tables = [(model.source_embeddings, source), (model.target_embeddings, target)]
    tables = [(model.target_embeddings, source)] if model.config.shares_embeddings else tables
    tokens = [token for _, own in tables for token in own]
    vectors = _vectors(tokens, model.config.settings.embedding_size)
    for (table, _), spelled in zip(tables, vectors.split([len(x) for _, x in tables]), strict=True):
        assert table is not None
        lengths = table.norm(dim=1, keepdim=True)
        table.copy_(lengths * F.normalize(table / lengths + weight * spelled))


def _vectors(tokens: Sequence[str], width: int) -> Tensor:
    ids: dict[str, int] = {}
    bags = [
        [ids.setdefault(x[at : at + n], len(ids)) for n in _LENGTHS for at in range(len(x) - n + 1)]
        for x in (f"{token.lower()} " for token in tokens)
    ]
    grams, starts = list(chain(*bags)), list(accumulate(map(len, bags[:-1]), initial=0))
    vectors = torch.randn(len(ids), width)
    return F.normalize(F.embedding_bag(torch.tensor(grams), vectors, torch.tensor(starts)))
