"""All settings of a run, gathered from a TOML file and from the command line."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveFloat

from nmt.errors import UserError
from nmt.settings.base import Section
from nmt.settings.evaluation import EvaluateSettings, ReportSettings
from nmt.settings.model import ModelSettings
from nmt.settings.rare import AlignSettings, DictionarySettings, RareSettings, RestoreSettings
from nmt.settings.search import SearchSettings
from nmt.settings.text import CleanSettings, FilterSettings, TokenizeSettings, VocabSettings
from nmt.settings.training import TrainSettings
from nmt.text.lines import read_text
from pipeline.corpora.settings import BacktranslateSettings, DataSettings, MixSettings
from pipeline.recipe.secrets import mask_secrets

Settings = Mapping[str, Any] | Iterable[str] | None  # by dotted key, or as `KEY=VALUE`


class Recipe(Section):
    langs: tuple[str, str] | None = None
    """Source and target language codes."""
    seed: NonNegativeInt = 1
    """Seeds the held-out split, the initial weights, batch order and dropout."""
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """`cpu`, `cuda`, `cuda:N`, or `auto` for the GPU when there is one."""
    choose: bool = False
    """Fit unset sizes, epochs and tokenizers to corpus and hardware; on without a recipe file."""
    minutes: PositiveFloat | None = None
    """About how long a run should take. Training is made as long as that allows on this machine."""
    export: bool = False
    """Also export the model for ONNX Runtime, which then translates with it on the CPU."""
    data: DataSettings = DataSettings()
    filter: FilterSettings = FilterSettings()
    backtranslate: BacktranslateSettings = BacktranslateSettings()
    tokenize: TokenizeSettings = TokenizeSettings()
    clean: CleanSettings = CleanSettings()
    vocab: VocabSettings = VocabSettings()
    align: AlignSettings = AlignSettings()
    dictionary: DictionarySettings = DictionarySettings()
    rare: RareSettings = RareSettings()
    mix: MixSettings = MixSettings()
    model: ModelSettings = ModelSettings()
    train: TrainSettings = TrainSettings()
    search: SearchSettings = SearchSettings()
    restore: RestoreSettings = RestoreSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    report: ReportSettings = ReportSettings()

    @property
    def scoring(self) -> EvaluateSettings:
        """`evaluate` for this recipe's own model, which may be unable to write capitals."""
        lowercase = self.evaluate.lowercase or self.tokenize.lowercase
        return self.evaluate.model_copy(update={"lowercase": lowercase})

    @property
    def base(self) -> Path | None:
        """The model that training starts from."""
        return Path(self.train.init_from) if self.train.init_from else None

    def select(self, *keys: str) -> dict[str, Any]:
        """The values of these keys and sections. The base counts by its files, not its path."""
        values = by_key(self.model_dump(mode="json", exclude={"train": {"init_from"}}))
        return {k: value for k, value in values.items() if {k, k.partition(".")[0]} & {*keys}}

    def shareable(self) -> dict[str, Any]:
        """The settings for a report, without the passwords and tokens that URLs may carry."""
        return mask_secrets(self.model_dump(mode="json"), login="", query="")

    def masked(self) -> dict[str, Any]:
        """The same for a recipe file, where the gaps must show."""
        return mask_secrets(self.model_dump(mode="json"))

    def given(self) -> dict[str, Any]:
        """The values that were set, by the user or by a preset, by their dotted keys."""
        return by_key(self.model_dump(exclude_unset=True))

    def updated(self, settings: Mapping[str, Any]) -> "Recipe":
        return _parse(self.model_dump(exclude_unset=True), settings)


def by_key(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables' values by their dotted keys."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        key = prefix + name
        flat |= by_key(value, f"{key}.") if isinstance(value, Mapping) else {key: value}
    return flat


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None


def load_recipe(
    settings: Settings = None,
    flags: Mapping[str, Any] | None = None,
    file: Path | None = None,
) -> Recipe:
    """Read `file`, then apply `settings`, then the flags that are not None."""
    values = read_toml(file) if file else {"choose": True}
    if not isinstance(settings, Mapping):
        settings = dict(map(parse_assignment, settings or ()))
    given = {key: value for key, value in (flags or {}).items() if value is not None}
    return _parse(values, {**settings, **given})


def _parse(values: dict[str, Any], overrides: Mapping[str, Any]) -> Recipe:
    for key, value in overrides.items():
        *sections, name = key.split(".")
        table = values
        for section in sections:
            if not isinstance(table.get(section), dict):
                table[section] = {}
            table = table[section]
        table[name] = _plain(value)
    with suppress(UserError):
        return Recipe.parse(values)
    return Recipe.parse(mask_secrets(values))  # the same mistake, told without secrets


def _plain(value: Any) -> Any:
    """Paths as strings, which is how settings hold them."""
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def parse_assignment(assignment: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals or "://" in key:
        given = mask_secrets(assignment)
        raise UserError(f"--set {given}: write it as KEY=VALUE, such as train.epochs=5.")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text  # a string needs no quotes
