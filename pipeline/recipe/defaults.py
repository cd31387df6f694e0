"""The numbers that a run chooses, by the size of its corpus and the kind of hardware."""

from math import inf
from typing import Any, NamedTuple


class _Row(NamedTuple):
    up_to: float  # target tokens in the corpus
    vocabulary: int  # words or pieces
    embedding: int
    hidden: int
    layers: int
    dropout: float
    consistency: float
    decay: float
    rate: float
    batch: int  # at most
    work: float  # target tokens to train on, over all epochs; this sets the wait


# On a CPU the wait is the limit, so the model stays small and large corpora get few epochs.
_CPU = (
    _Row(2e5, 5_000, 128, 256, 1, 0.3, 2, 0.2, 0.005, 64, 2.4e6),
    _Row(2e6, 10_000, 128, 256, 1, 0.25, 0, 0.1, 0.005, 128, 6e6),
    _Row(8e6, 15_000, 128, 256, 1, 0.1, 0, 0.05, 0.004, 128, 16e6),
    _Row(inf, 15_000, 128, 256, 1, 0.0, 0, 0.02, 0.004, 128, 32e6),
)
_GPU = (
    _Row(2e5, 5_000, 256, 512, 1, 0.4, 2, 0.2, 0.003, 64, 6e6),
    _Row(2e6, 15_000, 256, 512, 1, 0.3, 2, 0.2, 0.003, 128, 24e6),
    _Row(8e6, 20_000, 512, 512, 2, 0.3, 2, 0.1, 0.002, 128, 80e6),
    _Row(4e7, 30_000, 512, 512, 2, 0.2, 0, 0.05, 0.002, 128, 160e6),
    _Row(inf, 40_000, 512, 512, 2, 0.1, 0, 0.01, 0.002, 256, 600e6),
)
_MAX_EPOCHS = 40
_MIN_UPDATES = 2_000  # reached by smaller batches, as far as they go
_MIN_BATCH = 16
_GPU_PASS_TOKENS = 20_000  # with which every row fits a card of 8 GB, even in float32

# Choices that start with a key are left out when the user gives one of its settings.
YIELD_TO = {
    "model.": ("model.preset",),
    "tokenize.target_kind": ("tokenize.kind",),
    "train.learning_rate": ("train.optimizer", "model.preset", "model.hidden_size", "model.layers"),
    "train.weight_decay": ("train.optimizer",),
    "train.consistency": ("model.preset", "model.dropout"),
}


def suited_settings(pairs: int, target_tokens: int, *, gpu: bool) -> dict[str, Any]:
    """Settings by their dotted keys. The counts are of the whole training text, and not zero."""
    row = next(row for row in (_GPU if gpu else _CPU) if target_tokens <= row.up_to)
    epochs = min(max(round(row.work / target_tokens), 1), _MAX_EPOCHS)
    batch = row.batch
    while batch > _MIN_BATCH and epochs * pairs / batch < _MIN_UPDATES:
        batch //= 2
    memory = {"train.pass_tokens": _GPU_PASS_TOKENS} if gpu else {}
    return memory | {
        "vocab.size": row.vocabulary,
        "model.embedding_size": row.embedding,
        "model.hidden_size": row.hidden,
        "model.layers": row.layers,
        "model.tie_embeddings": True,
        "model.dropout": row.dropout,
        "train.batch_size": batch,
        "train.epochs": epochs,
        "train.patience": max(epochs, 5),  # much of the gain comes last, as the rate falls
        "train.learning_rate": row.rate,
        "train.weight_decay": row.decay,
        "train.consistency": row.consistency,
    }
