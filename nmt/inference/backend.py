"""Torch models as a search back end."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nmt.inference.captured import CapturedLoop
from nmt.inference.ensemble import Ensemble
from nmt.inference.nested import map_tensors, select_rows, to_numpy
from nmt.inference.scoring import force
from nmt.inference.step import begin, take_step
from nmt.model.devices import explaining_memory, find_device
from nmt.model.network import Model
from nmt.model.store import load_model
from nmt.search.backend import Forced, Ids, Pair, SearchBatch, padded
from nmt.search.history import Choices, History
from nmt.search.shortlist import Shortlist
from nmt.settings.search import SearchSettings
from nmt.speed.graphs import Recorder
from nmt.speed.hardware import is_gpu, tensor_cores
from nmt.text.vocabulary import Vocabulary


class TorchBackend:
    """The models are left as they are, but their weights are shared and must not change."""

    def __init__(
        self,
        models: Sequence[Model],
        markers: int = 0,
        *,
        low_precision: bool = False,
        capture: str | None = "search.capture",
    ) -> None:
        """`capture` names the setting that turns a GPU's graphs off, or is None if it has."""
        self.ensemble = ensemble = Ensemble(models, markers, low_precision)
        self.attends = any(model.decoder.attends for model in models)
        self.needs_length, self.length_ratio = ensemble.needs_length, ensemble.length_ratio
        self.longest_source = min(model.config.longest_source for model in models)
        self.gains_from_shortlist = not is_gpu(ensemble.device)
        recorder = Recorder.of(ensemble.device, capture) if capture else None
        self._captured = CapturedLoop(recorder) if recorder else None

    @classmethod
    def load(
        cls, folders: Sequence[Path], device: str, target: Vocabulary, settings: SearchSettings
    ) -> Self:
        with explaining_memory("Use --set device=cpu."):
            models = [load_model(folder, find_device(device)) for folder in folders]
            capture = "search.capture" if settings.capture else None
            return cls(models, len(target.markers), low_precision=settings.fast, capture=capture)

    def search(
        self, batch: SearchBatch[Ids], settings: SearchSettings, shortlist: Shortlist | None
    ) -> History:
        with self._running():
            tensors, steps = map_tensors(self._on_device, batch), int(batch.longest.max())
            task = self.ensemble, settings, tensors, steps, shortlist
            return (self._captured and self._captured(*task)) or plain_loop(*task)

    def force(self, pairs: Sequence[Pair]) -> list[Forced]:
        with self._running():
            return force(self.ensemble, pairs)

    def summarize(self, sources: Sequence[Sequence[int]]) -> list[NDArray[np.float32]]:
        with self._running():
            first = self.ensemble.members[0].model
            return list(to_numpy(first.encode(self._on_device(padded(sources))).summary))

    def refresh(self) -> None:
        """Keep the graphs, and follow weights that changed in place; see `InferenceModel`."""
        with self._running():
            for member in self.ensemble.members:
                member.refresh()

    @contextmanager
    def _running(self) -> Iterator[None]:
        memory = explaining_memory("Lower the batch size, or the beam.")
        with torch.inference_mode(), tensor_cores(self.ensemble.device), memory:
            yield

    def _on_device(self, array: Ids) -> Tensor:
        return torch.from_numpy(array).to(self.ensemble.device)


def plain_loop(
    ensemble: Ensemble,
    settings: SearchSettings,
    batch: SearchBatch[Tensor],
    steps: int,
    shortlist: Shortlist | None,
) -> History:
    """Take steps until all sentences are done, dropping each from the batch when it is."""
    beams, states, memories = begin(ensemble, settings, batch, steps)
    if shortlist:
        words, bias = (torch.from_numpy(part).to(ensemble.device) for part in shortlist[1:])
        softmaxes = [
            m.softmax(shortlist.common, words[shortlist.common :]) for m in ensemble.members
        ]
    else:
        softmaxes, bias = ensemble.softmaxes(), None
    history = History(len(batch.source))
    while True:
        step = take_step(ensemble, settings, beams, states, memories, softmaxes, bias)
        beams, parents = step.beams, step.parents
        if shortlist:
            beams = beams._replace(words=words.take(beams.words))
        chosen = beams.words, beams.scores, parents, step.attention
        history.add(Choices(*map_tensors(to_numpy, chosen)))
        going = beams.live.any((1, 2)).tolist()
        if not any(going):
            return history
        if not all(going):
            history.keep(going)
            kept = torch.tensor([i for i, on in enumerate(going) if on], device=ensemble.device)
            beams, memories, bias, parents = select_rows((beams, memories, bias, parents), kept)
        states = select_rows(step.states, parents.view(-1))
