"""Train a model on a bucket folder. The result has no dictionary yet: `model` adds that."""

from pathlib import Path

from nmt.model.config import WEIGHTS_FILE
from pipeline.recipe import Recipe
from pipeline.stages.stage import stage


@stage(
    settings=["model", "train", "seed"],
    outputs={"trained": "."},
    reads=lambda run: [run["data"], run["base"] and run["base"] / WEIGHTS_FILE],
)
def build(recipe: Recipe, data: Path, checkpoints: Path, out: Path) -> None:
    from pipeline.runs.training import train  # a run that is fresh never loads torch

    train(recipe, data, checkpoints, out)
