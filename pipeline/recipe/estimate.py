"""How long training will take, from a few updates of the real model on made-up sentences."""

import math
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import torch

from nmt.model.config import ModelConfig
from nmt.model.devices import explaining_memory, find_device
from nmt.model.network import Model
from nmt.speed.graphs import Captured, CudaRecorder
from nmt.text.lines import read_blocks
from nmt.text.vocabulary import EOS
from nmt.training.distributed import ProcessGroup
from nmt.training.objective import Batch
from nmt.training.update import Update
from pipeline.recipe import Recipe

_PROBE_SECONDS = 0.5
_OVERHEAD = 1.2  # padding, validation and checkpoints


def expected_wait(recipe: Recipe, text: Sequence[Path], vocabularies: Sequence[Path]) -> str:
    """A sentence for the user. `text` is the clean source and target."""
    (pairs, source_tokens), (_, target_tokens) = map(_count, text)
    settings = recipe.train
    rows = settings.batch_size * settings.accumulate
    updates = min(settings.epochs * math.ceil(pairs / rows), settings.max_steps or 1 << 62)
    source_words, target_words = (EOS + 1 + _count(path)[0] for path in vocabularies)
    config = ModelConfig(recipe.model, source_words, target_words, target_tokens / source_tokens)
    lengths = round(source_tokens / pairs), round(target_tokens / pairs) + 1
    batch = _made_up_batch(config, min(rows, pairs * settings.accumulate), *lengths)
    device = find_device(recipe.device)
    with explaining_memory("Halve train.batch_size and double train.accumulate."):
        seconds = _OVERHEAD * updates * _time_update(recipe, config, batch, device)
    hardware = "CPU" if device.type == "cpu" else "GPU"
    return f"Training takes {roughly(seconds)} in all on this {hardware}."


def roughly(seconds: float) -> str:
    for unit, size in ("days", 86_400), ("hours", 3_600), ("minutes", 60):
        if seconds >= 1.5 * size:
            return f"about {seconds / size:,.0f} {unit}"
    return "about a minute" if seconds >= 40 else "under a minute"


def _count(path: Path) -> tuple[int, int]:
    """Lines and tokens."""
    lines = spaces = 0
    for block in read_blocks(path):
        lines += len(block)
        spaces += "".join(block).count(" ")
    return lines, lines + spaces


def _made_up_batch(config: ModelConfig, rows: int, source: int, target: int) -> Batch:
    partition = config.settings.softmax_partition or config.target_words
    words = min(EOS + partition, config.target_words)
    return Batch(
        torch.randint(EOS, config.source_words, (rows, source)),
        torch.randint(EOS, words, (rows, target)),
        torch.randint(source, (rows, target)),
        torch.arange(words if words < config.target_words else 0),
    )


def _time_update(recipe: Recipe, config: ModelConfig, batch: Batch, device: torch.device) -> float:
    on_gpu, batch = device.type == "cuda", Batch(*(part.to(device) for part in batch))
    with torch.cuda.device(device) if on_gpu else nullcontext():
        model = Model(config).initialize().to(device).train()
        update = Update(model, recipe.train, ProcessGroup(), fixed_shapes=on_gpu)
        captured = on_gpu and recipe.train.capture
        apply = Captured(update, device, CudaRecorder()) if captured else update
        for _ in range(1 + captured):  # the first allocates, and the second records
            apply(batch)
        count, started = 0, time.monotonic()
        while not count or time.monotonic() - started < _PROBE_SECONDS:
            apply(batch)
            update.loss.item()  # wait for the device
            count += 1
        return (time.monotonic() - started) / count
