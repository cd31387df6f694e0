"""Before a GPU's first update, try the largest one, and put everything back.

A shortage of memory then shows at once and not in mid-epoch. Recording the largest shape first
also gives the graphs' pool blocks that every later shape fits in.
"""

import logging
from collections.abc import Callable

import torch

from nmt.speed.graphs import Captured, Recorder, Work
from nmt.training.objective import Batch
from nmt.training.update import Update

logger = logging.getLogger(__name__)
_MAX_STEPS = 4_000  # recurrent steps in all graphs together, each of some dozens of kernels


def rehearsed(update: Update, largest: Batch, seed: Work) -> Callable[[Batch], None]:
    """Give what makes the updates: graphs, if the first does what the plain update does."""
    weights = [weight.detach().to("cpu", copy=True) for weight in update.parameters]
    moments = {id(moment): moment.to("cpu", copy=True) for moment in update.moments()}

    @torch.no_grad()
    def reset() -> None:  # in place, since a graph holds the addresses
        for weight, saved in zip(update.parameters, weights, strict=True):
            weight.copy_(saved)
        for moment in update.moments():  # those that the trial created start from zero
            moment.copy_(moments.get(id(moment), torch.zeros(())))
        update.loss.zero_()
        seed()

    def plainly(batch: Batch) -> None:
        update(Batch(*(part.to(update.device) for part in batch)))

    def steps(batch: Batch) -> int:
        return batch.steps * len(update.passes(batch))

    reset()
    # DistributedDataParallel plans its work on the host, which a graph would skip.
    wanted = update.settings.capture and update.group.size == 1 and steps(largest) <= _MAX_STEPS
    if not (recorder := Recorder.of(update.device, "train.capture") if wanted else None):
        plainly(largest)
        reset()
        return plainly
    captured = Captured(update, update.device, recorder, lambda batch: steps(batch) / _MAX_STEPS)
    if captured.rehearse(largest, reset, [update.loss, update.gradient_norm]):
        return captured
    logger.warning(
        "On this GPU, an update replayed from a CUDA graph gave another loss or gradient than the "
        "plain one. Training without graphs, which is slower."
    )
    return plainly
