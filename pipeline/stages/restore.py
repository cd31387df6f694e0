"""A run's postprocess step: from the translate stage's segments to raw lines."""

import json
from itertools import islice, repeat
from pathlib import Path

from nmt.frontend import Frontend
from nmt.model.config import DICTIONARY_FILE
from nmt.rare.attention import parse_attention
from nmt.rare.dictionary import Dictionary
from nmt.rare.restore import Restorer, format_trace
from nmt.settings.rare import RestoreSettings
from nmt.text.lines import read_lines, read_parallel, write_lines


def restore_lines(model: Path, translated: Path, settings: RestoreSettings, out: Path) -> None:
    """Write `restored.txt`, `unrestored.txt` with the markers left in, and `trace.jsonl`."""
    frontend, dictionary = Frontend.load(model), model / DICTIONARY_FILE
    restorer = Restorer(
        frontend.scheme,
        Dictionary.read(dictionary) if dictionary.exists() else Dictionary(),
        frontend.source_vocabulary,
        settings,
    )
    segments = read_parallel(translated / "source.txt", translated / "hypothesis.txt")
    attention = translated / "attention.txt"
    matrices = read_lines(attention) if attention.exists() else repeat("")
    restored, unrestored, trace = [], [], list[str]()
    for number, line in enumerate(map(json.loads, read_lines(translated / "lines.jsonl")), 1):
        words, outputs = [], []
        for terms, texts in zip(line, islice(segments, len(line)), strict=True):
            source, output = (text.split() for text in texts)
            weights = (
                parse_attention(m, len(source), len(output)) if (m := next(matrices)) else None
            )
            result = restorer.restore(
                source, output, weights, {int(i): t for i, t in terms.items()}
            )
            words.append(result.tokens)
            outputs.append(restorer.scheme.words_only(output))
            trace += format_trace(number, result.replacements)
        restored.append(frontend.join(words))
        unrestored.append(frontend.join(outputs))
    write_lines(out / "restored.txt", restored)
    write_lines(out / "unrestored.txt", unrestored)
    write_lines(out / "trace.jsonl", trace)
