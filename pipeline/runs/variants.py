"""The file that names the systems of a comparison, a TOML table each."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from nmt.errors import UserError
from nmt.settings.base import Section
from pipeline.recipe import Recipe, by_key, read_toml

TRAINING = ("seed", "model", "train")
SEARCH = ("search", "restore")


class _Options(Section):
    """What a variant's table may hold besides settings."""

    extends: str | None = None
    ensemble: tuple[str, ...] = ()
    markers: bool | None = None
    plotted: bool = False


class Variant(NamedTuple):
    name: str
    recipe: Recipe
    members: tuple[str, ...]  # the variants whose models it translates with; often itself
    markers: bool  # unknown words are left unrestored
    plotted: bool


def read_variants(path: Path, load: Callable[[Mapping[str, Any]], Recipe]) -> list[Variant]:
    """`load` gives the shared recipe with some settings, by dotted key, changed."""
    if not (tables := read_toml(path)):
        raise UserError(f"{path} names no variant. Give each a table, such as [large].")
    variants: dict[str, Variant] = {}
    changes: dict[str | None, dict[str, Any]] = {None: {}}
    for name, table in tables.items():
        try:
            if not isinstance(table, dict) or not re.fullmatch(r"\w[\w .+-]*", name):
                raise UserError("A variant is a table with a plain name, such as [local-p].")
            options = _Options.parse({k: table.pop(k) for k in _Options.model_fields if k in table})
            if unknown := {options.extends, *options.ensemble} - changes.keys():
                raise UserError(f"There is no variant {unknown.pop()} above this one.")
            if options.extends and len(variants[options.extends].members) > 1:
                raise UserError("An ensemble cannot be extended. Name its members again.")
            own = by_key(table)
            changes[name] = changes[options.extends] | own
            recipe = load(changes[name])
            allowed = SEARCH if options.ensemble else TRAINING + SEARCH
            if shared := [key for key in own if key.partition(".")[0] not in allowed]:
                raise UserError(f"It cannot change {shared[0]}, only {', '.join(allowed)}.")
        except UserError as error:
            raise UserError(f"{path}, [{name}]: {error}") from None
        inherited = options.extends is not None and variants[options.extends].markers
        markers = inherited if options.markers is None else options.markers
        members = _members(name, recipe, options, variants)
        variants[name] = Variant(name, recipe, members, markers, options.plotted)
    return list(variants.values())


def _members(
    name: str, recipe: Recipe, options: _Options, earlier: Mapping[str, Variant]
) -> tuple[str, ...]:
    """Variants that would train the same model share it."""
    if options.ensemble:
        return tuple(member for other in options.ensemble for member in earlier[other].members)
    for other in earlier.values():
        same = all(getattr(other.recipe, key) == getattr(recipe, key) for key in TRAINING)
        if same and other.members == (other.name,):
            return other.members
    return (name,)
