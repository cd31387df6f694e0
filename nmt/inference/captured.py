"""Beam search replayed from CUDA graphs, since a GPU does a step faster than Python asks for it.

A graph has fixed shapes. So rows and source width are rounded up to powers of two, which leaves
few shapes, and a batch keeps its full beams and its finished sentences to the end.
"""

import logging
import math
from functools import partial
from threading import Lock
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from nmt.inference.ensemble import Ensemble
from nmt.inference.nested import leaves, map_tensors, select_rows, to_numpy
from nmt.inference.step import Beams, begin, take_step
from nmt.search.backend import SearchBatch
from nmt.search.history import Choices, History
from nmt.search.shortlist import Shortlist
from nmt.settings.search import SearchSettings
from nmt.speed.graphs import Recorder, Replayed, Work
from nmt.text.vocabulary import PAD

logger = logging.getLogger(__name__)
_MAX_SHAPES = 16  # and none is dropped for another: destroying one graph endangers the rest
_NARROWEST = 16
_STEPS_BETWEEN_CHECKS = 3  # asking whether all are done stalls the GPU


class CapturedLoop:
    """Stands in for `plain_loop`, always with the same ensemble. Gives None for what it leaves."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._lock = recorder, Lock()
        self._graphs: dict[tuple[object, ...], tuple[_FixedSearch, Replayed, Replayed]] = {}

    def __call__(
        self,
        ensemble: Ensemble,
        settings: SearchSettings,
        batch: SearchBatch[Tensor],
        steps: int,
        shortlist: Shortlist | None,
    ) -> History | None:
        sentences, width = batch.source.shape
        # Extra rows repeat the last sentence, so they end when it does.
        rows = torch.arange(_rounded(sentences), device=ensemble.device).clamp_(max=sentences - 1)
        source = F.pad(batch.source, (0, max(_rounded(width), _NARROWEST) - width), value=PAD)
        batch, bias = select_rows(batch._replace(source=source), rows), None
        if shortlist:
            bias = _over_all_words(shortlist, ensemble).index_select(0, rows)
        planned = _rounded(steps) if ensemble.needs_length else 0  # only there does it set a shape
        key = (*batch.source.shape, planned, bias is None, settings)
        with self._lock:  # threads would share the buffers
            if any(search.mismatched for search, _, _ in self._graphs.values()):
                return None
            if key not in self._graphs:
                if len(self._graphs) == _MAX_SHAPES:
                    return None
                new = _FixedSearch(ensemble, settings, planned)
                record = partial(new.recorded, self._recorder)
                self._graphs[key] = new, Replayed(new.start, record), Replayed(new.step, record)
            search, start, step = self._graphs[key]
            search.store("inputs", (batch, bias))
            start()
            chosen = []
            for taken in range(1, steps + 1):
                step()
                chosen.append(map_tensors(torch.clone, search.choices))
                if taken % _STEPS_BETWEEN_CHECKS == 0 and not search.going():
                    break
        history = History(len(rows), settings.beam)
        fields = [to_numpy(torch.stack(f)) for f in zip(*map(leaves, chosen), strict=True)]
        for choices in zip(*fields, strict=True):
            history.add(Choices(*choices))
        return history


class _FixedSearch:
    """A search of one shape. Its work passes everything on in tensors that never move."""

    def __init__(self, ensemble: Ensemble, settings: SearchSettings, steps: int) -> None:
        self._ensemble, self._settings, self._steps = ensemble, settings, steps
        self._softmaxes = ensemble.softmaxes()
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
            self._buffers[name] = map_tensors(clone, nested)
        for buffer, value in zip(*map(leaves, (self._buffers[name], nested)), strict=True):
            if buffer is not value:
                buffer.copy_(value)

    def start(self) -> None:
        """Fill each beam with its empty hypothesis, then copies that nothing can continue."""
        batch, _ = self._buffers["inputs"]
        beams, states, memories = begin(self._ensemble, self._settings, batch, self._steps)
        beam = self._settings.beam
        wide = map_tensors(lambda part: part.expand(-1, beam, -1), tuple(beams[2:]))
        beams = Beams(beams.shortest, beams.longest, *wide)
        spare = torch.arange(beam, device=self._ensemble.device).view(1, -1, 1) > 0
        scores, live = beams.scores.masked_fill(spare, -math.inf), beams.live & ~spare
        states = map_tensors(
            lambda x: x[:, None].expand(-1, beam, *x.shape[1:]).flatten(0, 1), states
        )
        self.store("memories", memories)
        self.store("hypotheses", (beams._replace(scores=scores, live=live), states))

    def step(self) -> None:
        (beams, states), (_, bias) = self._buffers["hypotheses"], self._buffers["inputs"]
        memories = self._buffers["memories"]
        beams, parents, attention, states = take_step(
            self._ensemble, self._settings, beams, states, memories, self._softmaxes, bias
        )
        self.store("hypotheses", (beams, select_rows(states, parents.view(-1))))
        self.store("origins", (parents, attention))

    @property
    def choices(self) -> tuple[Tensor | None, ...]:
        beams, _ = self._buffers["hypotheses"]
        return beams.words, beams.scores, *self._buffers["origins"]

    def going(self) -> bool:
        beams, _ = self._buffers["hypotheses"]
        return bool(beams.live.any())


def _rounded(size: int) -> int:
    return 1 << (size - 1).bit_length()


def _over_all_words(shortlist: Shortlist, ensemble: Ensemble) -> Tensor:
    """The bias for the whole softmax, whose shape is the same for every batch."""
    listed, bias = (torch.from_numpy(part).to(ensemble.device) for part in shortlist[1:])
    whole = bias.new_full((len(bias), 1, ensemble.vocabulary_size), -math.inf)
    return whole.scatter_reduce_(2, listed.expand_as(bias), bias, "amax")
