import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from nmt.errors import UserError
from nmt.text.lines import (
    MAX_LINE_LENGTH,
    decode,
    read_lines,
    read_parallel,
    refuse_long_lines,
    split_lines,
)


@pytest.mark.parametrize(
    "content",
    [
        "é\n\nb\n".encode(),
        "é\r\n\r\nb".encode("utf-8-sig"),
        "é\r\n\r\nb\r\n".encode("utf-16"),
        "é\r\rb\r".encode(),
        gzip.compress("é\n\nb\n".encode(), mtime=0),
    ],
)
def test_files_as_people_save_them_give_the_same_lines(tmp_path, content):
    (tmp_path / "f").write_bytes(content)
    assert list(read_lines(tmp_path / "f")) == ["é", "", "b"]


def test_a_very_short_first_line_is_not_held_back():
    assert list(decode([b"a\n", b"\xc3", b"\xa9"], "a pipe")) == ["a\n", "", "é", ""]


def test_only_a_line_feed_ends_a_line(tmp_path):
    (tmp_path / "f").write_bytes("a\rb\x85c\u2028d\n".encode())
    assert list(read_lines(tmp_path / "f")) == ["a\rb\x85c\u2028d"]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.text("a\r\n")))
def test_lines_do_not_depend_on_where_blocks_end(texts):
    def lines(blocks):
        return [line for block in split_lines(blocks) for line in block]

    assert lines(texts) == lines(["".join(texts)])


def test_another_encoding_is_refused_with_its_line_and_read_when_named(tmp_path):
    (tmp_path / "f").write_bytes("a\nété\n".encode("latin1"))
    with pytest.raises(UserError, match=r"line 2.*--encoding"):
        list(read_lines(tmp_path / "f"))
    assert list(read_lines(tmp_path / "f", "latin1")) == ["a", "été"]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:12] + b"\xff" * 9 + b[21:]])
def test_a_damaged_archive_is_refused(tmp_path, suffix, damage):
    path = tmp_path / f"f.{suffix}"
    with xopen(path, "w", threads=0) as file:
        file.writelines(f"{n}\n" for n in range(1000))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match="damaged or cut short"):
        list(read_lines(path))


def test_blank_lines_left_over_at_the_end_are_ignored(tmp_path):
    (tmp_path / "a").write_text("1\n\n")
    (tmp_path / "b").write_text("1\n2\n \n\n")
    assert list(read_parallel(tmp_path / "a", tmp_path / "b")) == [("1", "1"), ("", "2")]


def test_unequal_files_are_refused_with_both_counts(tmp_path):
    (tmp_path / "a").write_text("1\n")
    (tmp_path / "b").write_text("1\n2\n3\n")
    with pytest.raises(UserError, match=r"a has 1, .*b has 3"):
        list(read_parallel(tmp_path / "a", tmp_path / "b"))


def test_a_line_over_the_limit_is_numbered_across_blocks(tmp_path):
    blocks = [["a", "a" * MAX_LINE_LENGTH], ["a", "a" * (MAX_LINE_LENGTH + 1)]]
    with pytest.raises(UserError, match="line 4"):
        list(refuse_long_lines(blocks, tmp_path))
