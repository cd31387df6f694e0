"""The run and each stage as a function, as the commands call them. See docs/python.md.

`out` is created if need be, and gains its files only when they are complete. `settings` holds what
`--set` would, as in `{"vocab.size": 8000}`. A mistake in either raises `nmt.UserError`.
"""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nmt.errors import UserError
from nmt.export.folder import check_exportable
from nmt.folder import model_files
from nmt.formats.reading import Reading
from nmt.model.config import ModelConfig
from nmt.rare.dictionary import Dictionary
from nmt.settings.text import TokenizeSettings
from nmt.text.languages import language_pair
from pipeline.recipe import Recipe, Settings, load_recipe
from pipeline.report import saved
from pipeline.runs import chain
from pipeline.runs.finetuning import inherit
from pipeline.runs.plotting import plot
from pipeline.stages.download import local_inputs
from pipeline.stages.model import set_earlier_aside
from pipeline.stages.stage import Run, paths_in
from pipeline.workspace.guard import refuse_overwriting
from pipeline.workspace.outputs import Manifest, output_folder, work_folder

if TYPE_CHECKING:
    from nmt.memory.store import Memory

Place = str | os.PathLike[str]  # a file or a folder
Pair = tuple[Place, Place]  # a source file and its target file
Langs = tuple[str, str]


def run(
    out: Place,
    *,
    recipe: Place | None = None,
    langs: Langs | None = None,
    corpus: Place | Sequence[Place] | None = None,
    train: Pair | None = None,
    dev: Pair | None = None,
    test: Pair | None = None,
    monolingual: Place | Sequence[Place] | None = None,
    until: str = "report",
    minutes: float | None = None,
    settings: Settings = None,
    encoding: str | None = None,
) -> Recipe:
    """Run every stage up to `until` that is not up to date, and return the settings used."""
    flags: dict[str, Any] = {"langs": langs, "minutes": minutes, "data.encoding": encoding}
    texts = {"corpus": corpus, "train": train, "dev": dev, "test": test, "monolingual": monolingual}
    flags |= {f"data.{key}": value for key, value in texts.items()}
    return chain.run(load_recipe(settings, flags, _paths(recipe)), Path(out), until)["recipe"]


def download(
    corpus: Place,
    *,
    langs: Langs,
    out: Place,
    settings: Settings = None,
    encoding: str | None = None,
) -> None:
    """Fetch or convert a corpus into raw text, `SPLIT.LANG`."""
    flags = {"langs": langs, "data.corpus": corpus, "data.encoding": encoding}
    recipe = load_recipe(settings, flags)
    language_pair(langs)  # which must differ, since they name the files
    _build("download", recipe, out, corpus_files=local_inputs(recipe.data, langs))


def filter(
    source: Place,
    target: Place,
    *,
    out: Place,
    langs: Langs | None = None,
    settings: Settings = None,
    encoding: str = "utf-8",
) -> None:
    """Keep the translations among raw or tokenized pairs as `SIDE.txt`, and list the others."""
    recipe = load_recipe(settings, {"langs": langs})
    _build("filter", recipe, out, encoding, raw_train=(source, target))


def tokenize(
    source: Place,
    target: Place,
    *,
    langs: Langs,
    out: Place,
    dev: Pair | None = None,
    test: Pair | None = None,
    model: Place | None = None,
    settings: Settings = None,
    encoding: str = "utf-8",
) -> None:
    """Write `train.source`, `train.target` and so on, and the tokenizers: a `model`'s, or new."""
    raw = {"raw_train": (source, target), "raw_dev": dev, "raw_test": test}
    _build("tokenize", load_recipe(settings, {"langs": langs}), out, encoding, base=model, **raw)


def clean(
    source: Place,
    target: Place,
    *,
    out: Place,
    dev: Pair | None = None,
    test: Pair | None = None,
    settings: Settings = None,
    encoding: str = "utf-8",
) -> None:
    """Keep the usable pairs of tokenized text, less any in `dev` or `test`, as `SIDE.txt`."""
    _build("clean", load_recipe(settings), out, encoding, text=(source, target), dev=dev, test=test)


def vocab(
    source: Place, target: Place, *, out: Place, settings: Settings = None, encoding: str = "utf-8"
) -> None:
    """List tokenized text's commonest words in `SIDE.vocab`, and learn any `vocab.pieces`."""
    _build("vocab", load_recipe(settings), out, encoding, text=(source, target))


def align(
    source: Place,
    target: Place,
    *,
    out: Place,
    priors: Place | None = None,
    settings: Settings = None,
    encoding: str = "utf-8",
) -> None:
    """Link the words of tokenized text in `links.txt`, and make `dictionary.tsv`."""
    recipe = load_recipe(settings)
    _build("align dictionary", recipe, out, encoding, text=(source, target), priors=priors)


def annotate(
    source: Place,
    target: Place,
    *,
    vocabularies: Pair,
    out: Place,
    pieces: Place | None = None,
    links: Place | None = None,
    scheme: str | None = None,
    settings: Settings = None,
    encoding: str = "utf-8",
) -> None:
    """Write `SIDE.txt` with markers for unknown words, and `links.txt` over the new tokens."""
    recipe = load_recipe(settings, {"rare.scheme": scheme})
    aids = {"vocabularies": vocabularies, "pieces": pieces, "links": links}
    _build("annotate", recipe, out, encoding, text=(source, target), **aids)


def bucket(
    source: Place,
    target: Place,
    *,
    out: Place,
    tokenizers: Place | None = None,
    langs: Langs | None = None,
    vocabularies: tuple[Place | None, Place | None] = (None, None),
    pieces: Place | None = None,
    links: Place | None = None,
    dev: Pair | None = None,
    scheme: str | None = None,
    settings: Settings = None,
    encoding: str = "utf-8",
) -> None:
    """Store annotated text as ids, with the tokenized `dev` set: all that `train` needs.

    Say how the text was tokenized, with the folder of its `tokenizers` or `langs` and settings.
    """
    recipe = load_recipe(settings, {"langs": langs, "rare.scheme": scheme})
    aids = {"tokenizers": tokenizers, "vocabularies": vocabularies, "pieces": pieces}
    _build("bucket", recipe, out, encoding, text=(source, target), dev=dev, links=links, **aids)


def train(
    data: Place,
    *,
    out: Place,
    dictionary: Place | None = None,
    recipe: Place | None = None,
    settings: Settings = None,
    encoding: str = "utf-8",
) -> None:
    """Train a model on a folder that `bucket` wrote, carrying on from checkpoints in `OUT.work`."""
    data, out = Path(data), Path(out)
    used = inherit(load_recipe(settings, file=_paths(recipe)), out)
    if used.minutes:
        raise UserError("Only a run from raw text can be fitted to minutes. Set train.epochs.")
    if data.resolve() == out.resolve():
        raise UserError("--data and --model need folders of their own.")
    refuse_overwriting([_paths(dictionary)], model_files(out))  # now, and not after training
    words = Dictionary.read(Path(dictionary), encoding) if dictionary else None
    inputs = {"data": data, "checkpoints": work_folder(out) / "checkpoints"}
    if os.environ.get("RANK", "0") == "0":
        _build("train model", used, out, dictionary=words, **inputs)
    else:  # only torchrun's first process writes
        Run(recipe=used, **inputs).build("train", out=out)


def translate(
    source: Place, *, model: Place, out: Place, settings: Settings = None, encoding: str = "utf-8"
) -> None:
    """Translate raw text as far as the model's own output, markers and all, for `postprocess`."""
    _build("translate", load_recipe(settings), out, encoding, source=source, model=model)


def export(model: Place, *, out: Place) -> None:
    """Copy a model folder, with graphs that ONNX Runtime runs. `out` may be the folder itself."""
    model, out = Path(model), Path(out)
    check_exportable(ModelConfig.read(model).settings)
    from nmt.export.exporter import export  # which loads torch

    own, in_place = model_files(model, exported=False), out.exists() and out.samefile(model)
    origin = Manifest.read(out).origin if in_place else None  # a run's stage stays fresh
    with output_folder(out, own, origin, clear=not in_place) as folder:
        copies = [Path(shutil.copy(path, folder)) for path in own]
        export(folder)
        set_earlier_aside(folder)
        for path in copies if in_place else ():
            path.unlink()


def postprocess(translated: Place, *, model: Place, out: Place, settings: Settings = None) -> None:
    """Turn a folder that `translate` wrote into raw text: `restored.txt` and `unrestored.txt`."""
    _build("postprocess", load_recipe(settings), out, translated=translated, model=model)


def memory(
    corpus: Place, *others: Place, langs: Langs, settings: Settings = None, encoding: str = "utf-8"
) -> "Memory":
    """Open any corpora as one translation memory. A large one's index is cached."""
    from pipeline.workspace.memories import open_memory

    reading = Reading(langs, load_recipe(settings).data.columns, encoding)
    return open_memory([os.fspath(spec) for spec in (corpus, *others)], reading)


def evaluate(
    source: Place | None,
    *references: Place,
    hypotheses: Mapping[str, Place],
    out: Place,
    langs: Langs | None = None,
    train_source: Place | None = None,
    train_target: Place | None = None,
    source_vocab: Place | None = None,
    markers: bool = False,
    settings: Settings = None,
    encoding: str = "utf-8",
) -> Mapping[str, Any]:
    """Score named systems' raw output, draw the report, and return its `metrics.json`."""
    if not (references and hypotheses):
        raise UserError("Give at least one reference and one hypothesis.")
    recipe = load_recipe(settings, {"langs": langs})
    recipe = recipe.model_copy(update={"tokenize": TokenizeSettings()})  # the systems are any
    texts = {"source": source, "references": references, "hypotheses": hypotheses}
    known = {"raw_train": (train_source, train_target), "source_vocab": source_vocab}
    marked = hypotheses if markers else None
    _build("evaluate report", recipe, out, encoding, marked=marked, **texts, **known)
    return saved.read_metrics(Path(out) / saved.METRICS)


def inspect(
    source: Place, *, model: Place, out: Place, settings: Settings = None, encoding: str = "utf-8"
) -> None:
    """Draw a model's attention on raw text, its sentence vectors and its training curves."""
    recipe = load_recipe(settings)
    _build("inspect report", recipe, out, encoding, source=source, model=model, every=True)


def report(
    first: Place,
    *others: Place,
    out: Place | None = None,
    summary: bool = False,
    settings: Settings = None,
) -> Path:
    """Redraw a run's or an evaluation's report, or overlay several. Return its folder."""
    return plot(_paths((first, *others)), load_recipe(settings), _paths(out), summary)


def _build(stages: str, recipe: Recipe, out: Place, encoding: Any = "utf-8", **files: Any) -> None:
    """Do the work of these stages in one folder, on the files that the caller names."""
    given, names = _paths(files), stages.split()
    run = Run(given, recipe=recipe, langs=recipe.langs, encoding=encoding)
    run["scheme"] = recipe.rare.scheme
    if "evaluate" in names:
        run["provenance"] = recipe.model_dump(include={"langs", "evaluate"})
    opened = saved.report_folder if "report" in names else output_folder
    with opened(Path(out), list(paths_in(given))) as folder:
        run.build(*names, out=folder)


def _paths(value: Any) -> Any:
    """The value with each string in it as a path."""
    if isinstance(value, Mapping):
        return {key: _paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return tuple(map(_paths, value))
    return Path(value) if isinstance(value, str | os.PathLike) else value
