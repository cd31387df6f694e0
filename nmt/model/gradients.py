"""How far back a gradient reaches through a recurrent cell (Pascanu et al. 2013)."""

from collections.abc import Sequence

import torch

from nmt.model.network import Model
from nmt.model.recurrent import RecurrentEncoder

_MAX_SENTENCES = 200
_MAX_LENGTH = 50


def gradient_by_distance(model: Model, sources: Sequence[Sequence[int]]) -> list[float]:
    """The gradient of the encoder's last state with respect to the word read 0, 1, 2... steps
    earlier: its median norm over the longest twentieth of `sources`, as a share of the first's.

    It is taken in the first layer, along a random direction of the state, which includes an
    LSTM's cell where the decoder starts from it. An encoder that is not recurrent has none.
    """
    longest = sorted(sources, key=len)[-min(len(sources) // 20 + 1, _MAX_SENTENCES) :]
    length = min(len(longest[0]), _MAX_LENGTH)  # the same sentences count at every distance
    if not isinstance(model.encoder, RecurrentEncoder) or length < 2:
        return []
    step = -1 if model.config.settings.reverse_source else 1
    words = torch.tensor([ids[::step][:length] for ids in longest]).T  # [S, B]
    embedded = model.eval().embed(model.source_embeddings, words).detach().requires_grad_()
    last = torch.cat([part[-1] for part in model.encoder.forwards[0](embedded)], -1)
    direction = torch.randn(last.shape, generator=torch.Generator().manual_seed(0))
    (gradient,) = torch.autograd.grad(last, embedded, direction)
    sizes = gradient.double().norm(dim=-1).median(1).values.flip(0)
    return (sizes / sizes[0]).tolist() if sizes[0] > 0 else []
