"""The architecture: a choice of cell, encoder, summary, attention and output layer."""

from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from nmt.settings.base import Section
from nmt.settings.presets import PRESETS, PresetName

CellName = Literal["lstm", "peephole", "gru", "cudnn-gru", "vanilla"]
EncoderName = Literal["bidirectional", "unidirectional", "grconv", "conv-sentence", "conv-ngram"]
AttentionName = Literal[
    "general", "dot", "concat", "location", "additive", "position", "multi-head", "none"
]
DecoderName = Literal["plain", "bahdanau", "luong", "rctm", "rnmt"]


class ModelSettings(Section):
    preset: PresetName | None = None
    """Start from a published architecture; other model settings override it."""
    embedding_size: PositiveInt = 256
    """Width of word embeddings."""
    hidden_size: int = Field(512, ge=2)
    """Width of recurrent states."""
    layers: PositiveInt = 1
    """Stacked recurrent layers on each side."""
    cell: CellName = "lstm"
    """The recurrent unit of both sides."""
    encoder: EncoderName = "bidirectional"
    """What reads the source."""
    halve_directions: bool = True
    """Give each direction of a bidirectional encoder half the hidden size, not all of it."""
    residual: bool = False
    """Add each layer of a recurrent encoder to its input, and normalise the sum."""
    reverse_source: bool = False
    """Read the source from its last word to its first."""
    repeat_source: bool = False
    """Read the source twice, and attend to the second reading."""
    summary: Literal["mean", "sum", "last", "backward"] = "mean"
    """How a recurrent encoder's states become one vector; `backward` is that direction's last."""
    start: Literal["summary", "encoder", "zero"] = "summary"
    """The decoder's first state: made from the summary, copied layer by layer, or zero."""
    feed_summary: bool = False
    """Give the decoder the summary at every step."""
    attention: AttentionName = "general"
    """How source words are scored at each step."""
    heads: PositiveInt = 4
    """Heads of `multi-head` attention."""
    window: Literal["global", "local-m", "local-p"] = "global"
    """Attend everywhere, around the target position, or around a predicted position."""
    window_radius: PositiveInt = 10
    """Words on each side of a local window's centre."""
    input_feeding: bool | None = None
    """Feed each attentional state to the next step; on wherever the attention allows it."""
    max_positions: PositiveInt = 100
    """Source positions that location and position attention, and `conv-sentence`, can read."""
    output: Literal["plain", "maxout"] = "plain"
    """The layer under the softmax."""
    tie_embeddings: bool = False
    """Use the target embeddings as the softmax weights."""
    softmax_partition: PositiveInt | None = None
    """Train the softmax over partitions of this many target words, not the whole vocabulary."""
    dropout: float = Field(0.3, ge=0, lt=1)
    """Dropout on embeddings, between layers and on the output."""
    init_range: PositiveFloat | None = None
    """Draw all first weights uniformly from plus or minus this, whatever their layer's width."""

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        if isinstance(values, dict) and isinstance(values.get("preset"), str):
            return PRESETS.get(values["preset"], {}) | values
        return values

    @model_validator(mode="after")
    def _refuse_nonsense(self) -> Self:
        if conflicts := list(self._conflicts()):
            raise ValueError("\n".join(conflicts))
        return self

    @property
    def recurrent_encoder(self) -> bool:
        return self.encoder in ("bidirectional", "unidirectional")

    @property
    def directions(self) -> int:
        return 2 if self.encoder == "bidirectional" else 1

    @property
    def direction_size(self) -> int:
        return self.hidden_size // self.directions if self.halve_directions else self.hidden_size

    @property
    def decoder(self) -> DecoderName:
        """Luong's scores query the current state; the others attend before the cell runs."""
        if self.attention == "none":
            return "rctm" if self.encoder == "conv-ngram" else "plain"
        if self.attention == "multi-head":
            return "rnmt"
        return "bahdanau" if self.attention in ("additive", "position") else "luong"

    @property
    def feeds_input(self) -> bool:
        return self.decoder == "luong" and self.input_feeding is not False

    def _conflicts(self) -> Iterator[str]:
        encoder, attention = f"model.encoder={self.encoder}", f"model.attention={self.attention}"
        if not self.recurrent_encoder:
            if self.attention != "none":
                yield f"{encoder} has no state a word to attend to. Set model.attention=none."
            if self.start == "encoder":
                yield f"{encoder} has no final state to copy. Set model.start=summary or zero."
            if self.reverse_source or self.repeat_source:
                yield f"{encoder} reads all words at once, so it cannot reverse or repeat them."
            if self.residual:
                yield f"model.residual joins recurrent layers, and {encoder} has none."
        elif self.direction_size * self.directions != self.hidden_size and (
            self.attention == "dot" or self.start == "encoder"
        ):
            yield (
                "model.attention=dot and model.start=encoder need encoder states as wide as the "
                "decoder's. Set model.halve_directions=true and an even model.hidden_size."
            )
        if self.summary == "backward" and self.encoder != "bidirectional":
            yield f"model.summary=backward needs a backward direction, and {encoder} has none."
        if self.decoder != "luong":
            needs = f"general, dot, concat or location attention, not {attention}"
            if self.input_feeding:
                yield f"model.input_feeding passes on the attentional state of {needs}."
            if self.window != "global":
                yield f"model.window={self.window} narrows {needs}."
        if self.decoder == "rnmt":
            if self.start != "zero" or self.feed_summary:
                yield f"{attention} reads no summary. Set model.start=zero, and feed none."
            if self.hidden_size % self.heads:
                yield f"model.hidden_size must be a multiple of model.heads={self.heads}."
        blind = self.attention == "none" and self.start == "zero" and not self.feed_summary
        if blind and self.decoder != "rctm":
            yield (
                "With model.attention=none and model.start=zero the decoder never sees the "
                "source. Change one, or set model.feed_summary=true."
            )
