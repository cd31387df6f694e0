"""Torch models as a search back end."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from nmt.inference.captured import CapturedLoop
from nmt.inference.ensemble import Ensemble
from nmt.inference.model import PreparedModel
from nmt.inference.step import Beams, Sentences, begin, read_words, take_step
from nmt.inference.transfer import stacked, to_numpy, to_torch
from nmt.model.devices import explaining_memory, find_device
from nmt.model.network import Model
from nmt.model.store import load_model
from nmt.search.backend import Floats, Ids, Rules, SearchBatch, padded
from nmt.search.history import History
from nmt.search.shortlist import Shortlist
from nmt.settings.search import SearchSettings
from nmt.speed.graphs import Recorder
from nmt.speed.hardware import is_gpu, tensor_cores
from nmt.text.vocabulary import Vocabulary

_Search = tuple[Sentences, Beams]


class TorchBackend:
    """The models are left as they are, but their weights are shared and must not change."""

    threads = 1  # torch shares each product out itself

    def __init__(
        self,
        models: Sequence[Model],
        markers: int = 0,
        *,
        low_precision: bool = False,
        capture: str | None = "search.capture",
    ) -> None:
        """`capture` names the setting that turns a GPU's graphs off, or is None if it has."""
        self._members = [PreparedModel(model, low_precision) for model in models]
        self.ensemble = ensemble = Ensemble(self._members, markers)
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
            ensemble, steps = self.ensemble, int(batch.longest.max())
            common, rare = shortlist or (ensemble.vocabulary_size, None)
            inputs = to_torch((batch, rare, Rules.of(settings)), ensemble.device)
            captured = self._captured and self._captured(ensemble, settings, common, steps, *inputs)
            if captured:
                return captured
            (tensors, rare, rules), blocks = inputs, bool(settings.block_repeats)
            search = begin(ensemble, tensors, rare, settings.beam, steps, blocks=blocks)
            advance = partial(self._advance, rules, common)
            return History.of(advance, search, len(batch.source), settings.beam)

    def _advance(self, rules: Rules[Tensor], common: int, search: _Search) -> Any:
        """Take steps until some sentence is done."""
        (sentences, beams), chosen = search, []
        while True:
            beams, choices = take_step(self.ensemble, rules, common, sentences, beams)
            chosen.append(choices)
            if not (going := to_numpy(beams.live.any((1, 2)))).all():
                return (sentences, beams), stacked(chosen), going

    def begin_reading(self, batch: SearchBatch[Ids]) -> tuple[_Search, Floats]:
        with self._running():
            tensors, steps = to_torch(batch, self.ensemble.device), int(batch.longest.max())
            sentences, beams = begin(self.ensemble, tensors, None, 1, steps, blocks=False)
            return (sentences, beams), to_numpy(beams.scores.view(-1))

    def read(self, state: _Search, words: Ids) -> tuple[_Search, Floats, Floats | None]:
        with self._running():
            beams, found = read_words(self.ensemble, to_torch(words, self.ensemble.device), *state)
            scores, attention = to_numpy(found)
            return (state[0], beams), scores, attention

    def summarize(self, sources: Sequence[Sequence[int]]) -> list[Floats]:
        with self._running():
            source = to_torch(padded(sources), self.ensemble.device)
            return list(to_numpy(self._members[0].model.encode(source).summary))

    def refresh(self) -> None:
        """Keep the graphs, and follow weights that changed in place; see `PreparedModel`."""
        with self._running():
            for member in self._members:
                member.refresh()

    @contextmanager
    def _running(self) -> Iterator[None]:
        memory = explaining_memory("Lower the batch size, or the beam.")
        with torch.inference_mode(), tensor_cores(self.ensemble.device), memory:
            yield
