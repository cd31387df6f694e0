import logging
import re
import shutil
from contextlib import nullcontext
from itertools import product
from types import SimpleNamespace

import pytest
from gpu_memory import gigabytes

from nmt.errors import UserError
from nmt.settings.presets import PRESETS
from nmt.text.lines import write_lines
from nmt.training.buckets import BucketedCorpus
from pipeline import api
from pipeline.recipe import defaults, estimate, load_recipe
from pipeline.recipe.choosing import applicable, choose
from pipeline.recipe.defaults import open_settings, suited_settings
from pipeline.runs.training import pace
from pipeline.workspace.cache import Task, ensure
from pipeline.workspace.outputs import Manifest

BRIEF = {"data.max_pairs": 300, "train.max_steps": 2, "align.effort": 0.05, "search.beam": 1}
DEMO = {"langs": ("en", "fr"), "corpus": "demo"}


@pytest.fixture(scope="module")
def chosen_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("chosen")
    return out, api.run(out, **DEMO, until="train", settings=BRIEF | {"device": "cpu"})


@pytest.fixture
def copy(chosen_run, tmp_path):
    return shutil.copytree(chosen_run[0], tmp_path / "run")


@pytest.fixture
def built(caplog):
    """The stages that were built since it was last called."""
    caplog.set_level(logging.INFO, "pipeline")

    def since():
        names = re.findall(r"\[(\w+)\] done", caplog.text)
        caplog.clear()
        return names

    return since


@pytest.mark.parametrize("gpu", [False, True])
def test_more_text_gets_more_words_less_dropout_and_enough_updates(gpu):
    sizes = [3_000, 12_000, 50_000, 500_000, 50_000_000]
    rows = [load_recipe(suited_settings(n, 25 * n, gpu=gpu)) for n in sizes]
    assert [r.vocab.size for r in rows] == sorted(r.vocab.size for r in rows)
    assert rows[0].model.dropout > rows[-1].model.dropout
    for pairs, row in zip(sizes, rows, strict=True):
        assert row.train.epochs * pairs / row.train.batch_size >= 2_000


def test_each_side_gets_its_own_kind_and_blank_pairs_count_for_nothing(tmp_path):
    files = tmp_path / "words", tmp_path / "sentences"
    write_lines(files[0], (f"word{i}" for i in range(4000)))
    write_lines(files[1], ("a b c d e f g h i" * 20 * (i % 100 == 0) for i in range(4000)))
    settings = choose(files, ("en", "fr"), gpu=False)["settings"]
    assert (settings["tokenize.kind"], settings["tokenize.target_kind"]) == ("char", "moses")
    assert settings.items() >= suited_settings(40, 6_480, gpu=False).items()


def with_choices(*assignments):
    choices = {"tokenize.kind": "moses", "tokenize.target_kind": "none"}
    choices |= suited_settings(1, 1, gpu=False) | {"train.learning_rate": 0.003}
    choices |= {"model.embedding_size": 128, "model.hidden_size": 256}
    recipe = load_recipe(assignments)
    return recipe.updated(applicable(choices, recipe))


def test_the_users_settings_come_first_and_the_rest_fit_them():
    assert with_choices().tokenize.kinds == ("moses", "none")
    assert with_choices("tokenize.kind=char").tokenize.kinds == ("char", "char")
    assert with_choices("train.optimizer=sgd").train.peak_rate == 1
    assert with_choices("model.hidden_size=1000").model.embedding_size == 500
    assert with_choices("model.embedding_size=7", "model.attention=dot").model.hidden_size == 14
    assert not with_choices("model.tie_embeddings=false").model.tie_embeddings
    assert with_choices("train.init_from=base") == load_recipe(["train.init_from=base"])
    for preset in PRESETS:
        given = f"model.preset={preset}"
        assert with_choices(given).model == load_recipe([given]).model


def test_a_recipe_file_chooses_only_if_it_asks(tmp_path):
    file = tmp_path / "run/recipe.toml"
    file.parent.mkdir()
    for text, chooses in ("seed = 1", False), ("choose = true", True):
        file.write_text(text)
        settings = {"data.max_pairs": 100 + chooses}
        used = api.run(file.parent, recipe=file, **DEMO, until="tokenize", settings=settings)
        assert used.model.tie_embeddings == (tmp_path / "run/recipe").exists() == chooses
        assert file.read_text() == text


def test_the_written_recipe_is_the_run(chosen_run, copy, built):
    file = copy / "recipe/recipe.toml"
    assert re.search(r"^epochs = \d+  # chosen$", file.read_text(), re.M)
    assert api.run(copy, recipe=file, until="train") == chosen_run[1]
    assert not built()


def test_choices_stand_on_other_hardware_and_under_other_numbers(
    chosen_run, copy, built, monkeypatch
):
    monkeypatch.setattr(defaults, "_MAX_EPOCHS", 3)
    monkeypatch.setattr("pipeline.recipe.choosing._has_gpu", lambda device: True)
    settings = BRIEF | {"device": "cuda", "search.beam": 2}
    used = api.run(copy, **DEMO, until="train", settings=settings)
    assert (used.model, used.train) == (chosen_run[1].model, chosen_run[1].train)
    assert built() == ["recipe"]
    (copy / "choose/choices.json").unlink()
    assert api.run(copy, **DEMO, until="vocab", settings=settings).model != used.model


@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_a_card_that_cannot_run_leaves_none_of_its_settings(device, broken_card, tmp_path):
    with pytest.raises(UserError, match="too old") if device == "cuda" else nullcontext():
        api.run(tmp_path, **DEMO, until="tokenize", settings=BRIEF | {"device": device})
    used = api.run(tmp_path, **DEMO, until="tokenize", settings=BRIEF | {"device": "cpu"})
    assert used.model.hidden_size == suited_settings(1, 1, gpu=False)["model.hidden_size"]


@pytest.mark.parametrize("row", defaults._GPU, ids=lambda row: f"{row.up_to:g}")
def test_every_row_fits_a_small_card(row):
    """Memory goes by the tokens in a pass, so many short rows stand for a few long ones."""
    tokens = int(min(row.up_to, 1e9))
    recipe = load_recipe(suited_settings(tokens // 25, tokens, gpu=True))
    assert gigabytes(recipe, 5_000, 10, "bfloat16") < 6
    assert gigabytes(recipe, 5_000, 10, "float32") < 8


@pytest.mark.parametrize("tokens", [3e5, 1e6, 1e9])
def test_an_open_vocabulary_fits_a_small_card_too(tokens):
    recipe = load_recipe(open_settings(tokens // 25, tokens, gpu=True, core_minutes=1e6))
    assert gigabytes(recipe, 5_000, 10, "bfloat16") < 6
    assert gigabytes(recipe, 5_000, 10, "float32") < 8


def test_words_stay_for_little_text_and_for_little_time():
    assert not open_settings(5_000, 100_000, gpu=False, core_minutes=None)
    assert not open_settings(500_000, 16_000_000, gpu=False, core_minutes=None)
    assert open_settings(500_000, 16_000_000, gpu=False, core_minutes=240)
    assert open_settings(500_000, 16_000_000, gpu=True, core_minutes=None)


def test_more_time_gets_a_wider_model_and_more_dropout():
    brief, long = (
        load_recipe(open_settings(60_000, 900_000, gpu=False, core_minutes=time)).model
        for time in (4, 240)
    )
    assert brief.hidden_size < long.hidden_size
    assert brief.dropout < long.dropout


@pytest.mark.parametrize(
    ("setting", "allowed"),
    [
        *((s, True) for s in ("seed=2", "model.hidden_size=64", "model.preset=rnmt")),
        *((s, False) for s in ("vocab.size=500", "model.preset=cho", "model.window=local-p")),
        *(
            (s, False)
            for s in ("rare.scheme=copyable", "tokenize.kind=char", "model.hidden_size=50")
        ),
    ],
)
def test_pieces_are_chosen_unless_a_setting_asks_for_words(setting, allowed, tmp_path, monkeypatch):
    monkeypatch.setattr(defaults, "_OPEN_FROM", 100)
    settings = ["data.max_pairs=100", "device=cpu", setting]
    used = api.run(tmp_path, **DEMO, until="tokenize", settings=settings)
    assert bool(used.vocab.pieces) == (used.model.decoder == "rnmt") == allowed


def test_minutes_are_turned_into_updates_once(tmp_path, built, monkeypatch):
    monkeypatch.setattr("pipeline.runs.training.pace", lambda *_: (4, 3.0))
    monkeypatch.setattr("pipeline.runs.chain.time", SimpleNamespace(monotonic=lambda: 0))
    small = {"data.max_pairs": 100, "align.effort": 0.05, "model.hidden_size": 16}
    used = api.run(tmp_path, **DEMO, until="train", minutes=0.5, settings=small)
    assert (used.train.max_steps, used.train.epochs, used.minutes) == (9, 3, None)
    file = tmp_path / "recipe/recipe.toml"
    assert "max_steps = 9  # chosen" in file.read_text()
    monkeypatch.setattr("pipeline.runs.training.pace", lambda *_: (4, 1.0))
    built()
    assert api.run(tmp_path, **DEMO, until="train", minutes=0.5, settings=small) == used
    assert api.run(tmp_path, recipe=file, until="train") == used
    assert not built()
    with pytest.raises(UserError, match="Leave one of them out"):
        api.run(tmp_path, **DEMO, minutes=1, settings=small | {"train.epochs": 3})


def test_the_pace_is_that_of_real_updates(chosen_run):
    folder, recipe = chosen_run
    pairs = len(BucketedCorpus(folder / "bucket"))
    epoch, seconds = pace(recipe.updated({"model.hidden_size": 16}), folder / "bucket", 0)
    assert epoch == -(-pairs // recipe.train.batch_size)
    assert seconds > 0


def test_another_corpus_is_chosen_for_again(copy, built):
    api.run(copy, **DEMO, until="tokenize", settings=BRIEF | {"data.max_pairs": 200})
    assert "choose" in built()


def test_a_stored_run_that_chose_nothing_keeps_its_settings(
    finished_run, quick_settings, tmp_path, built
):
    out = shutil.copytree(finished_run, tmp_path / "run")
    train = [out / "download/train.en", out / "download/train.fr"]
    nothing = ['{"settings": {}}']  # as 0.2.0 stored it, for a run that began without choosing
    task = Task(
        "choose", out / "choose", {}, train, lambda out: write_lines(out / "choices.json", nothing)
    )
    ensure(task, out)
    built()
    used = api.run(out, until="train", settings=[*quick_settings, "choose=true"])
    assert used == load_recipe(quick_settings)
    assert built() == ["recipe"]


def test_the_choices_and_the_wait_are_told_before_aligning(tmp_path, caplog):
    caplog.set_level(logging.INFO, "pipeline")
    api.run(tmp_path, **DEMO, until="train", settings=BRIEF | {"model.hidden_size": 16})
    told = r"Chosen for 300 pairs.*model.embedding_size=\d.*Training takes \w+ .*\[align\]"
    assert re.search(told, caplog.text, re.S)
    assert "model.hidden_size" not in caplog.text


def test_waits_are_rounded():
    waits = [estimate.roughly(s).removeprefix("about ") for s in (5, 80, 700, 7_000, 300_000)]
    assert waits == ["under a minute", "a minute", "12 minutes", "2 hours", "3 days"]


def test_the_written_recipe_holds_no_secret_and_still_finds_the_download_fresh(
    tmp_path, built, monkeypatch, caplog
):
    def download(data, langs, seed, out, hold_out):
        for name, lang in product(("train", *hold_out), langs):
            write_lines(out / f"{name}.{lang}", [f"a {name} line"])

    monkeypatch.setattr("pipeline.stages.download.download", download)
    out, file = tmp_path / "run", tmp_path / "run/recipe/recipe.toml"
    url = "https://me:hunter2@corpus.invalid/a.tmx?token=hunter2"
    api.run(out, langs=("en", "fr"), corpus=url, until="tokenize")
    stored = Manifest.read(out / "download")
    assert "hunter2" not in str(stored)
    stored.origin.settings["data.corpus"] = url  # as 0.2.0 wrote it
    stored.write(out / "download")
    built()
    api.run(out, recipe=file, until="tokenize")
    api.run(out, recipe=file, corpus=url, until="tokenize")
    assert not built()
    assert not [p for p in out.rglob("*") if p.is_file() and b"hunter2" in p.read_bytes()]
    api.run(out, recipe=file, corpus=f"{url}3", until="tokenize")
    assert "hunter2" not in caplog.text
    assert built() == ["download"]
    api.run(out, recipe=file, corpus=url.partition("?")[0], until="tokenize")
    assert built() == ["download"]
    with pytest.raises(UserError, match="whole URL"):
        api.run(tmp_path / "elsewhere", recipe=file)


@pytest.mark.parametrize(
    "setting",
    [
        *(f"model.preset={preset}" for preset in PRESETS),
        *("model.softmax_partition=1", "train.accumulate=3", "train.optimizer=adadelta"),
    ],
)
def test_any_training_can_be_timed(setting, tmp_path, monkeypatch):
    monkeypatch.setattr(estimate, "_PROBE_SECONDS", 0)
    write_lines(tmp_path / "text", ["a b c", "a b"])
    write_lines(tmp_path / "words", "abc")
    recipe = load_recipe([setting, "model.embedding_size=4", "model.hidden_size=4"])
    files = [tmp_path / "text"] * 2, [tmp_path / "words"] * 2
    assert estimate.expected_wait(recipe, *files, None).startswith("Training takes")
