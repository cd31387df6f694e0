"""The files of numbers from which a report is drawn."""

import json
import platform
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from pipeline.workspace.outputs import Manifest, output_folder

METRICS = "metrics.json"  # scores, breakdowns and examples
STATISTICS = "statistics.npz"  # each sentence's counts, for comparing runs
INSPECTION = "inspection.json"  # what a model shows of itself
PROVENANCE = "provenance.json"  # settings and versions
DATA = "data.json"  # what became of the training text
LINES = "lines.csv"  # each line's text and scores
DATA_FILES = (METRICS, STATISTICS, LINES, INSPECTION, PROVENANCE, DATA)
PAGE, FIGURES, TABLES = "index.html", "figures", "tables"
FORMAT = 1
COMPOSED = "|norm:nfc"  # ends a signature if composing accents changed a scored line
_PACKAGES = ("nmt-pipeline", "sacrebleu", "sacremoses", "numpy", "matplotlib", "torch")

Metrics = Mapping[str, Any]


def write_metrics(path: Path, numbers: Metrics) -> None:
    text = json.dumps({"format": FORMAT, **numbers}, ensure_ascii=False, indent=1, default=str)
    path.write_text(f"{text}\n", encoding="utf-8", errors="backslashreplace")


def read_metrics(path: Path) -> Metrics:
    """The saved numbers, or none if there is no such file."""
    try:
        numbers = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}. Evaluate again.") from None
    if not isinstance(numbers, dict) or numbers.pop("format", None) != FORMAT:
        raise UserError(f"{path} was not written by this version of nmt. Evaluate again.")
    return numbers


def write_provenance(folder: Path, settings: Mapping[str, Any]) -> None:
    versions = {"python": platform.python_version()}
    versions |= {name: found.version for name in _PACKAGES for found in distributions(name=name)}
    write_metrics(folder / PROVENANCE, {"versions": versions, "settings": settings})


def find_report(folder: Path) -> Path:
    """Where a run's or an evaluation's numbers are."""
    for candidate in (folder / "report", folder):
        if (candidate / METRICS).is_file() or (candidate / INSPECTION).is_file():
            return candidate
    raise UserError(
        f"{folder} holds no {METRICS}. Name a folder that `nmt run` or `nmt evaluate` has finished."
    )


def report_folder(out: Path, inputs: Sequence[Path | None]) -> AbstractContextManager[Path]:
    """`output_folder`, which also clears an earlier report's numbers and figures away."""
    earlier = {Path(name).parts[0] for name in Manifest.read(out).files}
    return output_folder(out, inputs, clear=earlier <= {*DATA_FILES, PAGE, FIGURES, TABLES})
