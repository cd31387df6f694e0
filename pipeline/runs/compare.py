"""Train variants of one recipe on text that is prepared once, and report on them together.

    nmt compare recipe.toml variants.toml --out comparison

`out` holds a run's stages up to `bucket`, then `variants/NAME/` for each system, and `report/`.
"""

import io
import json
import logging
import multiprocessing
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from nmt.cores import usable_cores
from nmt.errors import UserError
from nmt.folder import model_files
from nmt.model.devices import find_device
from nmt.model.store import load_weights
from nmt.settings.search import check_needs
from nmt.text.lines import read_lines, read_text
from pipeline.recipe import Recipe
from pipeline.report.saved import INSPECTION, report_folder, write_metrics
from pipeline.runs import chain
from pipeline.runs.finetuning import inherit
from pipeline.runs.variants import TRAINING, Variant
from pipeline.stages.inspect import gradients, training_log
from pipeline.stages.stage import Run, files_of, find_stage
from pipeline.stages.translate import SPEED_FILE
from pipeline.workspace.cache import Task, ensure
from pipeline.workspace.outputs import locked
from pipeline.workspace.parallel import map_blocks


def compare(recipe: Recipe, variants: Sequence[Variant], out: Path) -> None:
    """Bring every variant's model and translation up to date, then draw the report."""
    if recipe.choose:
        raise UserError("A comparison takes its settings as written. Set choose=false.")
    if recipe.minutes:
        raise UserError("A comparison trains for train.epochs. Leave out minutes.")
    homes = {variant.name: out / "variants" / variant.name for variant in variants}
    recipes = {v.name: inherit(v.recipe, homes[v.name] / "model") for v in variants}
    aligned = chain.start(recipe, out)["aligned"]
    for name, _, members, *_ in variants:
        attends = any(recipes[member].model.attention != "none" for member in members)
        search, restore = recipes[name].search, recipes[name].restore
        check_needs(search, restore, attention=attends, dictionary=aligned)
    shared = chain.run(recipe, out, until="bucket")

    def train(variant: Variant) -> None:
        """One folder serves both stages, and keeps `train`'s version so that it is not lost."""
        home, own = homes[variant.name], recipes[variant.name]
        run = Run(shared, recipe=own, checkpoints=home / "checkpoints")

        inputs = list(
            files_of([run["data"], run["dictionary"], own.base and model_files(own.base)])
        )
        build, version = partial(run.build, "train", "model"), find_stage("train").version
        ensure(Task("train", home / "model", own.select(*TRAINING), inputs, build, version), out)

    def translate(variant: Variant) -> None:
        members = [homes[name] / "model" for name in variant.members]
        run = Run(shared, recipe=variant.recipe, model=members[0], members=members)
        run.ensure("translate", homes[variant.name])
        run.ensure("postprocess", homes[variant.name])

    with locked(out):
        _side_by_side(train, [v for v in variants if v.members == (v.name,)], recipe.device)
        _side_by_side(translate, variants, recipe.device)
        texts = {v.name: "unrestored.txt" if v.markers else "restored.txt" for v in variants}
        shared["hypotheses"] = {name: homes[name] / "postprocess" / texts[name] for name in texts}
        shared["marked"] = [variant.name for variant in variants if variant.markers]
        shared["source_vocab"] = shared["data"] / "source.vocab" if aligned else None
        with report_folder(out / "report", ()) as folder:
            shared.build("evaluate", out=folder)
            write_metrics(folder / INSPECTION, _inspect(variants, homes, shared["source"]))
            shared.build("report", out=folder)


def _inspect(
    variants: Sequence[Variant], homes: Mapping[str, Path], source: Path
) -> dict[str, Any]:
    """Every system's size and speed, and the curves of those that are plotted."""
    lines = list(read_lines(source))
    folders = {name: homes[name] / "model" for variant in variants for name in variant.members}
    logs = {name: training_log(folder) for name, folder in folders.items()}
    sizes = {name: sum(map(torch.numel, load_weights(f).values())) for name, f in folders.items()}
    costs = {
        variant.name: {
            "parameters": sum(sizes[name] for name in variant.members),
            **_training_cost([logs[name] for name in variant.members]),
            **json.loads(read_text(homes[variant.name] / "translate" / SPEED_FILE)),
        }
        for variant in variants
    }
    plotted = [variant for variant in variants if variant.plotted] or variants
    models = {
        name: {"training": logs[first], "gradients": gradients(folders[first], lines)}
        for name, _, (first, *others), *_ in plotted
        if not others
    }
    return {"models": models, "costs": costs, "plotted": [variant.name for variant in plotted]}


def _training_cost(logs: Sequence[Sequence[Mapping[str, float]]]) -> dict[str, float]:
    """The time spent on updates, and the speed over all of it."""
    seconds = tokens = 0.0
    for log in logs:
        before = 0.0
        for record in log:
            tokens += record.get("tokens_per_second", 0) * (record["seconds"] - before)
            before = record["seconds"]
        seconds += before
    return {"training_seconds": seconds, "tokens_per_second": tokens / seconds}


def _side_by_side(job: Callable[[Variant], None], variants: Sequence[Variant], device: str) -> None:
    """On a CPU, small models gain more from a process each than from threads."""
    workers = min(usable_cores(), len(variants)) if find_device(device).type == "cpu" else 1
    abandoned = multiprocessing.get_context("fork").Event()

    def work(variant: Variant) -> None:
        if abandoned.is_set():  # a pool runs what it has queued, even after Ctrl-C
            return
        if workers > 1:  # a forked process, whose progress bars would overwrite the others'
            torch.set_num_threads(usable_cores() // workers)
            sys.stderr = io.StringIO()
        record = logging.getLogRecordFactory()
        logging.setLogRecordFactory(partial(_named_record, variant.name, record))
        try:
            job(variant)
        except BaseException:
            abandoned.set()
            raise
        finally:
            logging.setLogRecordFactory(record)

    list(map_blocks(work, variants) if workers > 1 else map(work, variants))


def _named_record(name: str, plain: Any, *arguments: Any, **keywords: Any) -> logging.LogRecord:
    record = plain(*arguments, **keywords)
    record.msg = f"{name}: {record.msg}"
    return record
