import re
import tomllib
import traceback
from pathlib import Path

import pytest

from nmt.errors import UserError
from pipeline.recipe import load_recipe
from pipeline.recipe.reference import describe_settings, recipe_lines, reference_page

CHECKOUT = Path(__file__).parents[3]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_flags_override_assignments_which_override_the_file(tmp_path, encoding):
    file = tmp_path / "my recipe.toml"
    file.write_bytes("seed = 3\r\n[train]\r\nepochs = 2\r\nbatch_size = 2".encode(encoding))
    assignments = ["train.epochs=4", "model.cell=gru", "search.beam=2"]
    recipe = load_recipe(assignments, {"search.beam": 7, "seed": None}, file)
    assert (recipe.seed, recipe.train.batch_size, recipe.train.epochs) == (3, 2, 4)
    assert (recipe.model.cell, recipe.search.beam) == ("gru", 7)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("train.epoch=3", "Did you mean train.epochs?"),
        ("trian.epochs=3", "Did you mean train.epochs?"),
        ("train.epochs=0", "train.epochs = 0: Input should be greater than 0"),
        ("train.epochs", "KEY=VALUE"),
        ("search.n_best=6", "--beam 6"),
        ("search.beam=100000", "less than or equal to 1000"),
    ],
)
def test_a_wrong_setting_is_named(assignment, message):
    with pytest.raises(UserError, match=re.escape(message)):
        load_recipe([assignment])


@pytest.mark.parametrize("file", sorted(CHECKOUT.glob("recipes/*.toml")), ids=lambda p: p.name)
def test_each_recipe_is_valid_and_has_its_script(file):
    assert load_recipe(file=file).langs
    assert file.with_suffix(".sh").stat().st_mode & 0o100


def test_the_reference_page_is_current_and_describes_every_setting():
    assert all(setting.description for setting in describe_settings())
    page = (CHECKOUT / "docs/settings.md").read_text(encoding="utf-8")
    assert page.splitlines() == list(reference_page()), "nmt settings > docs/settings.md"


def test_any_text_is_written_as_valid_toml():
    phrases = ["a\x7fb", "c\x01\x1b\n'\"\\d", "😀\u2028é"]
    written = "\n".join(recipe_lines(load_recipe({"report.phrases": phrases}), ()))
    assert tomllib.loads(written)["report"]["phrases"] == phrases


@pytest.mark.parametrize("form", ["data.train={}", "data.corpu={}", "{}", "data.columns={}"])
def test_a_wrong_setting_shows_no_secret(form):
    assignment = form.format("https://me:hunter2@corpus.invalid/a?key=hunter2")
    with pytest.raises(UserError) as raised:
        load_recipe([assignment])
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
