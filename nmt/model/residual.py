"""Residual connections with layer normalisation, and the recurrent encoder that has them."""

import torch
from torch import Tensor, nn

from nmt.model.recurrent import RecurrentEncoder
from nmt.settings.model import ModelSettings


class LockedDropout(nn.Dropout):
    """One mask for all the positions of a sentence [B, T, H] (Gal and Ghahramani 2016)."""

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs * super().forward(torch.ones_like(inputs[:, :1]))


class AddAndNorm(nn.Module):
    def __init__(self, size: int, dropout: float, *, recurrent: bool = False) -> None:
        super().__init__()
        self.dropout, self.norm = LockedDropout(dropout), nn.LayerNorm(size)
        self.gain = 2 if recurrent else 1  # a cell's states are small beside normalised inputs

    def forward(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """Both are [B, T, ...]. Inputs of another width, as embeddings may be, are not added."""
        outputs = self.dropout(outputs)
        if inputs.shape == outputs.shape:
            outputs = torch.add(inputs.to(outputs.dtype), outputs, alpha=self.gain)
        return self.norm(outputs)


class ResidualEncoder(RecurrentEncoder):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self.joins = nn.ModuleList(
            AddAndNorm(self.width, settings.dropout, recurrent=True) for _ in self.forwards
        )

    def join(self, layer: int, inputs: Tensor, outputs: Tensor) -> Tensor:
        return self.joins[layer](inputs.transpose(0, 1), outputs.transpose(0, 1)).transpose(0, 1)
