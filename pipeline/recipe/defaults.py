"""The numbers that a run chooses, by the size of its corpus and the kind of hardware."""

from collections.abc import Mapping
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


class _OpenCorpus(NamedTuple):
    up_to: float  # target tokens
    pieces: int
    widest: int
    core_minutes: float  # of training, unless the user says


class _OpenModel(NamedTuple):
    up_to: float  # core-minutes
    width: int
    rate: float
    batch_tokens: int  # on the target side
    tokens_a_minute: float  # on one core; it need only be about right


_OPEN_FROM = 2e5  # target tokens
_OPEN_EPOCHS, _OPEN_CORE_MINUTES = 3, 60  # pieces start more slowly, and need one or the other
_OPEN_CORPORA = (
    _OpenCorpus(5e5, 8_000, 256, 10),
    _OpenCorpus(2e6, 8_000, 384, 24),
    _OpenCorpus(8e6, 8_000, 512, 24),
    _OpenCorpus(inf, 12_000, 512, 24),
)
_OPEN_MODELS = (
    _OpenModel(12, 160, 0.005, 900, 7e5),
    _OpenModel(60, 192, 0.004, 900, 4.7e5),
    _OpenModel(400, 256, 0.003, 1_800, 3.3e5),
    _OpenModel(3_000, 384, 0.002, 3_600, 1.7e5),
    _OpenModel(inf, 512, 0.0015, 3_600, 1e5),
)
_OPEN_DROPOUT = ((2, 0.0), (16, 0.1), (50, 0.2), (inf, 0.3))  # by epochs
GPU_CORES = 100  # that a card is taken to be worth
_GPU_WORK = 25  # times a CPU's, unless the user says

EXPORT_FROM = 5e4  # target tokens; with fewer, exporting would be much of the wait
_MAX_EPOCHS = 40
_MIN_UPDATES = 2_000  # reached by smaller batches, as far as they go
_MIN_BATCH = 16
_GPU_PASS_TOKENS = 20_000  # with which every row fits a card of 8 GB, even in float32

# Choices that start with a key are left out when the user gives one of its settings.
YIELD_TO = {
    "export": ("model.preset", "model.encoder", "model.cell", "model.start"),
    "model.": ("model.preset",),
    "tokenize.target_kind": ("tokenize.kind",),
    "train.learning_rate": ("train.optimizer", "model.preset", "model.hidden_size", "model.layers"),
    "train.weight_decay": ("train.optimizer",),
    "train.normalize_by": ("train.optimizer", "train.clip_norm"),
    "train.clip_norm": ("train.optimizer", "train.normalize_by"),
    "train.init_spelling": ("model.init_range",),
    "train.consistency": ("model.preset", "model.dropout"),
    "train.epochs": ("minutes",),
    "train.patience": ("minutes",),
}
# Settings that ask for a model of words. So does any part of the model but those of `_ANY_MODEL`.
_OF_WORDS = (
    "vocab.size",
    "vocab.target_size",
    "tokenize.kind",
    "tokenize.target_kind",
    "rare.scheme",
    "train.optimizer",
)
_ANY_MODEL = ("embedding_size", "hidden_size", "layers", "dropout")


def suited_settings(pairs: int, target_tokens: int, *, gpu: bool) -> dict[str, Any]:
    """Settings by their dotted keys. The counts are of the whole training text, and not zero."""
    row = next(row for row in (_GPU if gpu else _CPU) if target_tokens <= row.up_to)
    epochs = min(max(round(row.work / target_tokens), 1), _MAX_EPOCHS)
    return (
        _schedule(pairs, epochs, row.batch, gpu)
        | _loss(5, target_tokens / pairs)
        | {
            "vocab.size": row.vocabulary,
            "model.embedding_size": row.embedding,
            "model.hidden_size": row.hidden,
            "model.layers": row.layers,
            "model.tie_embeddings": True,
            "model.dropout": row.dropout,
            "train.learning_rate": row.rate,
            "train.weight_decay": row.decay,
            "train.consistency": row.consistency,
        }
    )


def open_settings(
    pairs: int, target_tokens: int, *, gpu: bool, core_minutes: float | None
) -> dict[str, Any]:
    """The same for `rnmt` with pieces, sized to the time; or none, where words are the choice."""
    corpus = next(row for row in _OPEN_CORPORA if target_tokens <= row.up_to)
    time = core_minutes or corpus.core_minutes * (_GPU_WORK if gpu else 1)
    model = next(row for row in _OPEN_MODELS if time <= row.up_to or row.width == corpus.widest)
    epochs = max(round(time * model.tokens_a_minute / target_tokens), 1)
    hurried = epochs < _OPEN_EPOCHS and time < _OPEN_CORE_MINUTES
    if target_tokens <= _OPEN_FROM or hurried:
        return {}
    dropout = next(dropout for most, dropout in _OPEN_DROPOUT if epochs <= most)
    batch = 16 * max(round(model.batch_tokens * pairs / target_tokens / 16), 2)
    return (
        _schedule(pairs, epochs, batch, gpu)
        | _loss(1, target_tokens / pairs)
        | {
            "vocab.pieces": corpus.pieces,
            "model.preset": "rnmt",
            "model.embedding_size": model.width,
            "model.hidden_size": model.width,
            "model.dropout": dropout,
            "train.learning_rate": model.rate,
            "train.decay_after": 0,
            "train.weight_decay": 0.1 if dropout else 0.03,
            "train.alignment_weight": 0.05,
        }
    )


def allows_pieces(given: Mapping[str, Any]) -> bool:
    """Whether the user's settings, by their dotted keys, leave room for `open_settings`."""
    parts = {key.removeprefix("model.") for key in given if key.startswith("model.")}
    fits = given.get("model.preset") == "rnmt" or parts <= {*_ANY_MODEL}
    odd = any(given.get(f"model.{width}", 0) % 4 for width in _ANY_MODEL[:2])  # for four heads
    return fits and not odd and not given.keys() & {*_OF_WORDS}


def _loss(clip_per_token: float, length: float) -> dict[str, Any]:
    """A batch has sentences of one length. Divided by its tokens, long ones would count less."""
    return {"train.normalize_by": "sentence", "train.clip_norm": round(clip_per_token * length)}


def _schedule(pairs: int, epochs: int, batch: int, gpu: bool) -> dict[str, Any]:
    while batch > _MIN_BATCH and epochs * pairs / batch < _MIN_UPDATES:
        batch //= 2
    memory = {"train.pass_tokens": _GPU_PASS_TOKENS} if gpu else {}
    return memory | {
        "train.batch_size": batch,
        "train.init_spelling": 2.0,
        "train.epochs": epochs,
        "train.patience": max(epochs, 5),  # much of the gain comes last, as the rate falls
    }
