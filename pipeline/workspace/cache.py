"""Build a stage only when its settings, its inputs' content or its version have changed."""

import json
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.recipe import Recipe, by_key
from pipeline.recipe.secrets import seal_secrets, shown
from pipeline.workspace.outputs import Fingerprint, Manifest, Origin, fingerprint, output_folder

logger = logging.getLogger(__name__)


class Task(NamedTuple):
    name: str
    out: Path
    settings: Mapping[str, Any]  # by dotted key
    inputs: Sequence[Path]
    build: Callable[..., None]  # fills the empty folder `out`
    version: int = 1


def ensure(task: Task, root: Path, protected: Sequence[Path] = ()) -> bool:
    """Return whether the stage had to be built. No file of `protected` is overwritten."""
    manifest = Manifest.read(task.out)
    before, intact = manifest.origin, manifest.intact(task.out)
    known = [Fingerprint(*row[1:]) for row in before.inputs] if before else []
    # A folder may be handed on, so its manifest names no path outside the run.
    names = [p.relative_to(root) if p.is_relative_to(root) else p.name for p in task.inputs]
    inputs = [(str(n), *fingerprint(p, known)) for n, p in zip(names, task.inputs, strict=True)]
    settings = {key: seal_secrets(value) for key, value in task.settings.items()}
    origin = Origin(version=task.version, settings=settings, inputs=inputs)
    reasons = list(_changes(before, origin)) if before else ["not built yet"]
    if before and (lost := sorted(manifest.files.keys() - intact.keys())):
        reasons += [f"its {name} is missing or was altered" for name in lost]
    if before and not reasons:
        logger.info(f"[{task.name}] fresh")
        # Noting the files' new stamps spares a copied run from hashing them each time.
        stored = {key: seal_secrets(value) for key, value in before.settings.items()}
        origin.settings = {key: stored.get(key, value) for key, value in settings.items()}
        if (current := Manifest(files=intact, origin=origin)) != manifest:
            current.write(task.out)
        return False
    more = f", and {len(reasons) - 2} more changes" if len(reasons) > 2 else ""
    logger.info(f"[{task.name}] {'; '.join(reasons[:2])}{more}")
    started = time.monotonic()
    with output_folder(task.out, [*task.inputs, *protected], origin, clear=True) as folder:
        task.build(out=folder)
    logger.info(f"[{task.name}] done in {time.monotonic() - started:.1f} s")
    return True


def _changes(before: Origin, now: Origin) -> Iterator[str]:
    if before.version != now.version:
        yield "this release builds it differently"
    # Stored settings are read with defaults for new ones.
    earlier = by_key(Recipe().model_dump(mode="json")) | before.settings
    for key, new in now.settings.items():
        old = seal_secrets(earlier[key])
        if new not in (old, shown(old)):  # the run's own recipe file has it as shown
            yield f"{key} changed from {json.dumps(shown(old))} to {json.dumps(shown(new))}"
    if len(before.inputs) != len(now.inputs):
        yield "it has other input files"
    else:
        for (*_, old), (name, *_, new) in zip(before.inputs, now.inputs, strict=True):
            if old != new:
                yield f"{name} changed"
