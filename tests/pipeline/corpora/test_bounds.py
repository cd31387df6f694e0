import gzip
import io
import resource
import subprocess
import sys
import tarfile
import zipfile

import pytest

from nmt.errors import UserError
from nmt.text import compression, lines

MEMORY_CAP = 1_500_000_000


def gigabyte_of(text):
    return gzip.compress(text * (10**6 // len(text))) * 1000


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tar_with_a_huge_header():
    header = tarfile.TarInfo("header")
    header.type, header.size = tarfile.XHDTYPE, 10**9
    return gzip.compress(header.tobuf()) + gigabyte_of(b"\0")


BOMBS = {
    "line.tsv.gz": lambda: gigabyte_of(b"a"),
    "rows.tsv.gz": lambda: gigabyte_of(b"a\tb\n"),
    "tree.tmx.gz": lambda: gigabyte_of(b"<a/>"),
    "nested.zip": lambda: zipped({"train.tsv.gz": gigabyte_of(b"a\tb\n")}),
    "header.tar.gz": tar_with_a_huge_header,
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_that_holds_a_gigabyte_is_refused_within_the_cap(tmp_path, write, name):
    arguments = [write(name, BOMBS[name]()), "--langs", "en", "fr", "--out", tmp_path / "out"]
    result = subprocess.run(
        [sys.executable, "-m", "pipeline", "download", *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
        capture_output=True,
        text=True,
    )
    assert result.stderr.startswith("Error:")
    assert "expands more than 200-fold" in result.stderr


def test_files_compressed_inside_an_archive_share_its_limit(load, write, monkeypatch):
    monkeypatch.setattr(compression, "ALWAYS_ALLOWED_BYTES", 1_500_000)
    side = gzip.compress((b"a" * 999 + b"\n") * 1000)
    with pytest.raises(UserError, match=r"a\.zip expands"):
        load(write("a.zip", zipped({"train.en.gz": side, "train.fr.gz": side})))


def test_reading_stops_within_a_line_that_never_ends():
    pieces = iter(["a\nb\n", *["c" * 10**6] * 1000])
    with pytest.raises(UserError, match="line 3: over the limit of 10,000,000"):
        list(lines.split_lines(pieces))
    assert len(list(pieces)) > 980


def test_a_long_file_of_carriage_returns_is_not_one_line(monkeypatch):
    monkeypatch.setattr(lines, "MAX_READ_LENGTH", 10)
    blocks = lines.split_lines(["ab\rc", "d\r"] * 50)
    assert [line for block in blocks for line in block] == ["ab", "cd"] * 50
