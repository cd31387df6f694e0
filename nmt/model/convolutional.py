"""Encoders without recurrence. Shapes depend on the padded width alone, never on the lengths."""

from functools import partial
from itertools import count

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmt.model.encoder import Encoded, Encoder
from nmt.settings.model import ModelSettings

_NGRAM = 4  # what kernels of widths 2 and 3 span together


class GatedRecursiveEncoder(Encoder):
    """Cho et al. 2014b: merge adjacent nodes, level by level, until one is left."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.width = self.summary_size = settings.hidden_size
        self.leaf = nn.Linear(settings.embedding_size, self.width)
        self.merge = nn.Linear(2 * self.width, self.width)
        self.gates = nn.Linear(2 * self.width, 3)

    def forward(self, embedded: Tensor, mask: Tensor) -> Encoded:
        leaves = nodes = self.leaf(embedded)
        root = nodes[:, 0]
        for level in range(1, mask.shape[1]):
            left, right = nodes[:, :-1], nodes[:, 1:]
            pairs = torch.cat([left, right], -1)
            to_new, to_left, to_right = self.gates(pairs).softmax(-1).split(1, -1)
            nodes = to_new * self.merge(pairs).relu() + to_left * left + to_right * right
            root = torch.where(mask[:, level, None], nodes[:, 0], root)
        return Encoded(leaves, root, mask)


class ChannelConvolution(nn.Module):
    """A narrow convolution of each channel with its own kernel: [B, S, E] to [B, S-w+1, E]."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.kernel = nn.Parameter(torch.randn(channels, width) / width**0.5)
        self.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, columns: Tensor) -> Tensor:
        return ((columns.unfold(1, self.width, 1) * self.kernel).sum(-1) + self.bias).tanh()

    def transposed(self, columns: Tensor) -> Tensor:
        return self(F.pad(columns, (0, 0, self.width - 1, self.width - 1)))


def _padded(columns: Tensor, width: int) -> Tensor:
    return F.pad(columns, (0, 0, 0, max(0, width - columns.shape[1])))


def _first(columns: Tensor, counts: Tensor) -> Tensor:
    """Zero all but the first `counts` [B] columns of each sentence."""
    return (
        columns
        * (torch.arange(columns.shape[1], device=counts.device) < counts[:, None])[..., None]
    )


class SentenceConvolution(Encoder):
    """Kalchbrenner and Blunsom 2013: ever wider kernels, then one as wide as what is left."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.width = self.summary_size = settings.embedding_size
        self.max_positions = settings.max_positions
        # A kernel of width w fits sentences of more than w (w - 1) / 2 words.
        widest = next(w for w in count(1) if (w + 1) * w // 2 >= self.max_positions)
        self.layers = nn.ModuleList(ChannelConvolution(self.width, w) for w in range(2, widest + 1))
        scale = torch.arange(1, widest + 1).rsqrt()[:, None, None]
        self.top = nn.Parameter(torch.randn(widest, widest, self.width) * scale)

    def forward(self, embedded: Tensor, mask: Tensor) -> Encoded:
        columns = _padded(embedded[:, : self.max_positions], len(self.top))
        left = mask.sum(1).clamp(max=self.max_positions)
        for width, layer in enumerate(self.layers, 2):
            if width * (width - 1) // 2 >= mask.shape[1]:
                break
            fits = left >= width
            narrowed = _padded(layer(columns), columns.shape[1])
            columns = torch.where(fits[:, None, None], narrowed, columns)
            left = torch.where(fits, left - width + 1, left)
        remainder = _first(columns[:, : len(self.top)], left)
        summary = (remainder * self.top.index_select(0, left - 1)).sum(1).tanh()
        return Encoded(embedded, summary, mask)


class NgramConvolution(Encoder):
    """RCTM II: a column for each source 4-gram, unfolded into one for each target position."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.width = self.summary_size = settings.embedding_size
        self.fold = nn.Sequential(*(ChannelConvolution(self.width, w) for w in (2, 3)))
        self.translate = nn.Linear(self.width, self.width)
        self.unfold_wide = ChannelConvolution(self.width, 3)
        self.unfold_narrow = ChannelConvolution(self.width, 2)

    def forward(self, embedded: Tensor, mask: Tensor) -> Encoded:
        ngrams = self.translate(self.fold(_padded(embedded * mask[:, :, None], _NGRAM))).tanh()
        counts = self._ngrams_in(mask.sum(1))
        summary = _first(ngrams, counts).sum(1) / counts[:, None]
        return Encoded(ngrams, summary, mask, unfold=partial(self._unfold, ngrams, counts))

    def _unfold(self, ngrams: Tensor, have: Tensor, target_lengths: Tensor, steps: int) -> Tensor:
        """Give [B, T, E] for at least `steps` positions, interpolating between the 4-grams."""
        want = self._ngrams_in(target_lengths)
        slots = torch.arange(max(steps - _NGRAM + 1, 1), device=ngrams.device)
        centres = slots * ((have - 1) / (want - 1).clamp(min=1))[:, None]  # [B, T-3]
        distances = centres[:, :, None] - torch.arange(ngrams.shape[1], device=ngrams.device)
        stretched = _first((1 - distances.abs()).relu() @ ngrams.float(), want)
        bigrams = _first(self.unfold_wide.transposed(stretched), want + 2)
        return self.unfold_narrow.transposed(bigrams)

    @staticmethod
    def _ngrams_in(lengths: Tensor) -> Tensor:
        return (lengths - _NGRAM + 1).clamp(min=1)
