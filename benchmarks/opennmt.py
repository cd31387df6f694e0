"""OpenNMT-py, installed into a folder of its own and run on our torch."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

from nmt.settings.model import ModelSettings

VERSION = "3.5.1"
_HOME = user_cache_path("nmt-pipeline") / f"opennmt-{VERSION}-{sys.implementation.cache_tag}"
# Its own requirements would replace torch. The rest of them are imported, but unused by an RNN.
_PACKAGES = (f"OpenNMT-py=={VERSION}", "pyonmttok", "configargparse", "six")
_UNUSED = ("ahocorasick", "fasttext", "spacy")


def command(tool: str, *arguments: str) -> str:
    """Run one of its commands, and give the log."""
    if not (_HOME / f"{_UNUSED[-1]}.py").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--upgrade"]
        subprocess.run([*pip, "--target", _HOME, *_PACKAGES], check=True)
        for name in _UNUSED:
            (_HOME / f"{name}.py").touch()
    environment = os.environ | {"PYTHONPATH": str(_HOME), "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    call = [sys.executable, "-m", f"onmt.bin.{tool}", *arguments]
    result = subprocess.run(call, env=environment, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(result.stderr)
    return result.stderr


def training_rates(
    text: tuple[Path, Path],
    model: ModelSettings,
    words: int,
    batch_size: int,
    steps: int,
    gpu: bool,
    work: Path,
) -> list[float]:
    """Target tokens a second in each 50 updates of the same model, from its own log."""
    options = {
        "data": {"corpus": {"path_src": str(text[0]), "path_tgt": str(text[1])}},
        **{
            name: str(work / name) for name in ("save_data", "save_model", "src_vocab", "tgt_vocab")
        },
        "src_vocab_size": words,
        "tgt_vocab_size": words,
        "overwrite": True,
        "seed": 1,
        "encoder_type": "brnn",
        "global_attention": "general",
        "input_feed": 1,
        "layers": model.layers,
        "hidden_size": model.hidden_size,
        "dropout": [model.dropout],
        "word_vec_size": model.embedding_size,
        "optim": "adam",
        "learning_rate": 0.001,
        "batch_size": batch_size,
        "bucket_size": 29_000,
        "num_workers": 2 * gpu,
        "train_steps": steps,
        "report_every": 50,
        **({"gpu_ranks": [0]} if gpu else {}),
    }
    config = work / "opennmt.yaml"
    config.write_text(json.dumps(options), encoding="utf-8")
    command("build_vocab", "-config", str(config), "-n_sample", "-1")
    return list(map(float, re.findall(r"/ *(\d+) tok/s", command("train", "-config", str(config)))))
