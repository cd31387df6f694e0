"""No attention. The source sets the first state (Sutskever et al. 2014), or its summary enters
every step (Cho et al. 2014a, and RCTM I), or both.
"""

from torch import Tensor

from nmt.model.decoders.base import Decoded
from nmt.model.decoders.stacked import Stack, StackedDecoder, for_each_hypothesis
from nmt.model.encoder import Encoded


class PlainDecoder(StackedDecoder):
    def start(
        self, encoded: Encoded, target_lengths: Tensor, steps: int
    ) -> tuple[Stack, Tensor | None]:
        return self.first_state(encoded)

    def step(self, word: Tensor, state: Stack, memory: Tensor | None) -> tuple[Decoded, Stack]:
        fed = for_each_hypothesis(memory, len(word))
        stack = self.recur(word, fed, state)
        return self.emit(stack, fed), stack
