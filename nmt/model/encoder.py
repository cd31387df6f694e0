"""All that a decoder knows of an encoder."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from nmt.model.cells import CellState


class Encoded(NamedTuple):
    states: Tensor  # [B, S, W], in the words' original order
    summary: Tensor  # [B, W]
    mask: Tensor  # [B, S]
    finals: tuple[CellState, ...] = ()  # of each layer, where the decoder starts from them
    unfold: Callable[[Tensor, int], Tensor] | None = None  # to target lengths, for so many steps


class Encoder(nn.Module):
    """Called with embeddings [B, S, E] and a mask [B, S], it gives an `Encoded`."""

    width: int
    summary_size: int
