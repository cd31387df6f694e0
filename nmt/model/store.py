"""Weights in and out of a model folder. Nothing is ever unpickled."""

from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError

from nmt.errors import UserError
from nmt.model.config import CONFIG_FILE, WEIGHTS_FILE, ModelConfig
from nmt.model.network import Model, Weights


def save_model(config: ModelConfig, weights: Weights, folder: Path) -> None:
    config.write(folder)
    (folder / WEIGHTS_FILE).write_bytes(safetensors.torch.save(dict(weights)))


def load_weights(folder: Path) -> Weights:
    try:
        return safetensors.torch.load_file(folder / WEIGHTS_FILE)
    except (SafetensorError, FileNotFoundError):
        raise UserError(
            f"{folder / WEIGHTS_FILE} is missing, damaged or cut short. Copy it again, or retrain."
        ) from None


def load_model(folder: Path, device: torch.device) -> Model:
    config, weights = ModelConfig.read(folder), load_weights(folder)
    try:
        model = Model.with_weights(config, weights)
    except RuntimeError:
        raise UserError(f"The weights in {folder} do not fit its {CONFIG_FILE}.") from None
    return model.to(device)
