"""A model folder's `model.json`: everything about a model but its weights. Needs no torch."""

import json
from pathlib import Path
from typing import NamedTuple

from nmt.errors import UserError
from nmt.settings.model import ModelSettings

FORMAT = 2
CONFIG_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
DICTIONARY_FILE = "dictionary.tsv"
LOG_FILE = "training.jsonl"
BUCKETS_FILE = "buckets.json"


class ModelConfig(NamedTuple):
    settings: ModelSettings
    source_words: int
    target_words: int
    length_ratio: float = 1.0  # target tokens for each source token, in training
    longest_source: int = 100  # in training
    shares_embeddings: bool = False  # one table, in which the target's words come first

    def write(self, folder: Path) -> None:
        # Every setting is written out, so later changes to defaults or presets cannot alter it.
        saved = {"format": FORMAT} | self._asdict() | {"settings": self.settings.model_dump()}
        (folder / CONFIG_FILE).write_text(json.dumps(saved, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> "ModelConfig":
        path = folder / CONFIG_FILE
        if not path.is_file():
            inner = folder / "model"
            remedy = "Train one with `nmt train` or `nmt run`, or name its folder with --model"
            if (inner / CONFIG_FILE).is_file():
                remedy = f"This run's model is in {inner}"
            raise UserError(f"There is no model in {folder}. {remedy}.")
        try:
            saved = json.loads(path.read_bytes())
            if saved.pop("format") > FORMAT:
                raise UserError(f"{folder} was saved by a later release. Upgrade nmt-pipeline.")
            return cls(**saved | {"settings": ModelSettings.model_validate(saved["settings"])})
        except (ValueError, KeyError, TypeError, AttributeError):
            raise UserError(f"{path} is damaged. Restore it, or train again.") from None
