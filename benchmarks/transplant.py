"""One of our trained models as a checkpoint of OpenNMT-py, so that both search the same weights.

The model has one layer and `model.start=encoder`, and has been through `drop_output_bias`.
"""

from argparse import Namespace
from pathlib import Path

import torch
from torch import Tensor

from benchmarks import opennmt
from benchmarks.models import Size
from nmt.frontend import Frontend
from nmt.model.network import Model, Weights
from nmt.model.store import load_weights

# It reads these from a checkpoint, but has defaults for them only in training.
_TRAINING_OPTIONS = {"freeze_word_vecs_enc": False, "freeze_word_vecs_dec": False, "n_src_feats": 0}


def drop_output_bias(model: Model) -> None:
    """OpenNMT-py has no bias where context and state are combined."""
    model.get_parameter("decoder.combine.bias").zero_()


def write_checkpoint(folder: Path, size: Size, out: Path) -> Path:
    weights, frontend = load_weights(folder), Frontend.load(folder)
    vocabularies = {"src": frontend.source_vocabulary, "tgt": frontend.target_vocabulary}
    tokens = {side: ["<blank>", *each.tokens[1:]] for side, each in vocabularies.items()}
    checkpoint = {
        "model": _renamed(weights),
        "generator": {"weight": weights["softmax"], "bias": weights["softmax_bias"]},
        "vocab": {**tokens, "data_task": "seq2seq"},
        "opt": Namespace(**opennmt.matching(size), **_TRAINING_OPTIONS),
    }
    torch.save(checkpoint, out)
    return out


def _renamed(ours: Weights) -> dict[str, Tensor]:
    theirs = {
        "decoder.attn.linear_in.weight": ours["decoder.attention.score.key.weight"].T.contiguous(),
        "decoder.attn.linear_out.weight": ours["decoder.combine.weight"],
    }
    for part, side in (("encoder", "source"), ("decoder", "target")):
        table = ours[f"{side}_embeddings"]
        scaled = table * table.shape[1] ** 0.5
        theirs[f"{part}.embeddings.make_embedding.emb_luts.0.weight"] = scaled
    for name, scan in (("_l0", "encoder.forwards.0"), ("_l0_reverse", "encoder.backwards.0")):
        parts = "input.weight", "input.bias", "cell.recurrent.weight"
        theirs |= _lstm("encoder.rnn.{}" + name, *(ours[f"{scan}.{part}"] for part in parts))
    inputs = torch.cat([ours["decoder.input.weight"], ours["decoder.feed.weight"]], 1)
    recurrent = ours["decoder.cells.0.recurrent.weight"]
    return theirs | _lstm("decoder.rnn.layers.0.{}", inputs, ours["decoder.input.bias"], recurrent)


def _lstm(pattern: str, inputs: Tensor, bias: Tensor, recurrent: Tensor) -> dict[str, Tensor]:
    named = {"weight_ih": inputs, "bias_ih": bias, "weight_hh": recurrent, "bias_hh": 0 * bias}
    return {pattern.format(name): tensor for name, tensor in named.items()}
