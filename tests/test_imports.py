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
        (["nmt.text", "nmt.rare", "nmt.evaluation", "nmt.settings", "nmt.search"], {"torch"}),
        (["nmt"], {"pipeline", "typer"}),
        (["pipeline.cli"], {"torch", "numpy", "pydantic"}),
    ],
)
def test_packages_import_only_what_they_should(packages, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", WALK, *packages], text=True).split()
    assert set(packages) <= set(loaded)
    assert not unwanted & set(loaded)
