"""The chain of stages, from raw text to the report.

Stages that need torch import it only when they build, so a fresh run answers at once.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, takewhile
from pathlib import Path

from nmt.errors import UserError
from nmt.frontend import Frontend
from nmt.model.config import CONFIG_FILE, DICTIONARY_FILE, WEIGHTS_FILE
from nmt.settings.search import check_needs
from nmt.text.languages import language_pair
from nmt.text.tokenizers import Tokenizer, load_tokenizer, tokenizer_files
from pipeline.recipe import Recipe, by_key
from pipeline.recipe.choosing import settle
from pipeline.recipe.secrets import MASK
from pipeline.runs.finetuning import inherit
from pipeline.stages.align import align, build_dictionary
from pipeline.stages.annotate import annotate
from pipeline.stages.bucket import bucket
from pipeline.stages.clean import clean
from pipeline.stages.download import download, local_inputs
from pipeline.stages.inspect import inspect_model
from pipeline.stages.model import assemble_model
from pipeline.stages.report import report
from pipeline.stages.restore import restore_lines
from pipeline.stages.tokenize import SIDES, choose_tokenizers, tokenize_corpus
from pipeline.stages.vocab import build_vocabularies
from pipeline.steps import STEPS, Step
from pipeline.workspace.cache import Stage, ensure
from pipeline.workspace.outputs import Manifest, locked

logger = logging.getLogger(__name__)
# Stages that belong to another's step, as far as --until is concerned.
_PART_OF = {"dictionary": "align", "model": "train", "inspect": "report"}


def run(recipe: Recipe, out: Path, until: Step = "report") -> Recipe:
    """Bring every stage up to `until` up to date, each in its own folder under `out`.

    Return the settings that were used, with any that were chosen.
    """
    return _Chain(recipe, out, out / "model", tested=True).build(until)


def train_from_text(recipe: Recipe, work: Path, model: Path) -> None:
    """Make a model from raw text, with no alignment and no test set."""
    _Chain(recipe, work, model, tested=False).build("train")


class _Chain:
    def __init__(self, recipe: Recipe, root: Path, model: Path, *, tested: bool) -> None:
        self.recipe = recipe = inherit(recipe, model)
        self.root, self.model = root, model
        if not (recipe.data.corpus or recipe.data.train):
            raise UserError("Name the text to train on with --corpus, or --train SOURCE TARGET.")
        if recipe.langs is None and tested:
            raise UserError("Name the two languages, as in --langs en fr.")
        self.langs = language_pair(recipe.langs or SIDES)
        self.splits = ("train", "dev", "test") if tested else ("train", "dev")
        self.base = Path(recipe.train.init_from) if recipe.train.init_from else None
        self._adopt(recipe)

    def _adopt(self, recipe: Recipe) -> None:
        self.recipe = recipe
        # Words are aligned under any scheme, because restoring them takes the dictionary.
        self.aligned = "test" in self.splits and all(recipe.tokenize.whole_words)
        self.scheme = recipe.rare.scheme if self.aligned or self.base else "none"
        self.aligned |= self.scheme != "none"
        attends = recipe.model.attention != "none"
        check_needs(recipe.search, recipe.restore, attention=attends, dictionary=self.aligned)

    def build(self, until: Step) -> Recipe:
        if until not in STEPS:
            raise UserError(f"There is no stage {until}. Name one of {', '.join(STEPS)}.")
        inputs = local_inputs(self.recipe.data, self.langs)
        steps = STEPS[: STEPS.index(until) + 1]
        with locked(self.root):
            update = partial(
                ensure, root=self.root, protected=[*inputs, *filter(None, [self.base])]
            )
            update(self._stage("download", ["data", "langs", "seed"], inputs, self._download))
            if self.recipe.choose and until != "download":
                self._adopt(settle(self.recipe, self._raw("train"), self.langs, self.root))
            new_text = _ensure_within(steps, update, self._count())
            if "train" in steps and (new_text or not Manifest.read(self.root / "train").origin):
                from pipeline.recipe.estimate import expected_wait

                logger.info(expected_wait(self.recipe, self._clean(), self._vocabularies()))
            _ensure_within(steps, update, chain(self._prepare(), self._train(), self._test()))
        return self.recipe

    def _download(self, out: Path) -> None:
        data = self.recipe.data
        if any(gap in data.model_dump_json() for gap in (f"{MASK}@", f"?{MASK}")):
            raise UserError(
                f"The recipe has {MASK} for the login or query of a URL. "
                "Give the whole URL with --corpus, --train, --dev, --test or --set."
            )
        download(data, self.langs, self.recipe.seed, out, hold_out=self.splits[1:])

    def _count(self) -> Iterator[Stage]:
        """The quick stages, after which the size of the training is known."""
        recipe = self.recipe
        raw = {split: self._raw(split) for split in self.splits}
        sizes = ["vocab.size", "vocab.target_size"] * ("sentencepiece" in recipe.tokenize.kinds)
        yield self._stage(
            "tokenize",
            ["tokenize", "langs", *sizes],
            [*(path for pair in raw.values() for path in pair), *self._base_files()],
            lambda out: tokenize_corpus(raw, self._first_tokenizers(), out),
        )

        train, *held_out = map(self._tokenized, self.splits)
        inputs = [path for pair in (train, *held_out) for path in pair]
        yield self._stage(
            "clean", ["clean"], inputs, partial(clean, *train, recipe.clean, held_out=held_out)
        )

        if not self.base:
            build = partial(build_vocabularies, *self._clean(), recipe.vocab)
            yield self._stage("vocab", ["vocab"], self._clean(), build)

    def _prepare(self) -> Iterator[Stage]:
        recipe, root = self.recipe, self.root
        text, vocabularies = self._clean(), self._vocabularies()
        links = root / "align" / "links.txt" if self.aligned else None
        if links:
            yield self._stage("align", ["align"], text, partial(align, *text, recipe.align))
            build = partial(build_dictionary, *text, links.parent, recipe.dictionary)
            yield self._stage("dictionary", ["dictionary"], [*text, *_files(links.parent)], build)
        build = partial(annotate, *text, links, *vocabularies, self.scheme)
        yield self._stage("annotate", ["rare.scheme"], [*text, *vocabularies, links], build)

        annotated, dev = _sides(root / "annotate", "{}.txt"), self._tokenized("dev")
        links = links and root / "annotate" / "links.txt"
        saved = [path for side in SIDES for path in tokenizer_files(root / "tokenize", side)]
        yield self._stage(
            "bucket",
            ["rare.scheme"],
            [*annotated, *vocabularies, *dev, *saved, links],
            lambda out: bucket(
                *annotated,
                _tokenizers(root / "tokenize"),
                self.scheme,
                out,
                vocabularies,
                links,
                dev,
            ),
        )

    def _train(self) -> Iterator[Stage]:
        recipe, data, trained = self.recipe, self.root / "bucket", self.root / "train"

        def build(out: Path) -> None:
            from pipeline.runs.training import train

            work = self.root / "checkpoints"
            train(data, recipe.model, recipe.train, recipe.seed, recipe.device, work, out)

        inputs = [*_files(data), self.base and self.base / WEIGHTS_FILE]
        yield self._stage("train", ["model", "train", "seed"], inputs, build)

        dictionaries = [self.root / "dictionary" / DICTIONARY_FILE] * self.aligned
        if self.base and (self.base / DICTIONARY_FILE).exists():
            dictionaries.append(self.base / DICTIONARY_FILE)
        assemble = partial(assemble_model, trained, dictionaries, self.model)
        yield Stage("model", self.model, {}, [*_files(trained), *dictionaries], assemble, version=2)

    def _test(self) -> Iterator[Stage]:
        recipe, root, model = self.recipe, self.root, self.model
        source, reference = self._raw("test")
        dictionary = model / DICTIONARY_FILE if (model / DICTIONARY_FILE).exists() else None

        def build_translations(out: Path) -> None:
            from pipeline.stages.translate import translate

            translate(model, source, recipe.search, recipe.device, out)

        shortlisted = recipe.search.shortlist or recipe.search.fast
        inputs = [source, model / WEIGHTS_FILE, model / CONFIG_FILE, *Frontend.files(model)]
        yield self._stage(
            "translate",
            ["search"],
            [*inputs, dictionary if shortlisted else None],
            build_translations,
        )

        yield self._stage(
            "postprocess",
            ["restore"],
            [*_files(root / "translate"), *Frontend.files(model), dictionary],
            partial(restore_lines, model, root / "translate", recipe.restore),
        )

        systems = {
            name: root / "postprocess" / f"{name}.txt" for name in ("restored", "unrestored")
        }
        corpus, vocabulary = self._raw("train"), model / "source.vocab"

        def build_scores(out: Path) -> None:
            from pipeline.stages.evaluate import evaluate

            evaluate(
                *(source, [reference], systems, self.langs, recipe.scoring, out),
                train_source=corpus[0],
                train_target=corpus[1],
                source_vocab=vocabulary if recipe.tokenize.whole_words[0] else None,
                marked=["unrestored"],
            )

        inputs = [source, reference, *systems.values(), *corpus, vocabulary]
        stage = self._stage("evaluate", ["evaluate", "tokenize", "langs"], inputs, build_scores)
        yield stage._replace(version=2)

        build = partial(inspect_model, model, source, recipe.report.phrases, device=recipe.device)
        yield self._stage("inspect", ["report.phrases"], [source, *_files(model)], build)

        numbers, shown = [root / "evaluate", root / "inspect"], recipe.shareable()
        draw = partial(report, numbers, recipe.report, provenance=shown)
        inputs = [path for folder in numbers for path in _files(folder)]
        yield Stage("report", root / "report", by_key(shown), inputs, draw)

    def _stage(
        self,
        name: str,
        keys: Sequence[str],
        inputs: Sequence[Path | None],
        build: Callable[[Path], None],
    ) -> Stage:
        """`keys` name the settings, or whole sections, that the stage depends on."""
        everything = by_key(self.recipe.model_dump(mode="json"))
        settings = {k: v for k, v in everything.items() if {k, k.partition(".")[0]} & set(keys)}
        return Stage(name, self.root / name, settings, list(filter(None, inputs)), build)

    def _raw(self, split: str) -> tuple[Path, Path]:
        source, target = (self.root / "download" / f"{split}.{lang}" for lang in self.langs)
        return source, target

    def _tokenized(self, split: str) -> tuple[Path, Path]:
        return _sides(self.root / "tokenize", f"{split}.{{}}")

    def _clean(self) -> tuple[Path, Path]:
        return _sides(self.root / "clean", "{}.txt")

    def _vocabularies(self) -> tuple[Path, Path]:
        return _sides(self.base or self.root / "vocab", "{}.vocab")

    def _base_files(self) -> list[Path]:
        return Frontend.files(self.base) if self.base else []

    def _first_tokenizers(self) -> list[Tokenizer]:
        if self.base:
            return _tokenizers(self.base)
        return choose_tokenizers(
            self._raw("train"), self.langs, self.recipe.tokenize, self.recipe.vocab
        )


def _ensure_within(
    steps: Sequence[Step], update: Callable[[Stage], bool], stages: Iterator[Stage]
) -> bool:
    """Stop at the first stage outside `steps`. Return whether any had to be built."""
    wanted = takewhile(lambda stage: _PART_OF.get(stage.name, stage.name) in steps, stages)
    return any(list(map(update, wanted)))


def _sides(folder: Path, pattern: str) -> tuple[Path, Path]:
    return folder / pattern.format("source"), folder / pattern.format("target")


def _tokenizers(folder: Path) -> list[Tokenizer]:
    return [load_tokenizer(folder, side) for side in SIDES]


def _files(stage_folder: Path) -> list[Path]:
    return [stage_folder / name for name in sorted(Manifest.read(stage_folder).files)]
