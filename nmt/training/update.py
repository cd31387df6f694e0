"""One update of the weights: forward, backward, clipping and the optimiser."""

import warnings
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from nmt.model.network import Model
from nmt.settings.training import TrainSettings
from nmt.speed.hardware import has_bfloat16, is_gpu, tensor_cores
from nmt.text.vocabulary import PAD
from nmt.training.distributed import ProcessGroup
from nmt.training.objective import Batch, Objective

LESS_MEMORY = "Halve train.batch_size and double train.accumulate to carry on."


class Update:
    """Trains a model on batches, each of which holds the rows of every process and accumulation."""

    def __init__(self, model: Model, settings: TrainSettings, group: ProcessGroup) -> None:
        self.settings, self.group = settings, group
        self.parameters = list(model.parameters())
        self.device = device = self.parameters[0].device
        built_in = settings.precision == "auto" and has_bfloat16(device)
        self.dtype = (
            torch.bfloat16 if built_in or settings.precision == "bfloat16" else torch.float32
        )
        self.objective: nn.Module = Objective(
            model, settings, self.dtype, fixed_shapes=is_gpu(device)
        )
        if group.size > 1:
            self.objective = DistributedDataParallel(self.objective, find_unused_parameters=True)
        # On the device and changed in place, so that a captured update sees and feeds them.
        self.rate = torch.zeros((), device=device)
        self.loss = torch.zeros((), device=device, dtype=torch.float64)
        self.gradient_norm = torch.zeros((), device=device)
        self.optimizer = _optimizer(settings, self.parameters, self.rate)

    def __call__(self, batch: Batch) -> None:
        """Update the weights at `self.rate`, and add the batch's summed loss to `self.loss`."""
        self.optimizer.zero_grad(set_to_none=True)
        real = batch.target != PAD
        count = (real if self.settings.normalize_by == "token" else real[:, 0]).sum()
        passes = self.passes(batch)
        for part in passes:
            last = part is passes[-1] or not isinstance(self.objective, DistributedDataParallel)
            syncing = nullcontext() if last else self.objective.no_sync()  # type: ignore[operator]
            with syncing, tensor_cores(self.device):
                loss, nll = self.objective(part)
                (loss * self.group.size / count).backward()  # processes' gradients are averaged
            self.loss += nll
        norm = nn.utils.clip_grad_norm_(self.parameters, self.settings.clip_norm, foreach=True)
        self.gradient_norm.copy_(norm)
        self.optimizer.step()

    def passes(self, batch: Batch) -> list[Batch]:
        """This process's micro-batches, each in parts if it has too many tokens."""
        settings, group, (*fields, partition) = self.settings, self.group, batch
        micro_batches, rows = group.size * settings.accumulate, len(batch.source)
        if settings.pass_tokens:
            readings = 2 if settings.consistency else 1
            rows = max(1, settings.pass_tokens // (readings * batch.steps))
        return [
            Batch._make((*part, partition))
            for first in range(group.rank, micro_batches, group.size)
            for part in zip(*(f[first::micro_batches].split(rows) for f in fields), strict=True)
        ]

    def moments(self) -> list[Tensor]:
        """All that the optimiser keeps from one update to the next."""
        return [moment for state in self.optimizer.state.values() for moment in state.values()]

    def optimizer_state(self) -> dict[int, Any]:
        return self.optimizer.state_dict()["state"]

    def restore_optimizer(self, state: dict[int, Any]) -> None:
        """Take the moments alone: the options stay those of this device."""
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        self.optimizer.param_groups[0]["lr"] = self.rate  # loading made a copy


def _optimizer(
    settings: TrainSettings, parameters: Iterable[Tensor], rate: Tensor
) -> torch.optim.Optimizer:
    # A capturable optimiser complains of the eager first update that capture itself needs.
    warnings.filterwarnings("ignore", "This instance was constructed with capturable=True")
    common: dict[str, Any] = {"lr": rate, "weight_decay": settings.weight_decay}
    if settings.optimizer == "sgd":
        return torch.optim.SGD(parameters, fused=True, **common)
    common["capturable"] = rate.is_cuda
    if settings.optimizer == "adam":
        return torch.optim.AdamW(parameters, betas=(0.9, 0.98), fused=True, **common)
    return torch.optim.Adadelta(parameters, rho=0.95, eps=1e-6, **common)


def learning_rate(settings: TrainSettings, step: int, epoch_steps: int, total_steps: int) -> float:
    """The rate of the update that follows `step` earlier ones."""
    warmup = min(settings.warmup_steps, total_steps // 10)
    held = total_steps / 2 if settings.decay_after is None else settings.decay_after * epoch_steps
    factor = min(1.0, (step + 1) / (warmup + 1))
    if step >= held and settings.decay == "linear":
        factor *= (total_steps - step) / (total_steps - held)
    elif step >= held and settings.decay == "halving":
        factor *= 0.5 ** (1 + (step - held) // (settings.halve_every * epoch_steps))
    return settings.peak_rate * factor
