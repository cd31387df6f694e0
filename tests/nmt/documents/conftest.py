import re
from types import SimpleNamespace

import pytest

from nmt import Translation, translate_document


def shouted(line):
    """A translation that shows what was translated: capitals, but for tags and placeholders."""
    return re.sub(r"<[^<>]*>|%(?:\(\w+\))?\w|[^<%]+", _shout, line)


def _shout(match):
    return match[0] if match[0][0] in "<%" else match[0].upper()


@pytest.fixture
def filled(tmp_path):
    """A document's text after a stand-in for a model, which is given the lines in `seen`."""

    def fill(name, text, model=shouted, langs=("en", "de"), encoding="utf-8"):
        def decode(lines, *_, **__):
            fill.seen += lines
            return [[Translation(model(line), 0, 0, [], [], [], [])] for line in lines]

        fill.seen = []
        (tmp_path / name).write_bytes(text.encode(encoding))
        translator = SimpleNamespace(decode=decode, frontend=SimpleNamespace(langs=langs))
        fill.document = translate_document(translator, tmp_path / name)
        return fill.document.content.decode(encoding, "replace")

    return fill
