"""Settings for the optimiser, the schedule and validation."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from nmt.settings.base import Section

_USUAL_RATES = {"adam": 0.002, "sgd": 1.0, "adadelta": 1.0}


class TrainSettings(Section):
    epochs: PositiveInt = 10
    """Passes over the training pairs. Raising it continues from the last checkpoint."""
    max_steps: PositiveInt | None = None
    """Make at most this many updates."""
    batch_size: PositiveInt = 64
    """Sentences in a batch, on each device."""
    accumulate: PositiveInt = 1
    """Batches whose gradients are added up for one update."""
    pass_tokens: PositiveInt | None = None
    """A batch of more source and target tokens than this is done in parts, which bounds memory."""
    optimizer: Literal["adam", "sgd", "adadelta"] = "adam"
    """The update rule."""
    learning_rate: PositiveFloat | None = None
    """The peak rate; unset, it is 0.002 for Adam and 1 for SGD and Adadelta."""
    schedule: Literal["linear", "halving", "constant"] | None = None
    """How the rate falls; unset, Adam's falls linearly, SGD's halves and Adadelta's stays."""
    warmup_steps: NonNegativeInt = 200
    """Updates over which the rate rises from zero, but at most a tenth of all."""
    decay_after: NonNegativeFloat | None = None
    """Epochs at the peak rate before it starts to fall; unset, half of the training."""
    halve_every: PositiveFloat = 1.0
    """Epochs between halvings."""
    weight_decay: NonNegativeFloat = 0.0
    """Shrinks the weights at each update; with Adam, by this times the rate (AdamW)."""
    clip_norm: PositiveFloat = 5.0
    """Largest norm of the whole gradient."""
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    """Probability spread evenly over the vocabulary in each training target."""
    consistency: NonNegativeFloat = 0.0
    """Read each pair twice, with two dropouts, and pull the predictions together this hard."""
    normalize_by: Literal["token", "sentence"] = "token"
    """What the summed loss is divided by."""
    alignment_weight: NonNegativeFloat = 0.5
    """Weight of a loss that pulls attention towards the word links, where there are both."""
    validate_every: PositiveInt | None = None
    """Updates between validations; unset, each epoch ends with one."""
    select_by: Literal["bleu", "perplexity", "exact"] = "bleu"
    """The dev figure that picks the best checkpoint; `exact` is the share of perfect lines."""
    patience: PositiveInt = 5
    """Stop after this many validations in a row with neither a better figure nor perplexity."""
    average: PositiveInt = 1
    """Also validate the mean of this many latest checkpoints, and keep it when it is best."""
    checkpoint_minutes: PositiveFloat = 5.0
    """Longest time between checkpoints."""
    init_from: str | None = None
    """A model folder to fine-tune. Its architecture, tokenizers and vocabularies are kept."""
    init_spelling: NonNegativeFloat = 0.0
    """Weight of a token's character n-grams in its first embedding, where chance has 1."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Precision of matrix products; `auto` is bfloat16 where the processor has it built in."""
    capture: bool = True
    """On a GPU, replay one CUDA graph for each length bucket."""

    @property
    def peak_rate(self) -> float:
        return self.learning_rate or _USUAL_RATES[self.optimizer]

    @property
    def decay(self) -> str:
        usual = {"adam": "linear", "sgd": "halving", "adadelta": "constant"}
        return self.schedule or usual[self.optimizer]
