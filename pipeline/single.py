"""`nmt train --data`: the train and model stages outside a run, alone or under torchrun."""

import os
from functools import partial
from pathlib import Path

from nmt.errors import UserError
from nmt.rare.dictionary import Dictionary
from pipeline.recipe import Recipe
from pipeline.runs.finetuning import inherit
from pipeline.runs.training import train
from pipeline.stages.model import finish_model, model_files
from pipeline.workspace.guard import refuse_overwriting
from pipeline.workspace.outputs import output_folder, work_folder


def train_from_buckets(
    data: Path, recipe: Recipe, model: Path, dictionary: Path | None = None, encoding: str = "utf-8"
) -> None:
    recipe = inherit(recipe, model)
    if data.resolve() == model.resolve():
        raise UserError("--data and --model need folders of their own.")
    refuse_overwriting([dictionary], model_files(model))  # now, and not after training
    dictionaries = [Dictionary.read(dictionary, encoding)] if dictionary else []
    work = work_folder(model) / "checkpoints"
    fill = partial(train, data, recipe.model, recipe.train, recipe.seed, recipe.device, work)
    if os.environ.get("RANK", "0") != "0":
        fill(model)  # only torchrun's first process writes
        return
    with output_folder(model, [dictionary]) as folder:
        fill(folder)
        finish_model(dictionaries, recipe.train.init_from, model, folder)
