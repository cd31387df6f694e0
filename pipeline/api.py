"""The run and each stage as a function, as the commands call them. See docs/python.md.

`out` is created if need be, and gains its files only when they are complete. `settings` holds what
`--set` would, as in `{"vocab.size": 8000}`. A mistake in either raises `nmt.UserError`. Stages are
imported when called, so that only those that need torch load it.
"""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from nmt.text.languages import language_pair
from pipeline.recipe import Recipe, Settings, load_recipe
from pipeline.steps import Step
from pipeline.workspace.outputs import Manifest, output_folder

Place = str | PathLike[str]  # a file or a folder
Pair = tuple[Place, Place]  # a source file and its target file
Langs = tuple[str, str]


def run(
    out: Place,
    *,
    recipe: Place | None = None,
    langs: Langs | None = None,
    corpus: Place | None = None,
    train: Pair | None = None,
    dev: Pair | None = None,
    test: Pair | None = None,
    until: Step = "report",
    settings: Settings | None = None,
    encoding: str | None = None,
) -> Recipe:
    """Run every stage up to `until` that is not up to date, and return the settings used."""
    from pipeline.runs.chain import run

    data = {"corpus": corpus, "train": train, "dev": dev, "test": test, "encoding": encoding}
    flags = {"langs": langs} | {f"data.{key}": value for key, value in data.items()}
    return run(load_recipe(settings, flags, _path(recipe)), Path(out), until)


def download(
    corpus: Place,
    *,
    langs: Langs,
    out: Place,
    settings: Settings | None = None,
    encoding: str | None = None,
) -> None:
    """Fetch or convert a corpus into raw text, `SPLIT.LANG`."""
    from pipeline.stages.download import download, local_inputs

    recipe = load_recipe(settings, {"data.corpus": corpus, "data.encoding": encoding})
    codes = language_pair(langs)
    with output_folder(Path(out), local_inputs(recipe.data, codes)) as folder:
        download(recipe.data, codes, recipe.seed, folder)


def tokenize(
    source: Place,
    target: Place,
    *,
    langs: Langs,
    out: Place,
    dev: Pair | None = None,
    test: Pair | None = None,
    settings: Settings | None = None,
    encoding: str = "utf-8",
) -> None:
    """Tokenize raw text into `train.source`, `train.target` and so on, and save the tokenizers."""
    from pipeline.stages.tokenize import choose_tokenizers, tokenize_corpus

    recipe = load_recipe(settings)
    given = {"train": (source, target), "dev": dev, "test": test}
    splits = {name: _paths(pair) for name, pair in given.items() if pair}
    with output_folder(Path(out), [path for pair in splits.values() for path in pair]) as folder:
        used = choose_tokenizers(splits["train"], langs, recipe.tokenize, recipe.vocab, encoding)
        tokenize_corpus(splits, used, folder, encoding)


def clean(
    source: Place,
    target: Place,
    *,
    out: Place,
    dev: Pair | None = None,
    test: Pair | None = None,
    settings: Settings | None = None,
    encoding: str = "utf-8",
) -> None:
    """Keep the usable pairs of tokenized text, less any in `dev` or `test`, as `SIDE.txt`."""
    from pipeline.stages.clean import clean

    recipe, text = load_recipe(settings), _paths((source, target))
    held_out = [_paths(pair) for pair in (dev, test) if pair]
    with output_folder(Path(out), [path for pair in (text, *held_out) for path in pair]) as folder:
        clean(*text, recipe.clean, folder, held_out, encoding)


def vocab(
    source: Place,
    target: Place,
    *,
    out: Place,
    settings: Settings | None = None,
    encoding: str = "utf-8",
) -> None:
    """List the commonest words of tokenized text in `source.vocab` and `target.vocab`."""
    from pipeline.stages.vocab import build_vocabularies

    recipe, text = load_recipe(settings), _paths((source, target))
    with output_folder(Path(out), text) as folder:
        build_vocabularies(*text, recipe.vocab, folder, encoding)


def align(
    source: Place,
    target: Place,
    *,
    out: Place,
    priors: Place | None = None,
    settings: Settings | None = None,
    encoding: str = "utf-8",
) -> None:
    """Link the words of tokenized text in `links.txt`, and make `dictionary.tsv`."""
    from pipeline.stages.align import align, build_dictionary

    recipe, text = load_recipe(settings), _paths((source, target))
    with output_folder(Path(out), [*text, _path(priors)]) as folder:
        align(*text, recipe.align, folder, _path(priors), encoding)
        build_dictionary(*text, folder, recipe.dictionary, folder, encoding)


def annotate(
    source: Place,
    target: Place,
    *,
    vocabularies: Pair,
    out: Place,
    links: Place | None = None,
    scheme: str | None = None,
    settings: Settings | None = None,
    encoding: str = "utf-8",
) -> None:
    """Write `SIDE.txt` with markers for unknown words, and `links.txt` over the new tokens."""
    from pipeline.stages.annotate import annotate

    recipe = load_recipe(settings, {"rare.scheme": scheme})
    inputs = Path(source), Path(target), _path(links), *_paths(vocabularies)
    with output_folder(Path(out), inputs) as folder:
        annotate(*inputs, recipe.rare.scheme, folder, encoding)


def bucket(
    source: Place,
    target: Place,
    *,
    out: Place,
    tokenizers: Place | None = None,
    langs: Langs | None = None,
    vocabularies: tuple[Place | None, Place | None] = (None, None),
    links: Place | None = None,
    dev: Pair | None = None,
    scheme: str | None = None,
    settings: Settings | None = None,
    encoding: str = "utf-8",
) -> None:
    """Store annotated text as ids, with the tokenized `dev` set: all that `train` needs.

    Say how the text was tokenized, with the folder of its `tokenizers` or `langs` and settings.
    """
    from nmt.text.tokenizers import load_tokenizer, make_tokenizer
    from pipeline.stages.bucket import bucket
    from pipeline.stages.tokenize import SIDES

    recipe = load_recipe(settings, {"langs": langs, "rare.scheme": scheme})
    sides = zip(SIDES, recipe.tokenize.kinds, recipe.langs or SIDES, strict=True)
    used = [
        load_tokenizer(Path(tokenizers), side)
        if tokenizers
        else make_tokenizer(kind, language, recipe.tokenize.lowercase)
        for side, kind, language in sides
    ]
    text, words = _paths((source, target)), list(map(_path, vocabularies))
    held_out = _paths(dev) if dev else None
    with output_folder(
        Path(out), [*text, *words, _path(links), _path(tokenizers), *(held_out or ())]
    ) as folder:
        bucket(*text, used, recipe.rare.scheme, folder, words, _path(links), held_out, encoding)


def train(
    data: Place,
    *,
    out: Place,
    dictionary: Place | None = None,
    recipe: Place | None = None,
    settings: Settings | None = None,
    encoding: str = "utf-8",
) -> None:
    """Train a model on a folder that `bucket` wrote, carrying on from checkpoints in `OUT.work`."""
    from pipeline.single import train_from_buckets

    loaded = load_recipe(settings, file=_path(recipe))
    train_from_buckets(Path(data), loaded, Path(out), _path(dictionary), encoding)


def translate(source: Place, *, model: Place, out: Place, settings: Settings | None = None) -> None:
    """Translate raw text as far as the model's own output, markers and all, for `postprocess`."""
    from pipeline.stages.translate import translate

    recipe = load_recipe(settings)
    with output_folder(Path(out), [Path(source), Path(model)]) as folder:
        translate(Path(model), Path(source), recipe.search, recipe.device, folder)


def postprocess(
    translated: Place, *, model: Place, out: Place, settings: Settings | None = None
) -> None:
    """Turn a folder that `translate` wrote into raw text: `restored.txt` and `unrestored.txt`."""
    from pipeline.stages.restore import restore_lines

    recipe = load_recipe(settings)
    with output_folder(Path(out), [Path(model)]) as folder:
        restore_lines(Path(model), Path(translated), recipe.restore, folder)


def evaluate(
    source: Place,
    *references: Place,
    hypotheses: Mapping[str, Place],
    out: Place,
    langs: Langs | None = None,
    train_source: Place | None = None,
    train_target: Place | None = None,
    source_vocab: Place | None = None,
    markers: bool = False,
    settings: Settings | None = None,
    encoding: str = "utf-8",
) -> Mapping[str, Any]:
    """Score named systems' raw output, draw the report, and return its `metrics.json`."""
    from pipeline.report.saved import METRICS, read_numbers, report_folder
    from pipeline.stages.evaluate import evaluate
    from pipeline.stages.report import report

    if not (references and hypotheses):
        raise UserError("Give at least one reference and one hypothesis.")
    recipe, expected = load_recipe(settings, {"langs": langs}), list(map(Path, references))
    systems = {name: Path(file) for name, file in hypotheses.items()}
    known = list(map(_path, (train_source, train_target, source_vocab)))
    with report_folder(Path(out), [Path(source), *expected, *systems.values(), *known]) as folder:
        evaluate(
            *(Path(source), expected, systems, recipe.langs, recipe.evaluate, folder),
            train_source=known[0],
            train_target=known[1],
            source_vocab=known[2],
            marked=systems if markers else (),
            encoding=encoding,
        )
        report([folder], recipe.report, folder, recipe.model_dump(include={"langs", "evaluate"}))
    return read_numbers(Path(out) / METRICS)


def report(
    first: Place,
    *others: Place,
    out: Place | None = None,
    summary: bool = False,
    settings: Settings | None = None,
) -> Path:
    """Redraw a run's or an evaluation's report, or overlay several. Return its folder."""
    from pipeline.report.saved import find_numbers, report_folder
    from pipeline.stages.report import plot

    style, runs = load_recipe(settings).report, list(map(Path, (first, *others)))
    homes = list(map(find_numbers, runs))
    home = _path(out) or homes[0]
    in_place = any(home.resolve() == folder.resolve() for folder in homes)
    if in_place and (summary or others):
        raise UserError("An overlay or a summary needs a folder of its own. Name one with --out.")
    before = Manifest.read(home)
    intact = in_place and before.intact(home).keys() == before.files.keys()
    with output_folder(home) if in_place else report_folder(home, ()) as folder:
        plot(runs, style, folder, summary)
    if intact:  # the numbers are the same, so a run's report stage is still fresh
        Manifest(files=Manifest.read(home).files, origin=before.origin).write(home)
    return home


def _path(place: Place | None) -> Path | None:
    return None if place is None else Path(place)


def _paths(pair: Pair) -> tuple[Path, Path]:
    return Path(pair[0]), Path(pair[1])
