"""The graphs of a model's own search: its beginning, its steps in a loop, and forced reading."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor

from nmt.export.folder import COMMON, Export, checksum, graph_file, graph_name
from nmt.export.graphs import finished, looped
from nmt.export.layers import FLOAT_PRODUCT, INT8_PRODUCT, ExportedModel
from nmt.export.tracing import trace
from nmt.inference.ensemble import Ensemble
from nmt.inference.step import Beams, Sentences, begin, read_words, take_step
from nmt.inference.transfer import to_torch
from nmt.model.network import Model
from nmt.search.backend import Rules, SearchBatch, padded
from nmt.search.nested import leaves
from nmt.settings.search import SearchSettings

# Sentences, source length, rare words, beam and frequent words to spare, in each of two examples.
_SIZES = (2, 7, 11, 3, 0), (5, 13, 17, 4, 1)
_CALIBRATION_STEPS = 30


@torch.no_grad()
def write_graphs(model: Model, markers: int, sources: list[list[int]], folder: Path) -> None:
    """Into the model's folder. The ranges for 8 bits are measured by translating `sources`."""
    ensemble, weights = Ensemble([ExportedModel(model)], markers), model.state_dict()
    rules = to_torch(Rules.of(SearchSettings()), ensemble.device)
    _calibrate(ensemble, rules, sources)
    starts = [_start(*sizes[:4]) for sizes in _SIZES]
    graphs = {"begin": (trace(partial(_begin, ensemble), starts, weights), FLOAT_PRODUCT)}

    def searches(**changes: Any) -> list[dict[str, Any]]:
        begun = (begin(ensemble, steps=0, **start | changes) for start in starts)
        return [{"sentences": sentences, "beams": beams} for sentences, beams in begun]

    reads = [
        {"words": each["beams"].words.view(-1)} | each for each in searches(beam=1, blocks=False)
    ]
    graphs["read"] = trace(partial(read_words, ensemble), reads, weights), FLOAT_PRODUCT
    for blocks in (False, True):
        steps = [
            each | {"rules": rules, "common": ensemble.vocabulary_size - sizes[4]}
            for each, sizes in zip(searches(blocks=blocks), _SIZES, strict=True)
        ]
        loop = looped(trace(partial(_step, ensemble), steps, weights), "beams")
        graphs[graph_name(blocks=blocks, int8=False)] = loop, FLOAT_PRODUCT
        graphs[graph_name(blocks=blocks, int8=True)] = loop, INT8_PRODUCT

    is_constant: Callable[[str], bool] = {*weights, COMMON}.__contains__
    constants = {}
    for name, (graph, product) in graphs.items():
        onnx.save(finished(graph, product, is_constant), graph_file(folder, name))
        constants[name] = [each.name for each in graph.graph.input if is_constant(each.name)]
    Export(checksum(folder), constants).write(folder)


def _start(sentences: int, length: int, rare: int, beam: int) -> dict[str, Any]:
    ones = partial(torch.ones, dtype=torch.long)
    batch = SearchBatch(ones(sentences, length), ones(sentences), ones(sentences))
    return {"batch": batch, "rare": ones(sentences, rare), "beam": beam}


def _begin(ensemble: Ensemble, batch: SearchBatch[Tensor], rare: Tensor, beam: int) -> Any:
    """The encoder's summary comes along, which spares a graph of its own."""
    summaries: list[Tensor] = []
    encoder = ensemble.members[0].model.encoder
    with encoder.register_forward_hook(lambda *call: summaries.append(call[-1].summary)):
        search = begin(ensemble, batch, rare, beam, 0, blocks=True)
    return *summaries, search


def _step(
    ensemble: Ensemble, sentences: Sentences, beams: Beams, rules: Rules[Tensor], common: int
) -> Any:
    # Told which sizes are equal, the tracer takes half as long.
    batch, beam, _ = beams.words.shape
    for part in leaves((sentences, beams._replace(states=()))):
        torch._check(part.shape[0] == batch)
    for part in leaves(beams.states):
        torch._check(part.shape[0] == batch * beam)
    beams, choices = take_step(ensemble, rules, common, sentences, beams)
    return beams.live.any(1).all(), beams, choices


def _calibrate(ensemble: Ensemble, rules: Rules[Tensor], sources: list[list[int]]) -> None:
    lengths = np.full(len(sources), _CALIBRATION_STEPS)
    batch = to_torch(SearchBatch(padded(sources), lengths * 0, lengths), ensemble.device)
    sentences, beams = begin(ensemble, batch, None, 2, _CALIBRATION_STEPS, blocks=False)
    while beams.live.any():
        beams, _ = take_step(ensemble, rules, ensemble.vocabulary_size, sentences, beams)
