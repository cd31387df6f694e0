from pathlib import Path

import pytest

from nmt.errors import UserError
from nmt.settings.presets import PRESETS
from pipeline.recipe import load_recipe
from pipeline.runs.variants import read_variants

RECIPES = Path(__file__).parents[3] / "recipes"


def read(path, *assignments, shared=None):
    found = read_variants(path, lambda own: load_recipe(assignments, own, shared))
    return {variant.name: variant for variant in found}


def shipped(name, *assignments):
    return read(
        RECIPES / "variants" / f"{name}.toml", *assignments, shared=RECIPES / f"{name}.toml"
    )


def test_each_rung_of_the_ladder_keeps_what_the_last_one_added():
    rungs = shipped("ablation", "model.hidden_size=32", "model.dropout=0.1")
    top = rungs["local-p"].recipe.model
    assert (top.reverse_source, top.dropout, top.input_feeding) == (True, 0.2, True)
    assert (top.hidden_size, rungs["base"].recipe.model.dropout) == (32, 0.1)
    assert rungs["global-attention"].recipe.model.input_feeding is False
    assert [rung.markers for rung in rungs.values()] == [True] * 6 + [False] * 2
    assert rungs["unknown-replacement"].members == ("local-p",)
    assert rungs["ensemble"].members == ("global-attention", "input-feeding", "local-p")


def test_the_architectures_are_every_preset_and_cell_at_one_size():
    variants = shipped("architectures")
    models = [variant.recipe.model for variant in variants.values()]
    assert {model.preset for model in models} == {None, *PRESETS}
    assert len({model.cell for model in models}) == 5
    assert len({(m.embedding_size, m.hidden_size, m.layers, m.dropout) for m in models}) == 1
    assert all(variant.markers for variant in variants.values())
    assert variants["lstm"].members == ("sutskever",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no variant"),
        ("[a", "not valid TOML"),
        ("seed = 2", "is a table"),
        ('["../a"]', "plain name"),
        ('[a]\nextends = "b"\n[b]', r"\[a\]: There is no variant b above"),
        ('[a]\nensemble = ["a"]', "no variant a above"),
        ("[a]\nmodel.hiden_size = 4", r"\[a\]: .* Did you mean model.hidden_size"),
        ("[a]\nvocab.size = 4", "cannot change vocab.size"),
        ('[a]\n[b]\nensemble = ["a"]\nseed = 2', "cannot change seed"),
        ('[a]\n[b]\nseed = 2\n[c]\nensemble = ["a", "b"]\n[d]\nextends = "c"', "be extended"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "variants.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        read(tmp_path / "variants.toml")
