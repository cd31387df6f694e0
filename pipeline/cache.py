"""Build a stage only when its settings, its inputs' content or its version have changed."""

import json
import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.outputs import Fingerprint, Manifest, fingerprint, output_folder
from pipeline.recipe import Recipe, by_key, mask_secrets

logger = logging.getLogger(__name__)


class Stage(NamedTuple):
    name: str
    out: Path
    settings: Mapping[str, Any]  # by dotted key
    inputs: Sequence[Path]
    build: Callable[[Path], None]  # fills the empty folder that it is given
    version: int = 1  # raised when a change to the code changes the result


def ensure(stage: Stage) -> bool:
    """Return whether the stage had to be built."""
    manifest = Manifest.read(stage.out)
    known = {name: Fingerprint(*row) for name, *row in (manifest.origin or {}).get("inputs", ())}
    names = [os.path.relpath(path, stage.out.parent) for path in stage.inputs]
    inputs = [(n, *fingerprint(p, known.get(n))) for n, p in zip(names, stage.inputs, strict=True)]
    origin = {"version": stage.version, "settings": stage.settings, "inputs": inputs}
    reasons = list(_changes(stage.out, manifest, json.loads(json.dumps(origin))))
    if not reasons:
        logger.info(f"[{stage.name}] fresh")
        return False
    more = f", and {len(reasons) - 2} more changes" if len(reasons) > 2 else ""
    logger.info(f"[{stage.name}] {'; '.join(reasons[:2])}{more}")
    started = time.monotonic()
    with output_folder(stage.out, stage.inputs, origin) as folder:
        stage.build(folder)
    logger.info(f"[{stage.name}] done in {time.monotonic() - started:.1f} s")
    return True


def _changes(out: Path, manifest: Manifest, now: Mapping[str, Any]) -> Iterator[str]:
    if not (before := manifest.origin):
        yield "not built yet"
        return
    if before["version"] != now["version"]:
        yield "this release builds it differently"
    # A setting that is newer than the stored run had, in effect, its default.
    earlier = by_key(Recipe().model_dump(mode="json")) | before["settings"]
    for key, new in now["settings"].items():
        old = mask_secrets(earlier[key])  # as the run's own recipe file has it
        if new not in (earlier[key], old):
            yield f"{key} changed from {json.dumps(old)} to {json.dumps(mask_secrets(new))}"
    if len(before["inputs"]) != len(now["inputs"]):
        yield "it has other input files"
    else:
        for (*_, old), (name, *_, new) in zip(before["inputs"], now["inputs"], strict=True):
            if old != new:
                yield f"{name} changed"
    for name in manifest.files:
        if not manifest.holds(out, name):
            yield f"its {name} is missing or was altered"
