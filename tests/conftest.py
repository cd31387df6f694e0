import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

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


@pytest.fixture(scope="session")
def quick_settings():
    """Settings with which the synthetic demo corpus is learnt roughly, in a few seconds."""
    return [
        *('langs=["en", "fr"]', "data.corpus=demo", "data.max_pairs=2500", "clean.max_length=16"),
        *("vocab.size=200", "align.effort=0.3", "model.embedding_size=32", "model.hidden_size=64"),
        *(
            "model.dropout=0.05",
            "train.epochs=4",
            "train.batch_size=24",
            "train.learning_rate=0.01",
        ),
        "choose=false",
        *("train.validate_every=200", "evaluate.resamples=100", 'report.formats=["png"]'),
    ]


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory, quick_settings):
    """A whole run, to be read or copied but not changed."""
    from pipeline.recipe import load_recipe
    from pipeline.runs.chain import run

    out = tmp_path_factory.mktemp("a finished run")
    run(load_recipe(quick_settings), out)
    return out


@pytest.fixture(params=["simulated", pytest.param("cuda", marks=pytest.mark.gpu)])
def gpu(request):
    """A real card where there is one, and a CPU that takes the same branches."""
    import torch
    from simulated_gpu import simulated_gpu

    if request.param == "simulated":
        with simulated_gpu() as device:
            yield device
    elif torch.cuda.is_available():
        yield torch.device("cuda", 0)
    else:
        pytest.skip("no GPU")


@pytest.fixture
def broken_card(monkeypatch):
    """A card that torch counts but cannot use. Set `card` to what its driver would tell."""
    import torch

    from nmt.model import devices

    def fail(index):
        raise RuntimeError("The NVIDIA driver on your system is too old. Please update it.")

    state = SimpleNamespace(card=("Tesla T4", 535, 7.5))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(devices, "_try_kernel", fail)
    monkeypatch.setattr(devices, "_card", lambda index: state.card)
    for name in ("_fault", "_warn_once"):
        monkeypatch.setattr(devices, name, getattr(devices, name).__wrapped__)
    return state


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """A stored English-French model with its stored graphs, to be read but not changed."""
    folder, data = tmp_path_factory.mktemp("exported"), Path(__file__).parent / "data"
    for part in ("format-2/demo", "export-1"):
        shutil.copytree(data / part, folder, dirs_exist_ok=True)
    return folder
