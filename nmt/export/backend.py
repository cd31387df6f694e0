"""An exported model as a search back end."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi import onnxruntime_pybind11_state as failures
from safetensors import SafetensorError, safe_open

from nmt.cores import usable_threads
from nmt.errors import UserError
from nmt.export.folder import COMMON, Export, checksum, damaged, graph_file, graph_name
from nmt.model.config import WEIGHTS_FILE, ModelConfig
from nmt.search.backend import Floats, Ids, Rules, SearchBatch, padded
from nmt.search.history import Choices, History
from nmt.search.shortlist import Shortlist
from nmt.settings.search import SearchSettings
from nmt.text.vocabulary import PAD

Arrays = Sequence[NDArray[Any]]
_Search = tuple[Arrays, Arrays]  # the leaves of `Sentences` and of `Beams`
_UNREADABLE = (
    failures.Fail,
    failures.InvalidArgument,
    failures.InvalidGraph,
    failures.InvalidProtobuf,
    failures.NoSuchFile,
)
_FOR_BLOCKING = 2  # the last of the beams' arrays


class OnnxBackend:
    needs_length, gains_from_shortlist = False, True

    def __init__(self, folder: Path, config: ModelConfig) -> None:
        self.attends = config.settings.attention != "none"
        self.length_ratio, self.longest_source = config.length_ratio, config.longest_source
        self._words = config.target_words
        self.threads, export = usable_threads(), Export.read(folder)
        if checksum(folder) != export.weights:
            raise UserError(
                f"{folder / WEIGHTS_FILE} is damaged, or has changed since it was exported. "
                "Copy it again, or run `nmt export` again."
            )
        self._graph = cache(partial(_Graph, folder, export))

    def search(
        self, batch: SearchBatch[Ids], settings: SearchSettings, shortlist: Shortlist | None
    ) -> History:
        common, rare = shortlist or (self._words, None)
        blocks, rules = bool(settings.block_repeats), Rules.of(settings)
        graph = self._graph(graph_name(blocks=blocks, int8=settings.fast), common)

        def advance(search: _Search) -> Any:
            sentences, beams = search
            found = graph(*sentences, *beams, *rules)
            beams, choices = tuple(found[: len(beams)]), Choices(*found[len(beams) :])
            return (sentences, beams), choices, beams[0].any((1, 2))

        search, _ = self._begin(batch, rare, settings.beam, blocks=blocks)
        return History.of(advance, search, len(batch.source), settings.beam)

    def begin_reading(self, batch: SearchBatch[Ids]) -> tuple[_Search, Floats]:
        return self._begin(batch)[0], np.zeros(len(batch.source), np.float32)

    def read(self, state: _Search, words: Ids) -> tuple[_Search, Floats, Floats | None]:
        sentences, beams = state
        found = self._graph("read")(words, *sentences, *beams)
        scores, *attention = found[len(beams) :]
        return (sentences, tuple(found[: len(beams)])), scores, attention[0] if attention else None

    def summarize(self, sources: Sequence[Sequence[int]]) -> list[Floats]:
        lengths = np.ones(len(sources), np.int64)
        return list(self._begin(SearchBatch(padded(sources), lengths, lengths))[1])

    def _begin(
        self, batch: SearchBatch[Ids], rare: Ids | None = None, beam: int = 1, blocks: bool = False
    ) -> tuple[_Search, Floats]:
        if rare is None:
            rare = np.full((len(batch.source), 1), PAD)
        summary, *found = self._graph("begin")(*batch, rare, np.array(beam))
        # The beams begin with the only array of truth values.
        first = next(i for i, array in enumerate(found) if array.dtype == bool)
        return (
            tuple(found[:first]),
            tuple(found[first : None if blocks else -_FOR_BLOCKING]),
        ), summary


class _Graph:
    def __init__(self, folder: Path, export: Export, name: str, common: int = 0) -> None:
        options, path = onnxruntime.SessionOptions(), graph_file(folder, name)
        # A step is too small to share out, so batches get a thread each.
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            names = export.constants[name]
            with safe_open(folder / WEIGHTS_FILE, "numpy") as weights:
                arrays = [np.array(common) if x == COMMON else weights.get_tensor(x) for x in names]
            values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays))
            options.add_external_initializers(names, values)
            session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except (KeyError, SafetensorError, *_UNREADABLE):
            raise damaged(path) from None
        self._run = partial(session.run, [each.name for each in session.get_outputs()])
        self._inputs = [each.name for each in session.get_inputs()]

    def __call__(self, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
        return self._run(dict(zip(self._inputs, arrays, strict=True)))
