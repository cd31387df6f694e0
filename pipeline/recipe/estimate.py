"""How long training will take, from a few updates of the real model on made-up sentences."""

import math
import time
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch

from nmt.model.config import ModelConfig
from nmt.model.devices import explaining_memory, find_device
from nmt.model.network import Model
from nmt.speed.hardware import is_gpu
from nmt.text.lines import read_blocks, read_lines
from nmt.text.pieces import Pieces
from nmt.text.spelling import Spelling
from nmt.text.vocabulary import EOS, Vocabulary
from nmt.training.buckets import Integers
from nmt.training.distributed import ProcessGroup
from nmt.training.objective import Batch
from nmt.training.rehearsal import rehearsed
from nmt.training.update import LESS_MEMORY, Update
from pipeline.recipe import Recipe

_PROBE_SECONDS = 0.5
_SAMPLE = 2_000  # lines
_OVERHEAD = 1.2  # padding, validation and checkpoints


def expected_wait(
    recipe: Recipe, text: Sequence[Path], vocabularies: Sequence[Path], pieces: Path | None
) -> str:
    """A sentence for the user. `text` is the clean source and target."""
    tables: Sequence[Vocabulary] = list(map(Vocabulary.read, vocabularies))
    if pieces:
        tables = Spelling.of(Pieces.read(pieces), tables[1].words).tables()
    source, target = map(_lengths, text, tables)
    settings, pairs = recipe.train, len(source)
    rows = settings.batch_size * settings.accumulate
    updates = min(settings.epochs * math.ceil(pairs / rows), settings.max_steps or 1 << 62)
    config = ModelConfig(recipe.model, len(tables[0]), len(tables[1]), target.sum() / source.sum())
    rows, device = min(rows, pairs * settings.accumulate), find_device(recipe.device)
    usual = _made_up_batch(config, rows, round(source.mean()), round(target.mean()) + 1)
    largest = _made_up_batch(config, rows, int(source.max()), int(target.max()) + 1)
    on_device = torch.cuda.device(device) if device.type == "cuda" else nullcontext()
    with on_device, explaining_memory(LESS_MEMORY):
        update = Update(Model(config).initialize().to(device), settings, ProcessGroup())
        seconds = _OVERHEAD * updates * _time_update(update, usual, largest)
    hardware = "CPU" if device.type == "cpu" else "GPU"
    return f"Training takes {roughly(seconds)} in all on this {hardware}."


def roughly(seconds: float) -> str:
    for unit, size in ("days", 86_400), ("hours", 3_600), ("minutes", 60):
        if seconds >= 1.5 * size:
            return f"about {seconds / size:,.0f} {unit}"
    return "about a minute" if seconds >= 40 else "under a minute"


def _lengths(path: Path, table: Vocabulary) -> Integers:
    """Of each line, in about the number of ids that it will take."""
    blocks = ([line.count(" ") + 1 for line in block] for block in read_blocks(path))
    words = " ".join(islice(read_lines(path), _SAMPLE)).split()
    ids_a_word = sum(table.sizes(words)) / len(words)
    return (np.fromiter(chain.from_iterable(blocks), np.int64) * ids_a_word).round().astype(int)


def _made_up_batch(config: ModelConfig, rows: int, source: int, target: int) -> Batch:
    partition = config.settings.softmax_partition or config.target_words
    words = min(EOS + partition, config.target_words)
    return Batch(
        torch.randint(EOS, config.source_words, (rows, source)),
        torch.randint(EOS, words, (rows, target)),
        torch.randint(source, (rows, target)),
        torch.arange(words if words < config.target_words else 0),
    )


def _time_update(update: Update, usual: Batch, largest: Batch) -> float:
    """A GPU rehearses the largest batch, so that a shortage shows before anything is aligned."""
    on_gpu = is_gpu(update.device)
    apply = rehearsed(update, largest, lambda: torch.manual_seed(0)) if on_gpu else update
    for _ in range(1 + on_gpu):  # the first allocates, and the second records
        apply(usual)
    count, started = 0, time.monotonic()
    while not count or time.monotonic() - started < _PROBE_SECONDS:
        apply(usual)
        update.loss.item()  # wait for the device
        count += 1
    return (time.monotonic() - started) / count
