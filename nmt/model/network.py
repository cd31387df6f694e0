"""The whole model: embeddings, an encoder, the decoder and the output layer."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmt.model.config import ModelConfig
from nmt.model.convolutional import GatedRecursiveEncoder, NgramConvolution, SentenceConvolution
from nmt.model.decoders import DECODERS
from nmt.model.decoders.base import Memory, State
from nmt.model.encoder import Encoded, Encoder
from nmt.model.recurrent import RecurrentEncoder
from nmt.model.residual import ResidualEncoder
from nmt.settings.model import ModelSettings
from nmt.text.vocabulary import BOS, PAD

Weights = Mapping[str, Tensor]
_ENCODERS: dict[str, Callable[[ModelSettings], Encoder]] = {
    "bidirectional": RecurrentEncoder,
    "unidirectional": RecurrentEncoder,
    "grconv": GatedRecursiveEncoder,
    "conv-sentence": SentenceConvolution,
    "conv-ngram": NgramConvolution,
}


class Unrolled(NamedTuple):
    outputs: Tensor  # [T, B, O]
    embedded: Tensor  # [T, B, E], the word before each position
    attention: Tensor | None  # [T, B, S]


class Model(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        """Build a model that still needs `initialize` or `load_state_dict`."""
        super().__init__()
        self.config, settings = config, config.settings
        embedding_size = settings.embedding_size
        source, target = (
            nn.Parameter(torch.empty(words, embedding_size))
            for words in (config.source_words, config.target_words)
        )
        self.source_embeddings = None if config.shares_embeddings else source
        self.target_embeddings = source if config.shares_embeddings else target
        self.dropout = nn.Dropout(settings.dropout)
        self.encoder = (ResidualEncoder if settings.residual else _ENCODERS[settings.encoder])(
            settings
        )
        self.decoder = DECODERS[settings.decoder](settings, self.encoder)

        self.maxout = self.narrow = self.softmax = None
        size = self.decoder.output_size
        if settings.output == "maxout":
            units = embedding_size if settings.tie_embeddings else settings.hidden_size // 2
            self.maxout, size = nn.Linear(size + embedding_size, 2 * units), units
        elif settings.tie_embeddings and size != embedding_size:
            self.narrow = nn.Linear(size, embedding_size, bias=False)
        if not settings.tie_embeddings:
            self.softmax = nn.Parameter(torch.empty(config.target_words, size))
        self.softmax_bias = nn.Parameter(torch.zeros(config.target_words))

    @torch.no_grad()
    def initialize(self, target_counts: Tensor | None = None) -> "Model":
        """Draw first weights. Given each word's count, start by predicting its frequency."""
        if target_counts is not None:
            self.softmax_bias.copy_(target_counts.float().log1p().log_softmax(0))
        for table in (self.source_embeddings, self.target_embeddings, self.softmax):
            if table is not None:
                table.normal_(std=table.shape[1] ** -0.5)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                layer.weight.normal_(std=layer.in_features**-0.5)
        if limit := self.config.settings.init_range:
            for parameter in self.parameters():
                parameter.uniform_(-limit, limit)
        return self

    @classmethod
    def with_weights(cls, config: ModelConfig, weights: Weights) -> "Model":
        """A model that uses these very tensors, on their device."""
        model = cls(config)
        model.load_state_dict(weights, assign=True)
        return model

    @property
    def softmax_weight(self) -> Tensor:  # [V, F]
        if self.config.shares_embeddings:
            return self.target_embeddings[: self.config.target_words]
        return self.target_embeddings if self.softmax is None else self.softmax

    def embed(self, table: Tensor | None, words: Tensor) -> Tensor:
        table = self.target_embeddings if table is None else table
        # Scaled up so that the table, small enough to serve as softmax weights, gives unit inputs.
        scale = 1 if self.config.settings.init_range else table.shape[1] ** 0.5
        return self.dropout(F.embedding(words, table) * scale)

    def encode(self, source: Tensor) -> Encoded:
        return self.encoder(self.embed(self.source_embeddings, source), source != PAD)

    def start(self, source: Tensor, target_lengths: Tensor, steps: int) -> tuple[State, Memory]:
        return self.decoder.start(self.encode(source), target_lengths, steps)

    def features(self, outputs: Tensor, embedded: Tensor) -> Tensor:
        """What the softmax reads, from the decoder's outputs and the words before them."""
        if self.maxout:
            pairs = self.maxout(torch.cat([outputs, embedded], -1))
            return torch.maximum(*pairs.chunk(2, -1))
        return self.narrow(outputs) if self.narrow else outputs

    def forward(self, source: Tensor, target: Tensor) -> Unrolled:
        """Run the decoder along known targets [B, T], which end with the end symbol."""
        state, memory = self.start(source, (target != PAD).sum(1), target.shape[1])
        previous = F.pad(target[:, :-1], (1, 0), value=BOS).T
        embedded = self.embed(self.target_embeddings, previous)
        outputs, attention = self.decoder(embedded, state, memory)
        return Unrolled(outputs, embedded, attention)
