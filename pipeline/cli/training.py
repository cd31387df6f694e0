"""Commands for the stages from a corpus to a model. Most hand their arguments to `api` as is."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from nmt.errors import UserError
from pipeline import api
from pipeline.cli import options
from pipeline.cli.command import refuse_idle, with_settings
from pipeline.cli.options import file, folder, pair
from pipeline.recipe import load_recipe
from pipeline.runs import chain
from pipeline.stages.stage import Pair
from pipeline.workspace.outputs import work_folder

HeldOut = Annotated[Pair | None, pair("Tokenized held-out text that the result must not overlap.")]
Words = Annotated[Path | None, file("By default, every word of the text.")]
Pieces = Annotated[Path | None, file("pieces.spm from `nmt pieces`, to spell rare words in.")]

_TRAINING = ("seed", "device", "export", "model", "train")
_FROM_RAW_TEXT = (
    "langs",
    "choose",
    "minutes",
    "data",
    "filter",
    "backtranslate",
    "tokenize",
    "clean",
    "vocab",
    "mix",
)


@with_settings("data", "seed")
def download(
    corpus: Annotated[str, Argument(metavar="SPEC", help="The corpus to read.")],
    langs: options.Langs,
    out: options.Out,
    encoding: options.CorpusEncoding = None,
    settings: options.Set = None,
) -> None:
    """\b
    SPEC is one of:
      multi30k, europarl, iwslt, opus-100, wmt14, or demo (synthetic English-French)
      known:NAME       one of those, even if a folder here has its name
      hf:ID[:CONFIG]   a data set on the Hugging Face Hub
      sacrebleu:SET    one of sacreBLEU's test sets
      a file or URL    TSV, CSV, JSON Lines, Parquet, TMX, XLIFF, PO, WMT's XML, zip or tar
      a folder         with files named like train.en and train.fr, or train.tsv
    """
    api.download(**locals())


@with_settings("filter.max_dropped", also=["langs"])
def filter(
    source: Annotated[Path, file("Source text, raw or tokenized.")],
    target: Annotated[Path, file("Target text.")],
    out: options.Out,
    langs: options.Langs = None,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """It learns from the corpus itself, and writes source.txt, target.txt, counts.json, and
    dropped.tsv with each dropped pair's line and reason.
    """
    api.filter(**locals())


@with_settings("clean")
def clean(
    source: options.Source,
    target: options.Target,
    out: options.Out,
    dev: HeldOut = None,
    test: HeldOut = None,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    api.clean(**locals())


@with_settings("vocab")
def pieces(
    source: options.Source,
    target: options.Target,
    size: Annotated[int, options.count("How many pieces the two sides share.", min=1)],
    out: options.Out,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Writes pieces.spm, and each side's words in source.vocab and target.vocab."""
    settings = [*(settings or ()), f"vocab.pieces={size}"]
    api.vocab(source, target, out=out, settings=settings, encoding=encoding)


@with_settings("align", "dictionary")
def align(
    source: options.Source,
    target: options.Target,
    out: options.Out,
    priors: Annotated[Path | None, file("priors.txt of an earlier alignment.")] = None,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    api.align(**locals())


def annotate(
    source: options.Source,
    target: options.Target,
    source_vocab: Annotated[Path, file("The source words that the model will know.")],
    target_vocab: Annotated[Path, file("The target words that the model will know.")],
    out: options.Out,
    pieces: Pieces = None,
    links: Annotated[Path | None, file("Links i-j from any aligner.")] = None,
    scheme: options.Scheme = None,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    api.annotate(**_with_vocabularies(**locals()))


@with_settings("tokenize", also=["langs", "rare"])
def bucket(
    source: Annotated[Path, file("Annotated source text.")],
    target: Annotated[Path, file("Annotated target text.")],
    out: options.Out,
    source_vocab: Words = None,
    target_vocab: Words = None,
    pieces: Pieces = None,
    links: Annotated[Path | None, file("From `nmt annotate`, to guide attention.")] = None,
    dev: Annotated[Pair | None, pair("Tokenized text to validate on.")] = None,
    langs: options.Langs = None,
    scheme: options.Scheme = None,
    tokenizers: Annotated[
        Path | None, folder("A model's or tokenize's, if it made the text.")
    ] = None,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Say how the text was tokenized with --langs and --set, or --tokenizers: the model will
    tokenize its input the same way.
    """
    api.bucket(**_with_vocabularies(**locals()))


@with_settings(*_TRAINING, also=_FROM_RAW_TEXT)
def train(
    recipe: options.Recipe = None,
    data: Annotated[Path | None, folder("A folder that `nmt bucket` wrote.")] = None,
    source: Annotated[Path | None, file("Raw source text, in place of --data.")] = None,
    target: Annotated[Path | None, file("Raw target text.")] = None,
    dev: Annotated[Pair | None, pair("Raw text to validate on.")] = None,
    langs: options.Langs = None,
    model: options.Model = Path("model"),
    dictionary: Annotated[Path | None, file("A dictionary to keep with the model.")] = None,
    settings: options.Set = None,
    encoding: options.CorpusEncoding = None,
) -> None:
    """Checkpoints and prepared text go to MODEL.work, and the same command carries on from them.
    From raw text and without RECIPE.toml, sizes and epochs are chosen as in `nmt run`.
    """
    if data and not (source or target or dev):
        refuse_idle("train --data", settings, _TRAINING)
        words: dict[str, Any] = {"dictionary": dictionary, "encoding": encoding or "utf-8"}
        api.train(data, out=model, recipe=recipe, settings=settings, **words)
    elif source and target and not (data or dictionary):
        flags = {"data.train": (source, target), "data.dev": dev, "data.encoding": encoding}
        loaded = load_recipe(settings, flags | {"langs": langs}, recipe)
        chain.run(loaded, work_folder(model), "train", model)
    else:
        raise UserError(
            "Give either --data, with --dictionary if you have one, "
            "or --source and --target, with --dev if you have one."
        )


def _with_vocabularies(source_vocab: Path, target_vocab: Path, **others: Any) -> dict[str, Any]:
    return {"vocabularies": (source_vocab, target_vocab), **others}
