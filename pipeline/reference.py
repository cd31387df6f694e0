"""The settings as text, for help and for the reference page."""

import json
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from pipeline.recipe import Recipe


class Description(NamedTuple):
    key: str
    default: str
    description: str


def describe_settings(sections: Collection[str] = ()) -> Iterator[Description]:
    """The settings of these sections, or all of them."""
    for key, field in Recipe.fields():
        if not sections or key in sections or key.partition(".")[0] in sections:
            text = " ".join((field.description or "").split())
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


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(map(str, get_args(annotation)))
    parts = get_args(annotation) if get_origin(annotation) is Union else ()
    return [choice for part in parts for choice in _choices(part)]
