"""How a stage is declared, and how stages hand their results on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.recipe import Recipe
from pipeline.workspace.cache import Task, ensure
from pipeline.workspace.outputs import Manifest

SIDES = ("source", "target")
Pair = tuple[Path, Path]  # a source file and its target file


class Stage(NamedTuple):
    # Fills the empty folder `out`. Its other parameters are its inputs, taken from a run by name.
    build: Callable[..., None]
    # The keys and sections that its result depends on, or a function that gives their values.
    settings: Sequence[str] | Callable[[Recipe], Mapping[str, Any]] = ()
    # Files in `out`, by the names under which later stages take them. {0} and {1} are languages.
    outputs: Mapping[str, Any] = {}
    # Raised when stored results have become wrong, so that runs build them again.
    version: int = 1
    # The files that its result depends on, if those are not simply its inputs.
    reads: Callable[["Run"], object] | None = None
    needed: Callable[["Run"], object] = lambda run: True


def stage(**declaration: Any) -> Callable[[Callable[..., None]], Stage]:
    """Declare a module's `build` function as the stage of the module's name."""
    return partial(Stage, **declaration)


def find_stage(name: str) -> Stage:
    return import_module(f"pipeline.stages.{name}").build


class Run(dict[str, Any]):
    """What was given, and the latest output of each name. What there is none of is None.

    So a stage that takes `text` and gives `text` fits between any two, and can be skipped.
    """

    def __missing__(self, name: str) -> str | None:
        return "utf-8" if name == "encoding" else None

    def build(self, *names: str, out: Path) -> None:
        """Do these stages' work in the one folder `out`, whatever was done before."""
        for stage in map(find_stage, names):
            stage.build(**self._inputs(stage), out=out)
            self.update(self._find(stage.outputs, out))

    def ensure(self, name: str, root: Path, out: Path | None = None) -> bool:
        """Bring a stage up to date, in `out` or `root/NAME`. Return whether it had to be built."""
        stage, recipe, out = find_stage(name), self["recipe"], out or root / name
        if not stage.needed(self):
            return False
        keys, inputs = stage.settings, self._inputs(stage)
        settings = keys(recipe) if callable(keys) else recipe.select(*keys)
        files = list(files_of(stage.reads(self) if stage.reads else inputs))
        task = Task(name, out, settings, files, partial(stage.build, **inputs), stage.version)
        built = ensure(task, root, list(paths_in([self["corpus_files"], self["base"]])))
        self.update(self._find(stage.outputs, out))
        return built

    def _inputs(self, stage: Stage) -> dict[str, Any]:
        return {name: self[name] for name in signature(stage.build).parameters if name != "out"}

    def _find(self, outputs: Any, folder: Path) -> Any:
        if isinstance(outputs, Mapping):
            return {name: self._find(files, folder) for name, files in outputs.items()}
        if isinstance(outputs, tuple):
            found = tuple(self._find(file, folder) for file in outputs)
            return found if all(found) else None
        path = folder / outputs.format(*self["langs"] or SIDES)
        return path if path.exists() else None


def paths_in(value: object) -> Iterator[Path]:
    """The paths in a value, however it is nested, in order."""
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from paths_in(item)


def files_of(value: object) -> Iterator[Path]:
    """The same, with each stage's folder replaced by the files that it wrote."""
    for path in paths_in(value):
        names = sorted(Manifest.read(path).files) if path.is_dir() else ["."]
        yield from map(path.joinpath, names)
