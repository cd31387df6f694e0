"""Luong et al. 2015, section 3: run the cells, then attend from the new state."""

import torch
from torch import Tensor, nn

from nmt.model.attention import Attended
from nmt.model.decoders.base import Decoded
from nmt.model.decoders.stacked import Stack, StackedDecoder, for_each_hypothesis
from nmt.model.encoder import Encoded, Encoder
from nmt.settings.model import ModelSettings

_State = tuple[Stack, Tensor]  # with the latest attentional state
_Memory = tuple[Attended, Tensor | None]


class LuongDecoder(StackedDecoder):
    attends = True

    def __init__(self, settings: ModelSettings, encoder: Encoder) -> None:
        size = settings.hidden_size
        super().__init__(settings, encoder, fed_size=size * settings.feeds_input)
        self.combine = nn.Linear(encoder.width + size, size)
        self.output_size, self.feeds_input = size, settings.feeds_input

    def start(self, encoded: Encoded, target_lengths: Tensor, steps: int) -> tuple[_State, _Memory]:
        stack, summary = self.first_state(encoded)
        source = self.attention.remember(encoded.states, encoded.mask)
        return (stack, torch.zeros_like(stack.top)), (source, summary)

    def step(self, word: Tensor, state: _State, memory: _Memory) -> tuple[Decoded, _State]:
        (before, attentional), (source, summary) = state, memory
        fed = for_each_hypothesis(summary, word.shape[0])
        if self.feeds_input:  # section 3.3
            fed.append(attentional)
        stack = self.recur(word, fed, before)
        context, weights = self.attention(stack.top, source, before.position)
        attentional = self.dropout(self.combine(torch.cat([context, stack.top], -1)).tanh())
        return Decoded(attentional, weights), (stack, attentional)
