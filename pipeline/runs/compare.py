"""Train variants of one recipe on text that is prepared once, and report on them together.

    nmt compare recipe.toml variants.toml --out comparison

`out` holds a run's stages up to `bucket`, then `variants/NAME/` for each system, and `report/`.
"""

import io
import json
import logging
import multiprocessing
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import torch

from nmt.errors import UserError
from nmt.model.config import DICTIONARY_FILE
from nmt.model.devices import find_device
from nmt.model.store import load_weights
from nmt.rare.dictionary import Dictionary
from nmt.settings.search import check_needs
from nmt.text.languages import language_pair
from nmt.text.lines import read_lines, read_text, write_lines
from nmt.translator import Translator
from pipeline.recipe import Recipe, by_key
from pipeline.report.saved import INSPECTION, report_folder, write_numbers
from pipeline.runs.chain import run
from pipeline.runs.finetuning import inherit
from pipeline.runs.training import train
from pipeline.runs.variants import SEARCH, TRAINING, Variant
from pipeline.stages.evaluate import evaluate
from pipeline.stages.inspect import gradients, training_log
from pipeline.stages.model import finish_model, model_files
from pipeline.stages.report import report
from pipeline.workspace.cache import Stage, ensure
from pipeline.workspace.outputs import Manifest, locked
from pipeline.workspace.parallel import map_blocks, usable_cores

_SPEED_FILE = "speed.json"


def compare(recipe: Recipe, variants: Sequence[Variant], out: Path) -> None:
    """Bring every variant's model and translation up to date, then draw the report."""
    if recipe.choose:
        raise UserError("A comparison takes its settings as written. Set choose=false.")
    comparison = _Comparison(recipe, out)
    architectures = {v.name: inherit(v.recipe, comparison.model(v.name)).model for v in variants}
    for variant in variants:
        attends = any(architectures[name].attention != "none" for name in variant.members)
        search, restore = variant.recipe.search, variant.recipe.restore
        check_needs(search, restore, attention=attends, dictionary=comparison.aligned)
    run(recipe, out, until="bucket")
    with locked(out):
        trained = [variant for variant in variants if variant.members == (variant.name,)]
        _side_by_side(comparison.train, trained, recipe.device)
        _side_by_side(comparison.translate, variants, recipe.device)
        with report_folder(out / "report", ()) as folder:
            comparison.evaluate(variants, folder)
            comparison.inspect(variants, trained, folder)
            report([folder], recipe.report, folder, recipe.shareable())


class _Comparison:
    def __init__(self, recipe: Recipe, root: Path) -> None:
        self.recipe, self.root = inherit(recipe, root), root
        self.aligned = all(self.recipe.tokenize.whole_words)

    def model(self, name: str) -> Path:
        return self.root / "variants" / name / "model"

    def train(self, variant: Variant) -> None:
        data, home = self.root / "bucket", self.model(variant.name)
        recipe = inherit(variant.recipe, home)
        dictionaries = [self.root / "dictionary" / DICTIONARY_FILE] * self.aligned

        def build(out: Path) -> None:
            work = home.with_name("checkpoints")
            train(data, recipe.model, recipe.train, recipe.seed, recipe.device, work, out)
            finish_model(
                list(map(Dictionary.read, dictionaries)), recipe.train.init_from, home, out
            )

        inputs = [*(data / name for name in sorted(Manifest.read(data).files)), *dictionaries]
        inputs += model_files(Path(recipe.train.init_from)) if recipe.train.init_from else []
        settings = _settings(recipe, TRAINING)
        del settings["train.init_from"]  # a path of the user's, whose files are among the inputs
        ensure(Stage("train", home, settings, inputs, build), self.root)

    def translate(self, variant: Variant) -> None:
        recipe, source = variant.recipe, self._raw("test")[0]
        models = list(map(self.model, variant.members))

        def build(out: Path) -> None:
            search = recipe.search.model_dump()
            translator = Translator.load(models, recipe.device, recipe.restore, **search)
            lines = list(read_lines(source))
            translator.decode(lines[:1])  # or the first variant would be timed with the imports
            started = time.monotonic()
            found = [best for best, *_ in translator.decode(lines)]
            speed = {"lines_per_second": len(lines) / (time.monotonic() - started)}
            words, join = translator.restorer.scheme.words_only, translator.frontend.join
            write_lines(out / "restored.txt", (best.text for best in found))
            write_lines(out / "unrestored.txt", (join([words(best.tokens)]) for best in found))
            write_lines(out / _SPEED_FILE, [json.dumps(speed)])

        inputs = [source, *(path for model in models for path in model_files(model))]
        folder = self._translations(variant)
        ensure(Stage("translate", folder, _settings(recipe, SEARCH), inputs, build), self.root)

    def evaluate(self, variants: Sequence[Variant], out: Path) -> None:
        source, reference = self._raw("test")
        outputs = {
            v.name: self._translations(v) / ("unrestored.txt" if v.markers else "restored.txt")
            for v in variants
        }
        evaluate(
            *(source, [reference], outputs, self._langs(), self.recipe.scoring, out),
            train_source=self._raw("train")[0],
            train_target=self._raw("train")[1],
            source_vocab=self.root / "bucket" / "source.vocab" if self.aligned else None,
            marked=[variant.name for variant in variants if variant.markers],
        )

    def inspect(self, variants: Sequence[Variant], trained: Sequence[Variant], out: Path) -> None:
        lines = list(read_lines(self._raw("test")[0]))
        folders = {variant.name: self.model(variant.name) for variant in trained}
        logs = {name: training_log(folder) for name, folder in folders.items()}
        sizes = {
            name: sum(weights.numel() for weights in load_weights(folder).values())
            for name, folder in folders.items()
        }
        costs = {
            variant.name: {
                "parameters": sum(sizes[name] for name in variant.members),
                **_training_cost([logs[name] for name in variant.members]),
                **json.loads(read_text(self._translations(variant) / _SPEED_FILE)),
            }
            for variant in variants
        }
        plotted = [variant for variant in variants if variant.plotted] or variants
        models = {
            name: {"training": logs[first], "gradients": gradients(folders[first], lines)}
            for name, _, (first, *others), *_ in plotted
            if not others
        }
        names = [variant.name for variant in plotted]
        write_numbers(out / INSPECTION, {"models": models, "costs": costs, "plotted": names})

    def _translations(self, variant: Variant) -> Path:
        return self.model(variant.name).with_name("translate")

    def _langs(self) -> tuple[str, str]:
        assert self.recipe.langs  # or the text would not have been prepared
        return language_pair(self.recipe.langs)

    def _raw(self, split: str) -> list[Path]:
        return [self.root / "download" / f"{split}.{lang}" for lang in self._langs()]


def _settings(recipe: Recipe, sections: Sequence[str]) -> dict[str, Any]:
    everything = by_key(recipe.model_dump(mode="json"))
    return {key: value for key, value in everything.items() if key.partition(".")[0] in sections}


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
    if workers == 1:
        for variant in variants:
            with _speaking_as(variant.name):
                job(variant)
        return
    abandoned = multiprocessing.get_context("fork").Event()

    def work(variant: Variant) -> None:
        if abandoned.is_set():  # a pool runs what it has queued, even after Ctrl-C
            return
        torch.set_num_threads(usable_cores() // workers)
        try:
            # Progress bars would overwrite each other. Without a terminal, lines are logged.
            with _speaking_as(variant.name), redirect_stderr(io.StringIO()):
                job(variant)
        except BaseException:
            abandoned.set()
            raise

    list(map_blocks(work, variants))


@contextmanager
def _speaking_as(name: str) -> Iterator[None]:
    plain = logging.getLogRecordFactory()

    def named(*arguments: Any, **keywords: Any) -> logging.LogRecord:
        record = plain(*arguments, **keywords)
        record.msg = f"{name}: {record.msg}"
        return record

    logging.setLogRecordFactory(named)
    try:
        yield
    finally:
        logging.setLogRecordFactory(plain)
