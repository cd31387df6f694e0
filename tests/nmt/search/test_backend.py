"""A back end of a few lines of NumPy drives the whole translator, and torch is never imported."""

import subprocess
import sys
from pathlib import Path

SCRIPT = """
import sys
from pathlib import Path
import numpy as np
from nmt import Translator
from nmt.frontend import Frontend
from nmt.search.history import Choices, History
from nmt.text.vocabulary import EOS

frontend = Frontend.load(Path(sys.argv[1]))
said = [*frontend.target_vocabulary.encode(["le", "chien"]), EOS]

class Parrot:
    attends = needs_length = gains_from_shortlist = False
    length_ratio, longest_source = 1.0, 50

    def search(self, batch, settings, shortlist):
        rows = np.arange(len(batch.source)).reshape(-1, 1, 1)
        history = History(len(rows))
        for word in said:
            history.add(Choices(np.full_like(rows, word), np.zeros(rows.shape), rows))
        return history

print(Translator(Parrot(), frontend).translate(["the dog", "", "the small dog"]))
assert "torch" not in sys.modules
"""


def test_another_back_end_translates_without_torch():
    model = Path(__file__).parents[2] / "data" / "format-1" / "demo"
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, model], text=True)
    assert printed == "['le chien', '', 'le chien']\n"
