"""Dropout that cuts four draws from each random number, which a CPU makes one at a time."""

import torch
from torch import Tensor, nn

_DRAWS = 1 << 16


class SlicedDropout(nn.Dropout):
    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.p):
            return inputs
        bits = torch.empty(-(-inputs.numel() // 4), dtype=torch.int64).random_(-(1 << 63), None)
        draws = bits.view(torch.int16)[: inputs.numel()].view(inputs.shape)
        dropped = int(self.p * _DRAWS)
        kept = draws.ge_(dropped - _DRAWS // 2).to(inputs.dtype)
        return inputs * kept.mul_(_DRAWS / (_DRAWS - dropped))
