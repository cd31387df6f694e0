"""Dev perplexity and greedy BLEU of a snapshot of the weights."""

from collections.abc import Iterable

import torch

from nmt.evaluation.scores import corpus_bleu
from nmt.frontend import MAX_TOKENS, Frontend, Segment
from nmt.inference.backend import TorchBackend
from nmt.model.config import ModelConfig
from nmt.model.network import Model, Weights
from nmt.results import perplexity
from nmt.settings.search import SearchSettings
from nmt.settings.training import TrainSettings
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
        self._greedy = SearchSettings(
            beam=1, batch_size=2 * settings.batch_size, capture=settings.capture
        )
        split = ([line.split() for line in pair] for pair in pairs)
        usable = [pair for pair in split if all(0 < len(side) <= MAX_TOKENS for side in pair)]
        self._sources, self._targets = [s for s, _ in usable], [t for _, t in usable]

    def __len__(self) -> int:
        return len(self._sources)

    def __call__(self, weights: Weights) -> DevScores:
        model = Model.with_weights(self._config, weights).to(self._device)
        markers = len(self._frontend.target_vocabulary.markers)
        backend = TorchBackend([model], markers, capture=self._greedy.capture)
        translator = Translator(backend, self._frontend, settings=self._greedy)
        found = translator.decode_segments([[Segment(tokens, {})] for tokens in self._sources])
        texts = [best.text for best, *_ in found]
        references = [self._frontend.join([tokens]) for tokens in self._targets]
        return DevScores(
            perplexity(translator.score_tokens(self._sources, self._targets)),
            corpus_bleu(texts, references, self._frontend.target_tokenizer.language),
            100 * sum(map(str.__eq__, texts, references)) / len(texts),
        )
