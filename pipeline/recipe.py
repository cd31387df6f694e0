"""All settings of a run, gathered from a TOML file and from the command line."""

import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeInt

from nmt.errors import UserError
from nmt.settings.base import Section
from nmt.settings.evaluation import EvaluateSettings, ReportSettings
from nmt.settings.model import ModelSettings
from nmt.settings.rare import AlignSettings, DictionarySettings, RareSettings, RestoreSettings
from nmt.settings.search import SearchSettings
from nmt.settings.text import CleanSettings, TokenizeSettings, VocabSettings
from nmt.settings.training import TrainSettings
from nmt.text.lines import read_text
from pipeline.corpora.settings import DataSettings


class Recipe(Section):
    langs: tuple[str, str] | None = None
    """Source and target language codes."""
    seed: NonNegativeInt = 1
    """Seeds the held-out split, the initial weights, batch order and dropout."""
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """`cpu`, `cuda`, `cuda:N`, or `auto` for the GPU when there is one."""
    data: DataSettings = DataSettings()
    tokenize: TokenizeSettings = TokenizeSettings()
    clean: CleanSettings = CleanSettings()
    vocab: VocabSettings = VocabSettings()
    align: AlignSettings = AlignSettings()
    dictionary: DictionarySettings = DictionarySettings()
    rare: RareSettings = RareSettings()
    model: ModelSettings = ModelSettings()
    train: TrainSettings = TrainSettings()
    search: SearchSettings = SearchSettings()
    restore: RestoreSettings = RestoreSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    report: ReportSettings = ReportSettings()

    def shareable(self) -> dict[str, Any]:
        """The settings for a report, without the passwords and tokens that URLs may carry."""
        text = self.model_dump_json()
        text = re.sub(r'(?<=://)[^/"]*@', "", text)
        return json.loads(re.sub(r'(://[^?"]*)\?(?:[^"\\]|\\.)*', r"\1", text))


def by_key(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A dumped recipe's values by their dotted keys."""
    return {key: reduce(getitem, key.split("."), settings) for key, _ in Recipe.fields()}


def load_recipe(
    assignments: Iterable[str] | None = None,
    flags: Mapping[str, Any] | None = None,
    file: Path | None = None,
) -> Recipe:
    """Read `file`, then apply `KEY=VALUE` assignments, then the flags that are not None."""
    try:
        values = tomllib.loads(read_text(file)) if file else {}
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{file} is not valid TOML: {error}") from None
    overrides = dict(map(_parse_assignment, assignments or ()))
    overrides |= {key: value for key, value in (flags or {}).items() if value is not None}
    for key, value in overrides.items():
        *sections, name = key.split(".")
        table = values
        for section in sections:
            if not isinstance(table.get(section), dict):
                table[section] = {}
            table = table[section]
        table[name] = value
    return Recipe.parse(values)


def _parse_assignment(assignment: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise UserError(f"--set {assignment}: write it as KEY=VALUE, such as train.epochs=5.")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text  # a string needs no quotes
