import os
import subprocess
import sys
from pathlib import Path

import pytest

# Tests run side by side; threads that spin against each other would slow them many times over.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora named by NMT_CORPORA. Tests that ask for it skip without it."""
    folder = os.environ.get("NMT_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("NMT_CORPORA does not name a folder of real corpora")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def nmt():
    """Run the real command. It must succeed, or with `fails=True` fail without a traceback."""

    def run(*arguments, stdin="", cwd=None, env=None, fails=False):
        result = subprocess.run(
            [sys.executable, "-m", "pipeline", *map(str, arguments)],
            input=stdin,
            cwd=cwd,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode != 0) == fails, result.stderr
        return result

    return run
