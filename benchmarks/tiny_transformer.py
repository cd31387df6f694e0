"""Sentences a second of CTranslate2 on the shape of Transformer-tiny, printed as JSON.

It has four layers on each side, 128 wide. The weights are random, so every sentence is made to
take the same number of steps, and there is no tokenizer.
"""

import json
import sys
import time
from tempfile import TemporaryDirectory
from typing import Any

import ctranslate2
import numpy as np

_WIDTH, _HIDDEN, _LAYERS, _HEADS, _WORDS = 128, 256, 4, 4, 8_049
_LENGTH = 13  # of a Multi30k sentence


def _fill(layer: Any, rows: int, columns: int = _WIDTH) -> None:
    layer.weight = np.random.default_rng(0).normal(0, 0.05, (rows, columns)).astype(np.float32)
    if hasattr(layer, "bias"):
        layer.bias = np.zeros(rows, np.float32)


def _save_model(folder: str) -> None:
    spec = ctranslate2.specs.TransformerSpec.from_config(_LAYERS, _HEADS)
    normalized = [spec.encoder, spec.decoder]
    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        _fill(layer.ffn.linear_0, _HIDDEN)
        _fill(layer.ffn.linear_1, _WIDTH, _HIDDEN)
        attentions = [(layer.self_attention, (3, 1))]
        attentions += [(layer.attention, (1, 2, 1))] if hasattr(layer, "attention") else []  # type: ignore[list-item]
        for attention, widths in attentions:
            for linear, width in zip(attention.linear, widths, strict=True):
                _fill(linear, width * _WIDTH)
        normalized += [layer.ffn, *(attention for attention, _ in attentions)]
    for part in normalized:
        part.layer_norm.gamma, part.layer_norm.beta = (np.full(_WIDTH, x, "f") for x in (1, 0))
    for table in (*spec.encoder.embeddings, spec.decoder.embeddings, spec.decoder.projection):
        _fill(table, _WORDS)
    words = ["<unk>", "<s>", "</s>", *map(str, range(_WORDS - 3))]
    spec.register_source_vocabulary(words)
    spec.register_target_vocabulary(words)
    spec.validate()
    spec.optimize()
    spec.save(folder)


def main(precision: str, batch_size: int, sentences: int) -> None:
    with TemporaryDirectory() as folder:
        _save_model(folder)
        translator = ctranslate2.Translator(folder, compute_type=precision, intra_threads=1)
    lengths = {"min_decoding_length": _LENGTH, "max_decoding_length": _LENGTH}
    batch, calls = [["5"] * _LENGTH] * batch_size, -(-sentences // batch_size)
    translator.translate_batch(batch, beam_size=5, **lengths)
    started = time.perf_counter()
    for _ in range(calls):
        translator.translate_batch(batch, beam_size=5, **lengths)
    print(json.dumps(calls * batch_size / (time.perf_counter() - started)))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
