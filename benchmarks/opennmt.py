"""OpenNMT-py, installed into a folder of its own and run on our torch."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.models import LOG_INTERVAL, Interval, Size, Training
from benchmarks.peers import Peer
from benchmarks.processes import GPU, Run
from benchmarks.workspace import Text

VERSION = "3.5.1"
NAME = "OpenNMT-py"
PRECISIONS = ("fp32", "fp16") if GPU else ("fp32",)  # it has no bfloat16, nor fp16 on a CPU
# Its own requirements would replace torch. The rest of them are imported, but unused by an RNN.
PEER = Peer(
    f"opennmt-{VERSION}",
    (f"OpenNMT-py=={VERSION}", "pyonmttok", "configargparse", "six"),
    unused=("ahocorasick", "fasttext", "spacy"),
)
_LOG_LINE = re.compile(r"bsz: *\d+/ *(?P<batch>\d+)/.*/ *(?P<rate>\d+) tok/s")


def matching(size: Size) -> dict[str, object]:
    """Its settings for one of our models."""
    return {
        "encoder_type": "brnn",
        "global_attention": "general",
        "input_feed": 1,
        "word_vec_size": size.embedding_size,
        "hidden_size": size.hidden_size,
        "layers": size.layers,
        "dropout": [size.dropout],
        "src_vocab_size": size.words,
        "tgt_vocab_size": size.words,
        "batch_size": size.batch_size,
        "optim": "adam",
        "learning_rate": 0.001,
    }


def prepare(text: Text, settings: Mapping[str, object], folder: Path) -> Path:
    """Count the vocabularies, and give the configuration file for `train`."""
    files = ("save_data", "save_model", "src_vocab", "tgt_vocab")
    options = {
        "data": {"corpus": {"path_src": str(text.source), "path_tgt": str(text.target)}},
        **{name: str(folder / name) for name in files},
        **({"world_size": 1, "gpu_ranks": [0], "num_workers": 2} if GPU else {"num_workers": 0}),
        "seed": 1,
        "bucket_size": 29_000,
        "report_every": LOG_INTERVAL,
        **settings,
    }
    folder.mkdir()
    configuration = folder / "configuration.yaml"
    configuration.write_text(json.dumps(options), encoding="utf-8")
    _command("build_vocab", "-config", configuration, "-n_sample", -1)
    return configuration


def train(configuration: Path, *options: object) -> Training:
    finished = _command("train", "-config", configuration, *options)
    figures = (map(float, found) for found in _LOG_LINE.findall(finished.log))
    intervals = [Interval(rate, LOG_INTERVAL * batch / rate) for batch, rate in figures]
    return Training(finished, intervals)


def checkpoints(configuration: Path) -> dict[int, Path]:
    """By the number of updates, in order."""
    saved = configuration.parent.glob("save_model_step_*.pt")
    return dict(sorted((int(path.stem.rpartition("_")[2]), path) for path in saved))


def translate(
    checkpoint: Path, options: Sequence[str], source: Path, out: Path, batch_size: int = 64
) -> Run:
    """Unknown words stay: with a recurrent decoder and a beam, its `-replace_unk` crashes."""
    files = "-model", checkpoint, "-src", source, "-output", out
    search = "-beam_size", 5, "-batch_size", batch_size, *options
    return _command("translate", *files, *search, "-gpu", 0 if GPU else -1)


def _command(tool: str, *arguments: object) -> Run:
    return PEER.run(f"onmt.bin.{tool}", *arguments)
