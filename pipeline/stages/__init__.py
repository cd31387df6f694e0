"""The table of stages. Each is declared in the module of its name, which is loaded when needed."""

# In the order of a run, by the step that `--until` names.
STEPS = {
    "download": ["download"],
    "filter": ["filter"],
    "backtranslate": ["backtranslate"],
    "tokenize": ["tokenize"],
    "clean": ["clean"],
    "vocab": ["vocab"],
    "align": ["align", "dictionary"],
    "annotate": ["annotate"],
    "bucket": ["bucket"],
    "train": ["train", "model"],
    "translate": ["translate"],
    "postprocess": ["postprocess", "memory"],
    "evaluate": ["evaluate"],
    "report": ["inspect", "report"],
}
