"""Train a model on a bucket folder, carrying on from any checkpoint of the same training."""

import logging
import shutil
from pathlib import Path

import torch

from nmt.errors import UserError
from nmt.frontend import Frontend
from nmt.model.config import BUCKETS_FILE, LOG_FILE, WEIGHTS_FILE, ModelConfig
from nmt.model.devices import explaining_memory, find_device
from nmt.model.network import Model
from nmt.model.spelling import add_spelling
from nmt.model.store import load_weights, save_model
from nmt.settings.training import TrainSettings
from nmt.text.lines import read_parallel
from nmt.training.buckets import BucketedCorpus, pair_files
from nmt.training.checkpoints import Checkpoints, training_name
from nmt.training.distributed import joined_group
from nmt.training.loop import Trainer
from nmt.training.mixture import MIXTURE_FILE
from nmt.training.update import LESS_MEMORY
from nmt.training.validation import DevSet
from pipeline.recipe import Recipe
from pipeline.stages.bucket import DEV_FILES
from pipeline.workspace.outputs import fingerprint
from pipeline.workspace.progress import stop_requests, watching

logger = logging.getLogger(__name__)


def train(recipe: Recipe, data: Path, work: Path, out: Path) -> None:
    """Write a model without a dictionary. Checkpoints and the live log stay in `work`."""
    if not (data / BUCKETS_FILE).is_file():
        raise UserError(f"{data} is not a folder that `nmt bucket` wrote.")
    settings, seed = recipe.train, recipe.seed
    device, frontend, corpus = find_device(recipe.device), Frontend.load(data), BucketedCorpus(data)
    with joined_group(device) as group, explaining_memory(LESS_MEMORY):
        torch.manual_seed(seed)
        model = _first_model(recipe, frontend, corpus).to(device)
        pairs = read_parallel(*_dev_files(data)) if _dev_files(data) else ()
        dev = DevSet(pairs, frontend, model.config, device, settings)
        trainer = Trainer(model, corpus, settings, seed, group)
        folder = work / _identity(data, model.config, settings, [seed, trainer.batches.pairs])
        checkpoints = Checkpoints(folder, trainer.total_steps)
        trainer.resume(checkpoints)
        log = folder / LOG_FILE
        with stop_requests() as stop, watching(trainer, log) as report:
            weights = trainer.train(checkpoints, dev or None, report, stop)
    if group.leads:
        save_model(model.config, weights, out)
        frontend.save(out)
        shutil.copyfile(log, out / LOG_FILE)
        shutil.copyfile(data / BUCKETS_FILE, out / BUCKETS_FILE)


def pace(recipe: Recipe, data: Path, duration: float) -> tuple[int, float]:
    """The updates in an epoch and the seconds that each takes, from a trial that is not kept."""
    device, corpus = find_device(recipe.device), BucketedCorpus(data)
    endless = recipe.train.model_copy(update={"epochs": 1 << 30})  # so that the rate warms up
    with joined_group(device) as group, explaining_memory(LESS_MEMORY):
        model = _first_model(recipe, Frontend.load(data), corpus).to(device)
        trainer = Trainer(model, corpus, endless, recipe.seed, group)
        return trainer.epoch_steps, trainer.seconds_an_update(duration)


def _first_model(recipe: Recipe, frontend: Frontend, corpus: BucketedCorpus) -> Model:
    architecture, base = recipe.model, recipe.base
    sizes = len(frontend.tables[0]), len(frontend.tables[1])
    longest = max(
        int(corpus.lengths[:, 0].max()), ModelConfig.read(base).longest_source if base else 0
    )
    shared = bool(frontend.spelling) and architecture.tie_embeddings
    config = ModelConfig(architecture, *sizes, corpus.length_ratio, longest, shared)
    if base is None:
        model = Model(config).initialize(torch.from_numpy(corpus.target_counts(sizes[1])))
        if weight := recipe.train.init_spelling:
            add_spelling(model, frontend.tables[0].tokens, frontend.tables[1].tokens, weight)
        return model
    if not frontend.same_as(Frontend.load(base)):
        raise UserError(
            f"The text was not prepared with the vocabularies and tokenizers of {base}. "
            "`nmt run` and `nmt train --source` do that when train.init_from is set."
        )
    return Model.with_weights(config, {name: w.clone() for name, w in load_weights(base).items()})


def _dev_files(data: Path) -> list[Path]:
    return [data / name for name in DEV_FILES if (data / name).exists()]


def _identity(data: Path, config: ModelConfig, settings: TrainSettings, rest: list[int]) -> str:
    files = [*pair_files(data), *Frontend.files(data), *_dev_files(data)]
    files += data.glob(MIXTURE_FILE)
    if settings.init_from:
        files.append(Path(settings.init_from) / WEIGHTS_FILE)
    digests = [fingerprint(path).digest for path in files]
    return training_name(digests, config.settings, settings, rest)
