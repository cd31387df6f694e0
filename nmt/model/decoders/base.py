"""All that training and search know of a decoder."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from nmt.model.encoder import Encoded, Encoder
from nmt.settings.model import ModelSettings

# Tensors, in any nesting of tuples. A state has a row for each of N hypotheses. A memory has one
# for each of B sentences, which its hypotheses share, and never changes.
State = Any
Memory = Any


class Decoded(NamedTuple):
    output: Tensor  # [..., O], what the output layer reads
    attention: Tensor | None  # [..., S]


class Decoder(nn.Module):
    """No method may read a tensor's value on the host, so that all can be captured as graphs."""

    attends = False
    needs_length = False  # whether it models a translation given its length
    stepwise = True  # whether training loops over the step
    input: nn.Module  # the part of a step that depends on the previous word's embedding alone
    input_size: int  # of what that gives
    output_size: int

    def __init__(self, settings: ModelSettings, encoder: Encoder) -> None:
        super().__init__()
        self.settings = settings

    def start(self, encoded: Encoded, target_lengths: Tensor, steps: int) -> tuple[State, Memory]:
        """Prepare for at most `steps`. Lengths count the end, and matter only if `needs_length`."""
        raise NotImplementedError

    def step(self, word: Tensor, state: State, memory: Memory) -> tuple[Decoded, State]:
        """Advance N hypotheses. `word` is `self.input` of their latest words' embeddings."""
        raise NotImplementedError

    def forward(self, embedded: Tensor, state: State, memory: Memory) -> Decoded:
        """Read whole known targets [T, B, E]."""
        outputs, attention = [], []
        for word in self.input(embedded).unbind():
            (output, weights), state = self.step(word, state, memory)
            outputs.append(output)
            attention.append(weights)
        return Decoded(torch.stack(outputs), torch.stack(attention) if self.attends else None)  # type: ignore[arg-type]

    def length_log_probability(self, expected: Tensor, target_lengths: Tensor) -> Tensor:
        """Of each length, given the `expected` number of words; zero unless `needs_length`."""
        return torch.zeros_like(expected)
