"""Fit the length of training to `minutes`, by timing the real model on the real batches.

The result is kept in `budget/length.json`, so a rerun carries on with the same training.
"""

import json
import logging
import math
from pathlib import Path
from typing import Any

from nmt.text.lines import write_lines
from pipeline.recipe import Recipe
from pipeline.stages.stage import files_of
from pipeline.workspace.cache import Task, ensure

logger = logging.getLogger(__name__)
_LENGTH_FILE = "length.json"
_FOR_UPDATES = 0.9  # of the time left; the rest is for validation, the test set and the report
_LEAST = 0.25  # of the whole time, however long the text took to prepare
_TIMED, _LONGEST_TIMING = 0.02, 20  # of the whole time; and in seconds
_VALIDATIONS = 20  # at most


def fitted_length(recipe: Recipe, data: Path, root: Path, spent: float) -> dict[str, Any]:
    """Settings in place of `minutes`, of which `spent` seconds are gone. `data` has the ids."""
    whole, out = 60 * (recipe.minutes or 0), root / "budget"

    def build(out: Path) -> None:
        from pipeline.runs.training import pace  # which loads torch

        epoch, seconds = pace(recipe, data, min(_TIMED * whole, _LONGEST_TIMING))
        updates = math.ceil(max(_FOR_UPDATES * (whole - spent), _LEAST * whole) / seconds)
        length = {
            "train.epochs": math.ceil(updates / epoch),
            "train.max_steps": updates,
            "train.validate_every": max(epoch, updates // _VALIDATIONS),
            "train.patience": _VALIDATIONS,  # much of the gain comes last, as the rate falls
        }
        write_lines(out / _LENGTH_FILE, [json.dumps(length, indent=2)])
        logger.info(f"The time allows {updates:,} updates, or {updates / epoch:.1f} epochs.")

    settings = recipe.select("minutes", "model", "train")
    ensure(Task("budget", out, settings, list(files_of(data)), build), root)
    return json.loads((out / _LENGTH_FILE).read_bytes())
