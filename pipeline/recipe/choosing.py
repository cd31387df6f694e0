"""Choose the settings that the user left open, once for each corpus in a run's folder.

`choose/choices.json` depends on the corpus, the hardware and `minutes`, and on none of the user's
other settings. It is cached without regard to the hardware, so it stands on any other, and in
later releases. The user's settings are laid over it on each run.
"""

import json
import logging
import random
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nmt.cores import usable_cores
from nmt.text.lines import MAX_LINE_LENGTH, read_blocks, read_parallel, write_lines
from nmt.text.survey import suited_kind
from nmt.text.tokenizers import make_tokenizer
from pipeline.recipe import Recipe, by_key
from pipeline.recipe.defaults import (
    EXPORT_FROM,
    GPU_CORES,
    YIELD_TO,
    allows_pieces,
    open_settings,
    suited_settings,
)
from pipeline.recipe.reference import recipe_lines
from pipeline.workspace.cache import Task, ensure

logger = logging.getLogger(__name__)
_CHOICES_FILE, _RECIPE_FILE = "choices.json", "recipe.toml"
_SAMPLE = 2_000  # pairs
_WIDTHS = ("model.embedding_size", "model.hidden_size")


def chosen_settings(
    recipe: Recipe, train: tuple[Path, Path], langs: tuple[str, str], root: Path
) -> dict[str, Any]:
    """What to set beside the user's own settings, which is also shown."""
    saved = root / "choose" / _CHOICES_FILE

    def build(out: Path) -> None:
        choices = choose(train, langs, gpu=_has_gpu(recipe.device), minutes=recipe.minutes)
        write_lines(out / _CHOICES_FILE, [json.dumps(choices, indent=2)])

    ensure(Task("choose", saved.parent, recipe.select("minutes"), train, build), root)
    choices = json.loads(saved.read_bytes())
    spells = "open" in choices and allows_pieces(recipe.given())
    if chosen := applicable(choices["open" if spells else "settings"], recipe):
        logger.info(_announcement(chosen, choices["pairs"], gpu=choices["gpu"]))
    return chosen


def with_choices(recipe: Recipe, chosen: Mapping[str, Any], root: Path) -> Recipe:
    """Once nothing is left to choose, the recipe is also written under `root`."""
    complete, written = recipe.updated({**chosen, "choose": False}), root / "recipe" / _RECIPE_FILE

    def write(out: Path) -> None:
        write_lines(out / _RECIPE_FILE, recipe_lines(complete, chosen))

    if not complete.minutes:
        ensure(Task("recipe", written.parent, by_key(complete.masked()), [], write), root)
        logger.info(f"{written} repeats this run.")
    return complete


def choose(
    train: tuple[Path, Path], langs: tuple[str, str], *, gpu: bool, minutes: float | None = None
) -> dict[str, Any]:
    """`settings` for raw training text, by their dotted keys, and what they were chosen for.

    Where an open vocabulary is better, `open` has the settings for that.
    """
    total = sum(map(len, read_blocks(train[0])))
    picked = set(random.Random(0).sample(range(total), min(total, _SAMPLE)))
    sample = [
        pair
        for index, pair in enumerate(read_parallel(*train))
        if index in picked and all(0 < len(line) <= MAX_LINE_LENGTH for line in pair)
    ]
    sources, targets = ([pair[side] for pair in sample] for side in (0, 1))
    kind, target_kind = map(suited_kind, (sources, targets), langs)
    tokenize = make_tokenizer(target_kind, langs[1]).tokenize
    tokens = sum(len(tokenize(line)) + 1 for line in targets)
    pairs, tokens = (max(count * total // len(picked), 1) for count in (len(sample), tokens))
    settings: dict[str, Any] = {"tokenize.kind": kind}
    if target_kind != kind:
        settings["tokenize.target_kind"] = target_kind
    if not gpu and tokens > EXPORT_FROM:
        settings["export"] = True
    choices = {"settings": settings | suited_settings(pairs, tokens, gpu=gpu)}
    time = minutes and minutes * (GPU_CORES if gpu else usable_cores())
    spelling = open_settings(pairs, tokens, gpu=gpu, core_minutes=time)
    if spelling and kind == target_kind == "moses":
        choices["open"] = settings | spelling
    return {"pairs": total, "gpu": gpu, **choices}


def applicable(choices: Mapping[str, Any], recipe: Recipe) -> dict[str, Any]:
    """The choices that the user's own settings neither replace nor rule out."""
    if recipe.train.init_from:  # the numbers are for learning from nothing
        return {}
    given = recipe.given()
    ruled_out = tuple(start for start, keys in YIELD_TO.items() if given.keys() & set(keys))
    chosen = {k: v for k, v in choices.items() if k not in given and not k.startswith(ruled_out)}
    for key, other in (_WIDTHS, _WIDTHS[::-1]):
        if key in chosen and other in given:  # keep the proportion, at an even size
            chosen[key] = 2 * max(round(given[other] * choices[key] / choices[other] / 2), 1)
    return chosen


def _has_gpu(device: str) -> bool:
    if device == "cpu":
        return False
    from nmt.model.devices import find_device

    return find_device(device).type == "cuda"


def _announcement(chosen: Mapping[str, Any], pairs: int, *, gpu: bool) -> str:
    listed = " ".join(f"{key}={str(value).lower()}" for key, value in chosen.items())
    lines = [f"Chosen for {pairs:,} pairs on a {'GPU' if gpu else 'CPU'}; --set overrides any:"]
    lines += [f"  {line}" for line in textwrap.wrap(listed, 78)]
    if chosen.get("tokenize.kind") == "none":
        lines.append(
            "The source has spaces between its words, so text to translate will need them."
        )
    if not gpu and "train.epochs" in chosen:
        lines.append("These keep the wait short. For more quality, give --minutes or use a GPU.")
    return "\n".join(lines)
