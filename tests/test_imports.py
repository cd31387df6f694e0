import subprocess
import sys

import pytest

WALK = """
import importlib, pkgutil, sys
for name in sys.argv[1:]:
    package = importlib.import_module(name)
    for module in pkgutil.walk_packages(package.__path__, name + "."):
        importlib.import_module(module.name)
print(*sys.modules)
"""


@pytest.mark.parametrize(
    ("packages", "unwanted"),
    [
        (
            [
                "nmt.text",
                "nmt.filter",
                "nmt.rare",
                "nmt.align",
                "nmt.evaluation",
                "nmt.settings",
                "nmt.search",
            ],
            {"torch"},
        ),
        (["nmt.documents", "nmt.memory", "pipeline.server"], {"torch"}),
        (["nmt"], {"pipeline", "typer"}),
        (["pipeline.cli", "pipeline.stages"], {"torch", "matplotlib"}),
    ],
)
def test_packages_import_only_what_they_should(packages, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", WALK, *packages], text=True).split()
    assert set(packages) <= set(loaded)
    assert not unwanted & set(loaded)


@pytest.mark.parametrize(("command", "more"), [([], "pydantic"), (["tokenize"], "pipeline.recipe")])
def test_help_and_tokenizing_start_without_the_slow_libraries(command, more):
    arguments = [sys.executable, "-X", "importtime", "-m", "pipeline", *command, "--help"]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in loaded
    assert not {"torch", "numpy", more} & loaded
