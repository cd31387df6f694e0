"""Bahdanau et al. 2015, section 3.1: attend from the previous state, and feed the cell the context.

Charniak's attention by position alone goes in the same order.
"""

import torch
from torch import Tensor, nn

from nmt.model.attention import Attended
from nmt.model.decoders.base import Decoded
from nmt.model.decoders.stacked import Stack, StackedDecoder, for_each_hypothesis
from nmt.model.encoder import Encoded, Encoder
from nmt.settings.model import ModelSettings

_Memory = tuple[Attended, Tensor | None]


class BahdanauDecoder(StackedDecoder):
    attends = True

    def __init__(self, settings: ModelSettings, encoder: Encoder) -> None:
        super().__init__(settings, encoder, fed_size=encoder.width)
        size, self.combine = settings.hidden_size, None
        # The paper's output reads the context. Without its maxout layer, this one does.
        if settings.attention == "additive" and settings.output != "maxout":
            self.combine = nn.Linear(encoder.width + size, size)

    def start(self, encoded: Encoded, target_lengths: Tensor, steps: int) -> tuple[Stack, _Memory]:
        stack, summary = self.first_state(encoded)
        return stack, (self.attention.remember(encoded.states, encoded.mask), summary)

    def step(self, word: Tensor, state: Stack, memory: _Memory) -> tuple[Decoded, Stack]:
        source, summary = memory
        context, weights = self.attention(state.top, source, state.position)
        fed = [context, *for_each_hypothesis(summary, word.shape[0])]
        stack = self.recur(word, fed, state)
        if not self.combine:
            return self.emit(stack, fed, weights), stack
        output = self.combine(torch.cat([context, stack.top], -1)).tanh()
        return Decoded(self.dropout(output), weights), stack
