"""Other toolkits, each installed into a folder of its own, without its requirements."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from benchmarks.processes import Run, run


class Peer(NamedTuple):
    name: str
    packages: tuple[str, ...]
    unused: tuple[str, ...] = ()  # modules that it imports but does not need here

    @property
    def _home(self) -> Path:
        return user_cache_path("nmt-pipeline") / f"{self.name}-{sys.implementation.cache_tag}"

    @property
    def installed(self) -> bool:
        return (self._home / "complete").exists()

    def run(self, module: str, *arguments: object, stdout: Path | None = None) -> Run:
        if not self.installed:
            pip = sys.executable, "-m", "pip", "install", "--no-deps", "--upgrade"
            run(*pip, "--target", self._home, *self.packages)
            for name in (*(f"{module}.py" for module in self.unused), "complete"):
                (self._home / name).touch()
        own = {"PYTHONPATH": str(self._home), "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
        command = sys.executable, "-m", module, *arguments
        return run(*command, stdout=stdout, environment=os.environ | own)
