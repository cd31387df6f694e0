"""The training loop. Batch order and dropout follow from the seed and the step alone."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from threading import Event

import numpy as np
import torch

from nmt.errors import UserError
from nmt.model.network import Model, Weights
from nmt.settings.training import TrainSettings
from nmt.speed.hardware import is_gpu
from nmt.text.vocabulary import PAD
from nmt.training.batches import Batches
from nmt.training.buckets import BucketedCorpus
from nmt.training.checkpoints import Checkpoints
from nmt.training.distributed import ProcessGroup
from nmt.training.objective import Batch
from nmt.training.rehearsal import rehearsed
from nmt.training.selection import Selection, Validator
from nmt.training.update import Update, learning_rate

logger = logging.getLogger(__name__)
Record = dict[str, float]
_LOG_EVERY = 50  # updates; reading the loss makes the host wait for the GPU
_TIMED_AT_ONCE = 10  # updates


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0  # spent on updates
    log: list[Record] = field(default_factory=list)


class Trainer:
    def __init__(
        self,
        model: Model,
        corpus: BucketedCorpus,
        settings: TrainSettings,
        seed: int,
        group: ProcessGroup,
    ) -> None:
        """`model` is on its device, with its first weights."""
        self.model, self.seed, self.group = model, seed, group
        self.device = model.softmax_bias.device
        self.settings = settings
        if not corpus.has_links:
            settings = settings.model_copy(update={"alignment_weight": 0.0})
        self.update = Update(model, settings, group)
        sizes = settings.batch_size, settings.accumulate * group.size
        self.batches = Batches(corpus, model.config, self.device, seed, *sizes)
        self.epoch_steps = self.batches.in_epoch
        self.total_steps = min(settings.epochs * self.epoch_steps, settings.max_steps or 1 << 62)
        self.progress, self.selection = Progress(), Selection()

    def resume(self, checkpoints: Checkpoints) -> None:
        if state := self.group.from_leader(checkpoints.latest):
            self.model.load_state_dict(state["weights"])
            self.update.restore_optimizer(state["optimizer"])
            self.progress = Progress(**state["progress"])
            self.selection = Selection(**state["selection"])

    def train(
        self,
        checkpoints: Checkpoints,
        validate: Validator | None,
        report: Callable[[Record], None],
        stop: Event,
    ) -> Weights:
        """Train to the end and return the best weights, or without a dev set the last ones.

        Once `stop` is set, save a checkpoint and raise KeyboardInterrupt.
        """
        settings, progress = self.settings, self.progress
        batches, apply = self.batches.starting_at(progress.step, self.total_steps), self._updater()
        interval = settings.validate_every or self.epoch_steps
        saved_at = time.monotonic()
        while progress.step < self.total_steps and self.selection.stalls < settings.patience:
            until = min(_next_multiple(progress.step, n) for n in (_LOG_EVERY, interval))
            steps = min(until, self.total_steps) - progress.step
            self._log(self._advance(islice(batches, steps), apply, stop), report)
            due = progress.step % interval == 0 or progress.step == self.total_steps
            if due and validate:
                self._validate(validate, report)
            late = time.monotonic() - saved_at > 60 * settings.checkpoint_minutes
            stopping = self.group.total(stop.is_set())
            if (due or late or stopping) and self.group.leads:
                checkpoints.save(progress.step, self._state())
                saved_at = time.monotonic()
            if stopping:
                raise KeyboardInterrupt
        return self.selection.best or self._snapshot()

    def seconds_an_update(self, duration: float) -> float:
        """Train for about `duration` seconds, and time the second half, when all is warm."""
        batches, apply = self.batches.starting_at(0, self.total_steps), self._updater()
        for _ in range(2):
            first, started = self.progress.step, time.monotonic()
            while self.progress.step == first or time.monotonic() - started < duration / 2:
                self._advance(islice(batches, _TIMED_AT_ONCE), apply, Event())
        return (time.monotonic() - started) / (self.progress.step - first)

    def _advance(
        self, batches: Iterator[Batch], apply: Callable[[Batch], None], stop: Event
    ) -> Record:
        started, tokens, progress = time.monotonic(), 0, self.progress
        self.update.loss.zero_()
        for batch in batches:
            self.update.rate.fill_(rate := self._rate())
            self._seed_dropout()
            apply(batch)
            tokens += int(np.count_nonzero(batch.target.numpy() != PAD))
            progress.step += 1
            if self.group.total(stop.is_set()):
                break
        loss = self.group.total(self.update.loss.item()) / tokens
        # The last update can spoil the weights while its own loss is still finite.
        if not math.isfinite(loss + sum(p.detach().sum() for p in self.model.parameters())):
            raise UserError(
                f"The loss stopped being a number by update {progress.step}. Earlier checkpoints "
                "are intact. Start again with a lower train.learning_rate or train.clip_norm."
            )
        seconds = time.monotonic() - started
        progress.seconds += seconds
        return {"loss": loss, "learning_rate": rate, "tokens_per_second": tokens / seconds}

    def _seed_dropout(self) -> None:
        entropy = np.random.SeedSequence([self.seed, self.progress.step, self.group.rank])
        on_gpu = self.device.type == "cuda"
        generator = (
            torch.cuda.default_generators[self.device.index] if on_gpu else torch.default_generator
        )
        generator.manual_seed(int(entropy.generate_state(1)[0]))

    def _updater(self) -> Callable[[Batch], None]:
        if not is_gpu(self.device):
            return self.update
        self.update.rate.fill_(self._rate())
        return rehearsed(self.update, self.batches.largest(), self._seed_dropout)

    def _rate(self) -> float:
        return learning_rate(self.settings, self.progress.step, self.epoch_steps, self.total_steps)

    def _validate(self, validate: Validator, report: Callable[[Record], None]) -> None:
        if self.group.leads:
            scores = self.selection.consider(self._snapshot(), validate, self.settings)
            self._log({f"dev_{name}": value for name, value in scores._asdict().items()}, report)
        self.selection.stalls = self.group.from_leader(lambda: self.selection.stalls)

    def _log(self, figures: Record, report: Callable[[Record], None]) -> None:
        step, seconds = self.progress.step, self.progress.seconds
        record = {"step": step, "epoch": step / self.epoch_steps, "seconds": seconds} | figures
        self.progress.log.append(record)
        report(record)

    def _snapshot(self) -> Weights:
        return {name: w.to("cpu", copy=True) for name, w in self.model.state_dict().items()}

    def _state(self) -> dict[str, object]:
        return {
            "weights": self.model.state_dict(),
            "optimizer": self.update.optimizer_state(),
            "progress": vars(self.progress),
            "selection": vars(self.selection),
        }


def _next_multiple(step: int, interval: int) -> int:
    return (step // interval + 1) * interval
