"""Tiny models and corpora for the tests of the model, training and search."""

from contextlib import suppress
from threading import Event
from typing import Literal, get_args, get_origin

import numpy as np
import torch

from nmt.errors import UserError
from nmt.model.config import ModelConfig
from nmt.model.network import Model
from nmt.settings.model import ModelSettings
from nmt.settings.presets import PRESETS
from nmt.settings.training import TrainSettings
from nmt.text.vocabulary import EOS
from nmt.training.buckets import UNLINKED, BucketedCorpus, Pairs, write_pairs
from nmt.training.checkpoints import Checkpoints
from nmt.training.distributed import ProcessGroup
from nmt.training.loop import Trainer
from nmt.training.objective import Batch

WORDS = 12  # ids 4 to 11 are ordinary words


def with_every_part(architectures):
    """Add one for each choice of a model setting that none of these makes."""
    for key, field in ModelSettings.model_fields.items():
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        for value in (False, True) if field.annotation is bool else choices:
            known = list(architectures.values())
            if all(getattr(ModelSettings.parse(each), key) != value for each in known):
                architectures[f"{key}={value}"] = next(_accepting(known, {key: value}))
    return architectures


def _accepting(architectures, change):
    for architecture in architectures:
        with suppress(UserError):
            ModelSettings.parse(architecture | change)
            yield architecture | change


# Parts that interact.
_COMBINATIONS = {
    "default": {},
    "stacked-tied": {"layers": 2, "tie_embeddings": True},
    "peephole-dot": {"cell": "peephole", "attention": "dot", "start": "encoder"},
    "cudnn-concat": {"cell": "cudnn-gru", "attention": "concat", "input_feeding": False},
    "repeated-sum": {"repeat_source": True, "summary": "sum", "feed_summary": True},
    "additive-plain": {"attention": "additive", "start": "zero"},
    "maxout-tied": {"output": "maxout", "tie_embeddings": True, "window": "local-p"},
    "rnmt-gru": {"preset": "rnmt", "cell": "gru", "embedding_size": 16, "heads": 2},
    "residual-luong": {"residual": True, "layers": 2, "reverse_source": True},
    "conv-gru": {"preset": "rctm1", "cell": "gru", "start": "summary"},
    "conv-lstm": {"preset": "rctm2", "cell": "lstm", "output": "maxout"},
}
ARCHITECTURES = with_every_part(_COMBINATIONS | {name: {"preset": name} for name in PRESETS})


def toy_model(seed=0, words=WORDS, source_words=None, **changes):
    small = {"embedding_size": 12, "hidden_size": 16, "dropout": 0.0, "window_radius": 2}
    if PRESETS.get(changes.get("preset"), {}).get("layers", 1) > 2:
        small["layers"] = 2
    torch.manual_seed(seed)
    settings = ModelSettings.parse(small | changes)
    model = Model(ModelConfig(settings, source_words or words, words)).initialize()
    for parameter in model.parameters():
        if not parameter.any():  # a weight of zero would hide mistakes in its use
            parameter.data.normal_(std=0.1)
    return model


def sentences(count, shortest=1, longest=9, seed=0, words=WORDS):
    generator = np.random.default_rng(seed)
    lengths = generator.integers(shortest, longest + 1, count)
    return [generator.integers(4, words, length).tolist() for length in lengths]


def toy_corpus(folder, sources, targets=None):
    """A corpus whose targets by default copy their sources, linked word for word."""
    pairs = list(zip(sources, targets or sources, strict=True))
    fields = (
        [(len(source), len(target) + 1) for source, target in pairs],
        [word for source, _ in pairs for word in source],
        [word for _, target in pairs for word in [*target, EOS]],
        [] if targets else [i for source in sources for i in [*range(len(source)), UNLINKED]],
    )
    folder.mkdir(parents=True, exist_ok=True)
    write_pairs(folder, [Pairs(*map(np.array, fields))])
    return BucketedCorpus(folder)


def batch_of(corpus, pairs, rows=None, to_bucket=False, partition=()):
    widths = corpus.widths[np.array(pairs)].max(0) if to_bucket else None
    arrays = corpus.padded(np.array(pairs), rows or len(pairs), widths)
    return Batch(*map(torch.from_numpy, arrays), torch.tensor(partition, dtype=torch.long))


def train(model, corpus, folder, validate=None, report=lambda record: None, stop=None, **settings):
    """Train, carrying on from any checkpoint in `folder`. Gives the trainer and the result."""
    chosen = TrainSettings(**{"batch_size": 16, "precision": "float32"} | settings)
    trainer = Trainer(model, corpus, chosen, 1, ProcessGroup())
    checkpoints = Checkpoints(folder, trainer.total_steps)
    trainer.resume(checkpoints)
    return trainer, trainer.train(checkpoints, validate, report, stop or Event())


def same_weights(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)
