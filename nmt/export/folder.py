"""The files that an export adds to a model folder. Needs neither torch nor ONNX."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple, Self

from nmt.errors import UserError
from nmt.model.config import WEIGHTS_FILE
from nmt.settings.model import ModelSettings

FORMAT = 1
EXPORT_FILE = "export.json"
COMMON = "common.0"  # the constant that says how many words every shortlist has


def graph_name(*, blocks: bool, int8: bool) -> str:
    return "search" + "-blocking" * blocks + "-int8" * int8


def graph_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.onnx"


def checksum(folder: Path) -> str:
    with (folder / WEIGHTS_FILE).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_exportable(settings: ModelSettings) -> None:
    """ONNX's recurrent operators set the limits."""
    refused = {
        f"model.encoder={settings.encoder}": not settings.recurrent_encoder,
        "model.cell=peephole": settings.cell == "peephole",
        "model.start=encoder with LSTM cells": settings.start == "encoder"
        and settings.cell == "lstm",
    }
    if parts := [part for part, used in refused.items() if used]:
        name = f"The preset {settings.preset}" if settings.preset else "This model"
        raise UserError(f"{name} cannot be exported, since it has {parts[0]}. It runs on torch.")


class Export(NamedTuple):
    weights: str  # their checksum; the graphs' 8-bit ranges were measured with these
    constants: dict[str, list[str]]  # what each graph is given when it is loaded

    def write(self, folder: Path) -> None:
        saved = {"format": FORMAT} | self._asdict()
        (folder / EXPORT_FILE).write_text(json.dumps(saved, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            saved = json.loads((folder / EXPORT_FILE).read_bytes())
            if saved.pop("format") > FORMAT:
                raise UserError(f"{folder} was exported by a later release. Upgrade nmt-pipeline.")
            return cls(**saved)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise damaged(folder / EXPORT_FILE) from None


def is_exported(folder: Path) -> bool:
    return (folder / EXPORT_FILE).is_file()


def export_files(folder: Path) -> list[Path]:
    searches = (graph_name(blocks=b, int8=i) for b in (False, True) for i in (False, True))
    graphs = (graph_file(folder, name) for name in ("begin", "read", *searches))
    return [folder / EXPORT_FILE, *graphs]


def damaged(path: Path) -> UserError:
    return UserError(f"{path} is missing or damaged. Copy it again, or run `nmt export` again.")
