"""The settings as text, for help, the reference page and a run's recipe file."""

import json
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

import tomlkit

from pipeline.recipe import Recipe, by_key


class Description(NamedTuple):
    key: str
    default: str
    description: str


def describe_settings(sections: Collection[str] = ()) -> Iterator[Description]:
    """The settings of these sections, or all of them."""
    for key, field in Recipe.fields():
        if not sections or key in sections or key.partition(".")[0] in sections:
            text = " ".join(Recipe.description(key).split())
            if choices := _choices(field.annotation):
                text += f" One of: {', '.join(choices)}."
            default = "" if field.default is None else json.dumps(field.default).strip('"')
            yield Description(key, default, text)


def reference_page() -> Iterator[str]:
    yield "# Settings"
    yield ""
    yield "Give a setting in a recipe's TOML file, or override it with `--set KEY=VALUE`."
    yield "An empty default means unset. `nmt settings` prints this page."
    for section, rows in groupby(describe_settings(), lambda row: row.key.rpartition(".")[0]):
        yield from ("", f"## {section or 'general'}", "")
        yield from ("| Key | Default | Meaning |", "| --- | --- | --- |")
        for key, default, description in rows:
            yield f"| `{key}` | {default and f'`{default}`'} | {description} |"


def recipe_lines(recipe: Recipe, chosen: Collection[str]) -> Iterator[str]:
    """A TOML file with every setting, so that no default of a later release can change the run."""
    yield "# Every setting of a run. To repeat it: nmt run THIS_FILE --out DIR"
    yield "# Paths are relative to the folder that you run in. `nmt settings` explains each key."
    values = by_key(recipe.masked())
    for section, keys in groupby(values, lambda key: key.rpartition(".")[0]):
        yield from ("", f"[{section}]") if section else ("",)
        for key in keys:
            name, value = key.rpartition(".")[2], values[key]
            line = f"# {name} is unset" if value is None else tomlkit.dumps({name: value}).strip()
            yield line + "  # chosen" * (key in chosen)


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(map(str, get_args(annotation)))
    parts = get_args(annotation) if get_origin(annotation) is Union else ()
    return [choice for part in parts for choice in _choices(part)]
