"""Beam search replayed from CUDA graphs, since a GPU does a step faster than Python asks for it.

A graph has fixed shapes. So rows and widths are rounded up to powers of two, which leaves few
shapes, and a batch keeps its finished sentences to the end.
"""

import logging
from functools import partial
from threading import Lock
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from nmt.inference.ensemble import Ensemble
from nmt.inference.step import begin, take_step
from nmt.inference.transfer import stacked
from nmt.search.backend import Rules, SearchBatch
from nmt.search.history import Choices, History
from nmt.search.nested import leaves, map_arrays
from nmt.settings.search import SearchSettings
from nmt.speed.graphs import Recorder, Replayed, Work
from nmt.text.vocabulary import PAD

logger = logging.getLogger(__name__)
_MAX_SHAPES = 16  # and none is dropped for another: destroying one graph endangers the rest
_NARROWEST = 16
_STEPS_BETWEEN_CHECKS = 3  # asking whether all are done stalls the GPU


class CapturedLoop:
    """Stands in for the plain loop, always with one ensemble. Gives None for what it leaves."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._lock = recorder, Lock()
        self._graphs: dict[tuple[object, ...], tuple[_FixedSearch, Replayed, Replayed]] = {}

    def __call__(
        self,
        ensemble: Ensemble,
        settings: SearchSettings,
        common: int,
        steps: int,
        batch: SearchBatch[Tensor],
        rare: Tensor | None,
        rules: Rules[Tensor],
    ) -> History | None:
        # Extra rows repeat the last sentence, so they end when it does.
        sentences = len(batch.source)
        rows = torch.arange(_rounded(sentences), device=ensemble.device).clamp_(max=sentences - 1)
        source, rare = map_arrays(_widened, (batch.source, rare))
        batch, rare = map_arrays(lambda part: part[rows], (batch._replace(source=source), rare))
        planned = _rounded(steps) if ensemble.needs_length else 0  # only there does it set a shape
        key = (*(part.shape for part in leaves((batch.source, rare))), common, planned, settings)
        with self._lock:  # threads would share the buffers
            if any(search.mismatched for search, _, _ in self._graphs.values()):
                return None
            if key not in self._graphs:
                if len(self._graphs) == _MAX_SHAPES:
                    return None
                new = _FixedSearch(ensemble, settings, common, planned)
                record = partial(new.recorded, self._recorder)
                self._graphs[key] = new, Replayed(new.start, record), Replayed(new.step, record)
            search, start, step = self._graphs[key]
            search.store("inputs", (batch, rare, rules))
            start()
            chosen = []
            for taken in range(1, steps + 1):
                step()
                chosen.append(map_arrays(torch.clone, search.choices))
                if taken % _STEPS_BETWEEN_CHECKS == 0 and not search.going():
                    break
        history = History(len(rows), settings.beam)
        history.add(stacked(chosen))
        return history


class _FixedSearch:
    """A search of one shape. Its work passes everything on in tensors that never move."""

    def __init__(
        self, ensemble: Ensemble, settings: SearchSettings, common: int, steps: int
    ) -> None:
        self._ensemble, self._settings = ensemble, settings
        self._common, self._steps = common, steps
        self._buffers: dict[str, Any] = {}
        self.mismatched = False

    def recorded(self, recorder: Recorder, work: Work) -> Work:
        """The replay of `start` or `step`, or the work itself if they leave different results."""
        buffers = leaves(tuple(self._buffers.values()))
        before = list(map(torch.clone, buffers))
        replay = recorder.rehearse(work, lambda: list(map(Tensor.copy_, buffers, before)), buffers)
        if not (replay or self.mismatched):
            self.mismatched = True
            logger.warning(
                "On this GPU, search replayed from a CUDA graph gave other results than the plain "
                "search. Going on without graphs, which is slower."
            )
        return replay or work

    def store(self, name: str, nested: Any) -> None:
        """The first value makes the buffers, which is why each work's first run is not recorded."""
        if name not in self._buffers:
            clone = partial(torch.clone, memory_format=torch.contiguous_format)
            self._buffers[name] = map_arrays(clone, nested)
        for buffer, value in zip(*map(leaves, (self._buffers[name], nested)), strict=True):
            if buffer is not value:
                buffer.copy_(value)

    def start(self) -> None:
        (batch, rare, _), settings = self._buffers["inputs"], self._settings
        blocks = bool(settings.block_repeats)
        search = begin(self._ensemble, batch, rare, settings.beam, self._steps, blocks=blocks)
        self.store("sentences", search[0])
        self.store("beams", search[1])

    def step(self) -> None:
        rules, search = (
            self._buffers["inputs"][-1],
            (self._buffers[x] for x in ("sentences", "beams")),
        )
        beams, choices = take_step(self._ensemble, rules, self._common, *search)
        self.store("beams", beams)
        self.store("origins", (choices.parents, choices.attention))

    @property
    def choices(self) -> Choices[Tensor]:
        beams = self._buffers["beams"]
        return Choices(beams.words, beams.scores, *self._buffers["origins"])

    def going(self) -> bool:
        return bool(self._buffers["beams"].live.any())


def _rounded(size: int) -> int:
    return 1 << (size - 1).bit_length()


def _widened(ids: Tensor) -> Tensor:
    return F.pad(ids, (0, max(_rounded(ids.shape[1]), _NARROWEST) - ids.shape[1]), value=PAD)
