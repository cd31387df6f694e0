"""Attention: a score for each source word, a window, and the weighted sum."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmt.settings.model import ModelSettings

_EXCLUDED = -1e9  # finite, so that a row with nothing to attend to gives no NaN


class Attended(NamedTuple):
    """The source, as attention reads it. A sentence's K hypotheses share its one row."""

    values: Tensor  # [B, S, W]
    lengths: Tensor  # [B]
    bias: Tensor  # [B, 1, S], zero for the words that may be attended to
    keys: Tensor  # [B, S, H]


def masking_bias(mask: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.zeros_like(mask, dtype=dtype).masked_fill(~mask, _EXCLUDED)


class ProductScore(nn.Module):
    """Luong et al. 2015, section 3.1: `h . g` (dot) or `h . W g` (general)."""

    def __init__(self, settings: ModelSettings, width: int) -> None:
        super().__init__()
        general = settings.attention == "general"
        self.key = nn.Linear(width, settings.hidden_size, bias=False) if general else nn.Identity()

    def forward(self, query: Tensor, keys: Tensor, position: Tensor) -> Tensor:
        return query @ keys.transpose(1, 2)


class AdditiveScore(nn.Module):
    """`v . tanh(W h + U g)`: Bahdanau's score, which is also Luong's concat."""

    def __init__(self, settings: ModelSettings, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, settings.hidden_size)
        self.query = nn.Linear(settings.hidden_size, settings.hidden_size, bias=False)
        self.energy = nn.Linear(settings.hidden_size, 1, bias=False)

    def forward(self, query: Tensor, keys: Tensor, position: Tensor) -> Tensor:
        return self.energy((self.query(query)[:, :, None] + keys[:, None]).tanh())[..., 0]


class LocationScore(nn.Module):
    """Luong's location score: `W h` has one row for each source position."""

    def __init__(self, settings: ModelSettings, width: int) -> None:
        super().__init__()
        self.key = nn.Identity()
        self.rows = nn.Linear(settings.hidden_size, settings.max_positions)

    def forward(self, query: Tensor, keys: Tensor, position: Tensor) -> Tensor:
        return _resized(self.rows(query), keys.shape[1])


class PositionScore(nn.Module):
    """Charniak's table, indexed by target and source position and blind to the words."""

    def __init__(self, settings: ModelSettings, width: int) -> None:
        super().__init__()
        self.key = nn.Identity()
        positions = torch.arange(settings.max_positions)
        self.table = nn.Parameter(-(positions[:, None] - positions).abs() / 2)

    def forward(self, query: Tensor, keys: Tensor, position: Tensor) -> Tensor:
        rows = self.table.index_select(0, position.clamp(max=len(self.table) - 1))
        return _resized(rows.to(keys.dtype), keys.shape[1]).unflatten(0, query.shape[:2])


def _resized(scores: Tensor, width: int) -> Tensor:
    """Cut scores to `width` positions, or extend them with positions that get no weight."""
    return F.pad(scores[..., :width], (0, max(0, width - scores.shape[-1])), value=_EXCLUDED)


_SCORES: dict[str, type[ProductScore | AdditiveScore | LocationScore | PositionScore]] = {
    "dot": ProductScore,
    "general": ProductScore,
    "concat": AdditiveScore,
    "additive": AdditiveScore,
    "location": LocationScore,
    "position": PositionScore,
}


class Attention(nn.Module):
    def __init__(self, settings: ModelSettings, width: int) -> None:
        super().__init__()
        self.window, self.radius = settings.window, settings.window_radius
        self.score = _SCORES[settings.attention](settings, width)
        if self.window == "local-p":
            size = settings.hidden_size
            self.centre = nn.Sequential(nn.Linear(size, size), nn.Tanh(), nn.Linear(size, 1))

    def remember(self, values: Tensor, mask: Tensor) -> Attended:
        bias = masking_bias(mask, values.dtype)
        return Attended(values, mask.sum(1), bias[:, None], self.score.key(values))

    def forward(self, query: Tensor, source: Attended, position: Tensor) -> tuple[Tensor, Tensor]:
        """For queries [N, H] at zero-based target positions [N]: contexts and weights [N, S]."""
        query = query.unflatten(0, (source.values.shape[0], -1))  # [B, K, H]
        scores = self.score(query, source.keys, position) + source.bias  # [B, K, S]
        if self.window == "global":
            weights = scores.softmax(-1)
        else:
            weights = self._local_weights(scores, query, source.lengths[:, None, None], position)
        return (weights @ source.values).flatten(0, 1), weights.flatten(0, 1)

    def _local_weights(
        self, scores: Tensor, query: Tensor, lengths: Tensor, position: Tensor
    ) -> Tensor:
        """Luong et al. 2015, section 3.2, where positions count from 1."""
        if self.window == "local-m":
            centre = torch.minimum(position.view(*query.shape[:2], 1) + 1, lengths).float()
        else:
            centre = lengths * self.centre(query).float().sigmoid()
        words = torch.arange(1, scores.shape[-1] + 1, device=scores.device)
        outside = (words - centre.floor()).abs() > self.radius
        weights = scores.masked_fill(outside, _EXCLUDED).softmax(-1)
        if self.window == "local-m":
            return weights
        gaussian = torch.exp(-2 * ((words - centre) / self.radius) ** 2)  # deviation D / 2
        return weights * gaussian.to(weights.dtype)
