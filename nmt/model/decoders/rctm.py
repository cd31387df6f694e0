"""Kalchbrenner and Blunsom 2013, section 4: RCTM II is told how long its translation will be.

The encoder's 4-grams are unfolded into one column for each of that many target positions.
"""

import torch
from torch import Tensor

from nmt.model.decoders.base import Decoded
from nmt.model.decoders.stacked import Stack, StackedDecoder, for_each_hypothesis
from nmt.model.encoder import Encoded, Encoder
from nmt.model.recurrent import take
from nmt.settings.model import ModelSettings

_Memory = tuple[Tensor, Tensor | None]  # the columns [B, T, W], and any summary


class RCTMDecoder(StackedDecoder):
    needs_length = True

    def __init__(self, settings: ModelSettings, encoder: Encoder) -> None:
        super().__init__(settings, encoder, fed_size=encoder.width)

    def start(self, encoded: Encoded, target_lengths: Tensor, steps: int) -> tuple[Stack, _Memory]:
        assert encoded.unfold
        stack, summary = self.first_state(encoded)
        return stack, (encoded.unfold(target_lengths, steps), summary)

    def step(self, word: Tensor, state: Stack, memory: _Memory) -> tuple[Decoded, Stack]:
        columns, summary = memory
        positions = state.position.view(len(columns), -1).T  # [K, B]
        column = take(columns.transpose(0, 1), positions).transpose(0, 1).flatten(0, 1)
        fed = [column, *for_each_hypothesis(summary, word.shape[0])]
        stack = self.recur(word, fed, state)
        return self.emit(stack, fed), stack

    def length_log_probability(self, expected: Tensor, target_lengths: Tensor) -> Tensor:
        """Poisson."""
        words = target_lengths - 1
        return words * expected.log() - expected - torch.lgamma(words + 1)
