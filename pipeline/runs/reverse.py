"""The model that back-translates: one that is given, or the run's own, turned round."""

from pathlib import Path

from nmt.errors import UserError
from nmt.frontend import Frontend
from nmt.text.languages import language_pair
from pipeline.recipe import Recipe
from pipeline.stages.stage import SIDES, Run

_SHARE_OF_TIME = 1 / 3  # of a run with `minutes`


def check_reverse(recipe: Recipe) -> None:
    """Refuse, before any stage, a run that would have no reverse model."""
    if not recipe.data.monolingual:
        return
    if folder := recipe.backtranslate.model:
        has, needs = Frontend.load(Path(folder)).langs, language_pair(recipe.langs or SIDES)[::-1]
        if has not in (needs, SIDES):
            raise UserError(
                f"{folder} translates {' to '.join(has)}, but backtranslate.model must translate "
                f"{' to '.join(needs)}."
            )
    elif recipe.base:
        raise UserError(
            "A fine-tuning run cannot train its own reverse model. "
            "Name one with --set backtranslate.model=DIR."
        )


def turned_round(run: Run) -> Recipe:
    """The recipe for the other direction, on the same filtered text. What was unset stays so."""
    recipe: Recipe = run["recipe"]
    settings: dict[str, object] = {
        "langs": (recipe.langs or SIDES)[::-1],
        "data": {},
        "mix": {},
        "filter.enabled": False,
        "data.train": run["raw_train"][::-1],
        "data.dev": run["raw_dev"][::-1],
        "data.test": (run["raw_test"] or run["raw_dev"])[::-1],
    }
    if recipe.minutes:
        settings["minutes"] = recipe.minutes * _SHARE_OF_TIME
    if kind := recipe.tokenize.target_kind:
        settings |= {"tokenize.kind": kind, "tokenize.target_kind": recipe.tokenize.kind}
    if size := recipe.vocab.target_size:
        settings |= {"vocab.size": size, "vocab.target_size": recipe.vocab.size}
    return recipe.updated(settings)
