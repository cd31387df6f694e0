"""Add the graphs to a model folder, and check them against the model itself."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from nmt.errors import UserError
from nmt.export.backend import OnnxBackend
from nmt.export.folder import check_exportable, export_files
from nmt.export.search import write_graphs
from nmt.frontend import Frontend
from nmt.inference.backend import TorchBackend
from nmt.model.store import load_model
from nmt.search.backend import Backend
from nmt.search.beam import beam_search
from nmt.search.forcing import force
from nmt.search.history import Hypothesis
from nmt.search.shortlist import Shortlist
from nmt.settings.search import SearchSettings
from nmt.text.vocabulary import PAD, SPECIALS

_LENGTHS = (*range(1, 25), 30, 35, 40, 60)  # of the trial sentences
_SAME_LINES = 0.85  # at least; near-ties are common in the translation of nonsense
_EXACT, _EIGHT_BITS = 1e-3, 0.15  # the difference allowed in a token's log-probability


def export(folder: Path) -> None:
    """If it fails, the folder is left without graphs."""
    model, frontend = load_model(folder, torch.device("cpu")), Frontend.load(folder)
    check_exportable(model.config.settings)
    sources, markers = _trial_sentences(frontend), len(frontend.target_vocabulary.markers)
    try:
        write_graphs(model, markers, sources, folder)
        backends = OnnxBackend(folder, model.config), TorchBackend([model], markers)
        if fault := next(
            _differences(*backends, sources, model.config.target_words, markers), None
        ):
            raise UserError(f"The export is not kept, since its {fault} differs from the model's.")
    except BaseException:
        for path in export_files(folder):
            path.unlink(missing_ok=True)
        raise


def _trial_sentences(frontend: Frontend) -> list[list[int]]:
    """A model folder holds no text, so its words are drawn by Zipf's law."""
    words, generator = frontend.source_vocabulary.words, np.random.default_rng(0)
    ranks = (len(words) ** generator.random(length) for length in _LENGTHS)
    return [frontend.source_ids([words[int(rank) - 1] for rank in each]) for each in ranks]


def _differences(
    exported: Backend, model: Backend, sources: list[list[int]], words: int, markers: int
) -> Iterator[str]:
    def best(
        backend: Backend, shortlist: Shortlist | None = None, **settings: int
    ) -> list[Hypothesis]:
        beams = beam_search(backend, sources, SearchSettings.parse(settings), shortlist)
        return [beam[0] for beam in beams]

    listed = Shortlist(words - 2, np.array([[words - 1, PAD]] * len(sources)))
    for name, shortlist, settings in (
        ("search", None, {}),
        ("blocking", listed, {"block_repeats": 2}),
    ):
        found, expected = (best(each, shortlist, **settings) for each in (exported, model))
        same = (
            a.words == b.words and abs(a.score - b.score) < _EXACT
            for a, b in zip(found, expected, strict=True)
        )
        if sum(same) < _SAME_LINES * len(sources):
            yield name

    found = best(exported, fast=True)
    targets = ([None if 0 <= w - len(SPECIALS) < markers else w for w in h.words] for h in found)
    pairs = list(zip(sources, targets, strict=True))
    scored, plain = (
        [each.log_probabilities for each in force(b, pairs)] for b in (exported, model)
    )
    if not np.allclose(np.concatenate(scored), np.concatenate(plain), atol=_EXACT):
        yield "scoring"
    errors = (abs(h.log_probability - sum(x)) / len(x) for h, x in zip(found, plain, strict=True))
    if not np.median(list(errors)) < _EIGHT_BITS:
        yield "8-bit search"
