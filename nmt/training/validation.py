"""Dev perplexity and greedy BLEU of a snapshot of the weights."""

from collections.abc import Iterable

import torch

from nmt.evaluation.scores import corpus_bleu
from nmt.frontend import MAX_TOKENS, Frontend
from nmt.inference.backend import TorchBackend
from nmt.line.segments import Line, Segment
from nmt.model.config import ModelConfig
from nmt.model.network import Model, Weights
from nmt.results import perplexity
from nmt.settings.search import SearchSettings
from nmt.settings.training import TrainSettings
from nmt.speed.hardware import is_gpu
from nmt.training.selection import DevScores
from nmt.translator import Translator


class DevSet:
    """Tokenized pairs without annotation. Unknown words are restored by copying alone."""

    def __init__(
        self,
        pairs: Iterable[tuple[str, ...]],
        frontend: Frontend,
        config: ModelConfig,
        device: torch.device,
        settings: TrainSettings,
    ) -> None:
        self._frontend, self._config, self._device = frontend, config, device
        self._greedy = SearchSettings(beam=1, batch_size=2 * settings.batch_size)
        self._capture = "train.capture" if settings.capture else None
        self._kept: tuple[Model, TorchBackend] | None = None
        split = ([line.split() for line in pair] for pair in pairs)
        usable = [pair for pair in split if all(0 < len(side) <= MAX_TOKENS for side in pair)]
        self._sources, self._targets = [s for s, _ in usable], [t for _, t in usable]

    def __len__(self) -> int:
        return len(self._sources)

    def __call__(self, weights: Weights) -> DevScores:
        translator = Translator(self._backend(weights), self._frontend, settings=self._greedy)
        found = translator.decode_lines([Line([Segment(tokens, {})]) for tokens in self._sources])
        texts = [best.text for best, *_ in found]
        references = [
            self._frontend.target_tokenizer.detokenize(tokens) for tokens in self._targets
        ]
        return DevScores(
            perplexity(translator.score_tokens(self._sources, self._targets)),
            corpus_bleu(texts, references, self._frontend.target_tokenizer.language),
            100 * sum(map(str.__eq__, texts, references)) / len(texts),
        )

    def _backend(self, weights: Weights) -> TorchBackend:
        """A GPU keeps one, and its graphs, from each validation to the next."""
        if self._kept:
            model, backend = self._kept
            model.load_state_dict(weights)
            backend.refresh()
            return backend
        own = {name: weight.to(self._device, copy=True) for name, weight in weights.items()}
        model, markers = (
            Model.with_weights(self._config, own),
            self._frontend.target_vocabulary.markers,
        )
        backend = TorchBackend([model], len(markers), capture=self._capture)
        if is_gpu(self._device):
            self._kept = model, backend
        return backend
