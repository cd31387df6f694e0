"""Sentences a second of a trained model, and how many lines change with the way it is run.

    python benchmarks/translation_speed.py runs/multi30k

Translates the run's test set, from raw text to raw text, with the model already loaded.
"""

import argparse
import time
from pathlib import Path

from nmt import Translator
from nmt.evaluation.scores import corpus_bleu
from nmt.text.lines import read_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a folder that `nmt run` has finished")
    run = parser.parse_args().run
    langs = Translator.load(run / "model").frontend.langs
    source, reference = (list(read_lines(run / "download" / f"test.{lang}")) for lang in langs)
    print("fast   batch  sentences/s    BLEU  lines unlike batch 64")
    for fast in (False, True):
        outputs = {}
        for batch_size in (64, 1):
            translator = Translator.load(run / "model", fast=fast, batch_size=batch_size)
            translator.translate(source[:64])
            started = time.perf_counter()
            outputs[batch_size] = output = translator.translate(source)
            speed = len(source) / (time.perf_counter() - started)
            bleu = corpus_bleu(output, reference, langs[1])
            changed = sum(map(str.__ne__, output, outputs[64])) / len(source)
            print(f"{fast!s:5}{batch_size:7}{speed:13.0f}{bleu:8.2f}{changed:23.1%}")


if __name__ == "__main__":
    main()
