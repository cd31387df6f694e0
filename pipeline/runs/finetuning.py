"""What a fine-tuned model takes over from the model that it starts from."""

from pathlib import Path

from nmt.errors import UserError
from nmt.frontend import Frontend
from nmt.model.config import ModelConfig
from nmt.text.languages import language_code
from pipeline.recipe import Recipe

_TRAINING_ONLY = {"dropout", "softmax_partition"}  # model settings that no weight depends on


def inherit(recipe: Recipe, new_model: Path) -> Recipe:
    """The recipe with the architecture, scheme and tokenizers of any `train.init_from`."""
    if (folder := recipe.base) is None:
        return recipe
    if folder.resolve() == new_model.resolve():
        raise UserError(f"Fine-tuning would replace {folder}, its own start. Name a new folder.")
    architecture, frontend = ModelConfig.read(folder).settings, Frontend.load(folder)
    source, target = frontend.source_tokenizer, frontend.target_tokenizer
    inherited: dict[str, dict[str, object]] = {
        "model": architecture.model_dump(),
        "rare": {"scheme": frontend.scheme},
        "tokenize": {
            "kind": source.kind,
            "target_kind": target.kind,
            "lowercase": source.lowercase,
        },
    }
    langs = recipe.langs and tuple(map(language_code, recipe.langs))
    if langs and frontend.langs not in (langs, ("source", "target")):
        raise UserError(
            f"{folder} translates {' to '.join(frontend.langs)}. Give those as --langs."
        )
    values = recipe.model_dump(exclude_unset=True)
    for section, fixed in inherited.items():
        for key, value in values.get(section, {}).items():
            if key not in _TRAINING_ONLY and value != fixed.get(key, value):
                raise UserError(
                    f"Fine-tuning keeps {section}.{key}={fixed[key]} from {folder}. "
                    f"Leave the setting out; it is now {value}."
                )
        values[section] = fixed | values.get(section, {})
    return Recipe.parse({"langs": frontend.langs} | values)
