"""The options that name a model and its aids, and how they are opened."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from nmt.errors import UserError
from nmt.rare.glossary import Glossary
from nmt.text.languages import language_pair
from nmt.translator import Translator
from pipeline.cli.options import count, file, flag
from pipeline.recipe import load_recipe
from pipeline.workspace.guard import refuse_overwriting

if TYPE_CHECKING:
    from nmt.memory.store import Memory

FOR_MEMORIES = ("langs", "data.columns")  # settings
_MEMORY = "Approved translations: any corpus that `nmt download` reads. May be repeated."
Beam = Annotated[int | None, count("Beam width (search.beam).")]
Fast = Annotated[bool, flag("--fast", "Quicker, a little less exact (search.fast).")]
Terms = Annotated[Path | None, file("Terms and their required translations.")]
Memories = Annotated[list[str] | None, Option(help=_MEMORY, metavar="SPEC")]
Keep = Annotated[list[str] | None, Option(help="Leave matches untranslated.", metavar="REGEX")]


def models(help: str) -> Any:
    told = f"{help}  [default: model]"
    return Option(default_factory=lambda: ["model"], help=told, metavar="DIR", show_default=False)


def read_terms(
    glossary: Path | None, keep: list[str] | None, translator: Translator, encoding: str
) -> Glossary | None:
    if glossary:
        return Glossary.read(glossary, keep or (), encoding, translator.frontend.langs)
    return Glossary(keep=keep) if keep else None


def load(
    models: list[Path], settings: list[str] | None, search: dict[str, Any], aligns: object = False
) -> Translator:
    recipe = load_recipe(settings, {f"search.{key}": value for key, value in search.items()})
    # The collector's walks through torch's objects took a third of a one-line job.
    gc.disable()
    loaded = Translator.load(models, recipe.device, recipe.restore, **recipe.search.model_dump())
    gc.freeze()
    gc.enable()
    if aligns and not loaded.backend.attends:
        raise UserError("This model has no attention, so it gives no --attention or --links.")
    return loaded


def open_memory(
    specs: list[str] | None,
    translator: Translator,
    settings: list[str] | None,
    encoding: str,
    outputs: list[Path | None],
) -> "Memory | None":
    if not specs:
        return None
    from nmt.formats.reading import Reading
    from pipeline.workspace import memories

    recipe, langs = load_recipe(settings), translator.frontend.langs
    if recipe.langs and language_pair(recipe.langs) != langs:
        raise UserError(f"The model translates {langs[0]} to {langs[1]}. Set langs to those.")
    reading = Reading(recipe.langs or langs, recipe.data.columns, encoding)
    refuse_overwriting(memories.memory_files(specs, reading), outputs)
    return memories.open_memory(specs, reading)
