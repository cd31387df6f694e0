"""The chain of stages, from raw text to the report."""

import logging
import time
from pathlib import Path

from nmt.errors import UserError
from nmt.frontend import check_spelling
from nmt.settings.search import check_needs
from nmt.text.languages import language_pair
from nmt.text.spelling import pieces_in
from pipeline.recipe import Recipe
from pipeline.recipe.budget import fitted_length
from pipeline.recipe.choosing import chosen_settings, with_choices
from pipeline.runs.finetuning import inherit
from pipeline.runs.reverse import check_reverse, turned_round
from pipeline.stages import STEPS
from pipeline.stages.download import local_inputs
from pipeline.stages.stage import SIDES, Run
from pipeline.workspace.outputs import Manifest, locked

logger = logging.getLogger(__name__)


def run(recipe: Recipe, root: Path, until: str = "report", model: Path | None = None) -> Run:
    """Bring every stage up to the step `until` up to date, each in its own folder under `root`.

    Given the folder of a `model`, make just that: with no alignment and no test set.
    """
    if until not in STEPS:
        raise UserError(f"There is no stage {until}. Name one of {', '.join(STEPS)}.")
    steps = list(STEPS)[: list(STEPS).index(until) + 1]
    state, started, chosen = start(recipe, root, model), time.monotonic(), {}
    with locked(root):
        built: set[str] = set()
        for name in (name for step in steps for name in STEPS[step]):
            if name == "filter":
                state["filtering"] = _filters(state, root)
            if name == "backtranslate" and state["monolingual"]:
                _add_back_translations(state, root)
                continue
            if name == "tokenize" and model:
                del state["raw_test"]
            if name == "tokenize" and recipe.choose:
                chosen = chosen_settings(state["recipe"], state["raw_train"], state["langs"], root)
                _adopt(state, with_choices(state["recipe"], chosen, root))
            if name == "train" and recipe.minutes:
                spent = time.monotonic() - started
                length = fitted_length(state["recipe"], state["data"], root, spent)
                chosen |= {k: v for k, v in length.items() if k not in recipe.given()}
                _adopt(state, with_choices(state["recipe"], chosen | {"minutes": None}, root))
            # The quick stages are done, and with them the size of the training is known.
            tell = name == "align" and "train" in steps and not recipe.minutes
            if tell and (
                built - {"download", "filter"} or not Manifest.read(root / "train").origin
            ):
                from pipeline.recipe.estimate import expected_wait  # which loads torch

                sizes = state["text"], state["vocabularies"], state["pieces"]
                logger.info(expected_wait(state["recipe"], *sizes))
            if state.ensure(name, root, model if name == "model" else None):
                built.add(name)
    return state


def start(recipe: Recipe, root: Path, model: Path | None = None) -> Run:
    """What the first stage is given. Settings that cannot work are refused here."""
    recipe = inherit(recipe, model or root / "model")
    if not (recipe.data.corpus or recipe.data.train):
        raise UserError("Name the text to train on with --corpus, or --train SOURCE TARGET.")
    if recipe.langs is None and not model:
        raise UserError("Name the two languages, as in --langs en fr.")
    if len(recipe.mix.weights) > max(len(recipe.data.corpora), 1) + len(recipe.data.monolingual):
        raise UserError("mix.weights has more numbers than there are corpora. Give one for each.")
    check_reverse(recipe)
    if recipe.minutes and (fixed := recipe.given().keys() & {"train.epochs", "train.max_steps"}):
        raise UserError(f"--minutes decides {min(fixed)}. Leave one of them out.")
    state = Run(
        langs=language_pair(recipe.langs or SIDES),
        hold_out=("dev",) if model else ("dev", "test"),
        checkpoints=root / "checkpoints",
        base=(base := recipe.base),
        vocabularies=base and tuple(base / f"{side}.vocab" for side in SIDES),
        pieces=base and pieces_in(base),
    )
    _adopt(state, recipe)
    state["corpus_files"] = local_inputs(recipe.data, recipe.langs or SIDES)
    return state


def _filters(state: Run, root: Path) -> bool:
    """Text that was tokenized unfiltered stays so, or a stored run would be trained again."""
    if (enabled := state["recipe"].filter.enabled) is not None:
        return enabled
    if state["monolingual"] or Manifest.read(root / "filter").origin:
        return True
    origin, text = Manifest.read(root / "tokenize").origin, Manifest.read(root / "download").files
    read = [digest for *_, digest in origin.inputs[:2]] if origin else []
    if read != [text[path.name].digest for path in state["raw_train"]]:
        return True
    logger.info(
        "This run began without the filter. --set filter.enabled=true adds it, and trains anew."
    )
    return False


def _add_back_translations(state: Run, root: Path) -> None:
    """Train the reverse model in a run of its own, translate with it, and filter the result."""
    recipe = state["recipe"]
    if not (reverse := recipe.backtranslate.model):
        logger.info(f"First the reverse model, in {root / 'reverse'}:")
        reverse = run(turned_round(state), root / "reverse", "train")["model"]
        logger.info("The reverse model is ready.")
        if recipe.choose:  # so that the recipe file, with its other choices, trains no other
            state["recipe"] = recipe.updated({"backtranslate.model": reverse})
    state["reverse"], earlier = Path(reverse), state["filtered"]
    state.ensure("backtranslate", root)
    state.ensure("filter", root, root / "refilter")
    state["filtered"] = earlier and earlier + state["filtered"]


def _adopt(state: Run, recipe: Recipe) -> None:
    # Words are aligned under any scheme, because restoring them takes the dictionary.
    restores = "test" in state["hold_out"] and all(recipe.tokenize.whole_words)
    scheme = recipe.rare.scheme if restores or recipe.base else "none"
    if recipe.vocab.pieces and not recipe.base:
        check_spelling(scheme, recipe.tokenize.kinds)
    aligned, attends = restores or scheme != "none", recipe.model.attention != "none"
    check_needs(recipe.search, recipe.restore, attention=attends, dictionary=aligned)
    state.update(recipe=recipe, scheme=scheme, aligned=aligned, provenance=recipe.shareable())
