"""Published architectures as model settings. See docs/models.md."""

from typing import Any, Literal

PresetName = Literal[
    "sutskever",
    "cho",
    "bahdanau",
    "luong-global",
    "luong-local-m",
    "luong-local-p",
    "jean",
    "grconv",
    "rctm1",
    "rctm2",
    "position-only",
    "daikon",
    "rnmt",
]
Preset = dict[str, Any]

_DAIKON: Preset = {
    "embedding_size": 512,
    "hidden_size": 1024,
    "encoder": "unidirectional",
    "start": "encoder",
    "attention": "none",
    "dropout": 0.0,
}
_SUTSKEVER: Preset = _DAIKON | {
    "embedding_size": 1000,
    "hidden_size": 1000,
    "layers": 4,
    "reverse_source": True,
}
_LUONG: Preset = _SUTSKEVER | {"attention": "general", "dropout": 0.2}
_CHO: Preset = {
    "cell": "gru",
    "embedding_size": 100,
    "hidden_size": 1000,
    "encoder": "unidirectional",
    "summary": "last",
    "feed_summary": True,
    "attention": "none",
    "output": "maxout",
    "dropout": 0.0,
}
_BAHDANAU: Preset = _CHO | {
    "embedding_size": 620,
    "encoder": "bidirectional",
    "halve_directions": False,
    "summary": "backward",
    "feed_summary": False,
    "attention": "additive",
}
_RCTM: Preset = {
    "cell": "vanilla",
    "embedding_size": 256,
    "hidden_size": 256,
    "start": "zero",
    "attention": "none",
    "dropout": 0.0,
}

PRESETS: dict[PresetName, Preset] = {
    "sutskever": _SUTSKEVER,
    "cho": _CHO,
    "bahdanau": _BAHDANAU,
    "luong-global": _LUONG | {"attention": "location"},
    "luong-local-m": _LUONG | {"window": "local-m"},
    "luong-local-p": _LUONG | {"window": "local-p"},
    "jean": _BAHDANAU | {"softmax_partition": 30_000},
    "grconv": _CHO | {"encoder": "grconv", "embedding_size": 620, "hidden_size": 2000},
    "rctm1": _RCTM | {"encoder": "conv-sentence", "feed_summary": True},
    "rctm2": _RCTM | {"encoder": "conv-ngram"},
    "position-only": _DAIKON
    | {"cell": "gru", "embedding_size": 64, "hidden_size": 64, "attention": "position"},
    "daikon": _DAIKON,
    "rnmt": {
        "embedding_size": 192,
        "hidden_size": 192,
        "layers": 2,
        "residual": True,
        "start": "zero",
        "attention": "multi-head",
        "tie_embeddings": True,
        "dropout": 0.1,
    },
}
