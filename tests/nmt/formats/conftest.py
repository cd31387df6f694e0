import pytest

from nmt.formats.known import read_pairs
from nmt.formats.reading import Reading


@pytest.fixture
def read(tmp_path):
    """Write a file, and return its pairs."""

    def run(name, content, langs=("en", "de"), **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_pairs(path, Reading(langs, **options)))

    return run
