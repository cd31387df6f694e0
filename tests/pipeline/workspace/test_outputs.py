import pytest

from nmt.errors import UserError
from pipeline.workspace.outputs import output_folder


def publish(out, files, **options):
    with output_folder(out, **options) as folder:
        for name, text in files.items():
            (folder / name).write_text(text)


def visible(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def test_our_files_are_replaced_and_the_users_stay(tmp_path):
    (tmp_path / "notes").write_text("mine")
    publish(tmp_path, {"a": "1", "b": "1"})
    publish(tmp_path, {"a": "2"})
    assert visible(tmp_path) == {"notes": "mine", "a": "2", "b": "1"}
    publish(tmp_path, {"a": "3"}, clear=True)
    assert visible(tmp_path) == {"notes": "mine", "a": "3"}


def test_a_users_file_of_the_same_name_stops_everything(tmp_path):
    (tmp_path / "b").write_text("mine")
    with pytest.raises(UserError, match="not a file that nmt wrote"):
        publish(tmp_path, {"a": "1", "b": "1"})
    assert visible(tmp_path) == {"b": "mine"}


def test_a_users_file_that_equals_an_output_stays_the_users(tmp_path):
    (tmp_path / "a").write_text("mine")
    publish(tmp_path, {"a": "mine"})
    with pytest.raises(UserError, match="not a file that nmt wrote"):
        publish(tmp_path, {"a": "2"})
    assert visible(tmp_path) == {"a": "mine"}


def test_an_input_is_never_overwritten_even_if_we_wrote_it(tmp_path):
    publish(tmp_path, {"a": "1"})
    with pytest.raises(UserError, match="is an input"):
        publish(tmp_path, {"a": "2"}, inputs=[tmp_path / "a"])
    assert visible(tmp_path) == {"a": "1"}


def test_a_failed_build_leaves_the_earlier_result(tmp_path):
    publish(tmp_path, {"a": "1"})
    with pytest.raises(OSError, match="No space"), output_folder(tmp_path) as folder:
        (folder / "a").symlink_to("/dev/full")
        (folder / "a").write_text("2")
    assert visible(tmp_path) == {"a": "1"}
