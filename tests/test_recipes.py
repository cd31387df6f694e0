"""The recipe scripts, from another folder and with the installed toolkit."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest

from nmt.text.lines import write_lines
from pipeline.corpora.synthetic import generate
from pipeline.recipe import load_recipe

CHECKOUT = Path(__file__).parents[1]
TINY = ["model.embedding_size=8", "model.hidden_size=16", "train.max_steps=3", "align.effort=0.1"]
QUICK = [f"--set={s}" for s in (*TINY, "evaluate.resamples=100", "report.formats=[]")]


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    """Run a script, with an environment that installs nothing. `dry` only prints nmt's calls."""
    folder = tmp_path_factory.mktemp("any folder")
    real = f'exec {shlex.quote(sys.executable)} -m pipeline "$@"'
    programs = {"pip": "", "python": "", "nmt": f'[ "$DRY" ] && exec printf "%s\\n" "$@"\n{real}'}
    (folder / "venv/bin").mkdir(parents=True)
    for name, text in programs.items():
        (folder / "venv/bin" / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / "venv/bin" / name).chmod(0o755)

    def run(name, *arguments, dry=False, fails=False, **variables):
        env = os.environ | variables | {"NMT_VENV": str(folder / "venv"), "DRY": "1" * dry}
        command = [CHECKOUT / "recipes" / f"{name}.sh", *arguments]
        result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert (result.returncode != 0) == fails, result.stderr
        return result

    return run


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my corpus")
    for (split, pairs), size in zip(generate().items(), (200, 5, 40), strict=True):
        for lang, lines in zip(("en", "fr"), zip(*pairs[:size], strict=True), strict=True):
            write_lines(folder / f"{split}.{lang}", lines)
    return folder


@pytest.fixture(scope="module")
def ladder(recipe, corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("the ladder")
    arguments = [corpus, "--out", out, "--langs", "en", "fr", *QUICK]
    return out, arguments, recipe("ablation", *arguments).stdout


def test_the_ladder_trains_each_model_once_and_ends_in_one_table(ladder):
    out, _, printed = ladder
    with (out / "report/tables/costs.csv").open(encoding="utf-8-sig") as file:
        sizes = {row["System"]: int(row["Parameters"]) for row in csv.DictReader(file)}
    assert [line.split()[0] for line in printed.splitlines()[1:]] == list(sizes)
    assert len(list(out.glob("variants/*/model"))) == 6
    members = [sizes[name] for name in ("global-attention", "input-feeding", "local-p")]
    assert sizes["base"] == sizes["reversal"] < members[0] < members[1]
    assert sizes["unknown-replacement"] == sizes["local-p"]
    assert sizes["ensemble"] == sum(members)
    systems = json.loads((out / "report/metrics.json").read_bytes())["systems"]
    assert [s["file"] for s in systems.values()] == ["unrestored.txt"] * 6 + ["restored.txt"] * 2


def test_a_new_beam_translates_again_and_trains_nothing(recipe, ladder):
    _, arguments, _ = ladder
    log = recipe("ablation", *arguments, "--set", "search.beam=1").stderr
    assert log.count("[train] fresh") == 6
    assert log.count("[translate] search.beam changed") == 8


def test_a_result_enters_the_manual_as_numbers_without_text(recipe, ladder, corpus, tmp_path):
    out, _, _ = ladder
    assert "one of" in recipe("plots", f"other={out}", DOCS=str(tmp_path), fails=True).stderr
    assert "unknown-replacement" in recipe("plots", f"ablation={out}", DOCS=str(tmp_path)).stdout
    assert (tmp_path / "figures/ablation-length.png").stat().st_size
    published = "".join(path.read_text("utf-8") for path in tmp_path.glob("results/ablation/*"))
    whole = (out / "report/metrics.json").read_text("utf-8")
    lines = (corpus / "test.en").read_text("utf-8").splitlines()
    assert any(line in whole for line in lines)
    assert not any(text in published for text in (*lines, str(corpus)))


def test_every_figure_of_the_manual_comes_from_its_numbers(recipe, tmp_path):
    shutil.copytree(CHECKOUT / "docs/results", tmp_path / "results")
    recipe("plots", DOCS=str(tmp_path))
    drawn = {path.name for path in tmp_path.glob("figures/*")}
    assert drawn == {path.name for path in CHECKOUT.glob("docs/figures/*")}


def test_the_tutorial_reaches_its_report(recipe, corpus, tmp_path):
    printed = recipe("step-by-step", corpus, "--out", tmp_path, *QUICK).stdout
    assert [line.split()[0] for line in printed.splitlines()[1:]] == ["restored", "unrestored"]
    assert (tmp_path / "report/index.html").is_file()


def settings_of(printed):
    """What a dry run of a recipe asks of `nmt run` or `nmt compare`."""
    arguments = printed.stdout.replace("--set\n", "--set=").splitlines()
    assignments = [a.removeprefix("--set=") for a in arguments if a.startswith("--set=")]
    return load_recipe(assignments, file=Path(arguments[1]))


@pytest.mark.parametrize("name", ["ablation", "architectures", "rare-words"])
def test_the_gpu_size_is_larger_and_the_users_settings_still_win(recipe, name):
    small = settings_of(recipe(name, dry=True))
    large = settings_of(recipe(name, "--set", "vocab.size=7", dry=True, SIZE="gpu"))
    assert large.model.hidden_size > small.model.hidden_size
    assert large.vocab.size == 7
    assert "cpu or gpu" in recipe(name, dry=True, fails=True, SIZE="big").stderr


@pytest.mark.parametrize("name", ["wmt14-en-de", "wmt14-en-fr"])
def test_wmt14_downloads_no_test_set_beside_local_data(recipe, name, tmp_path):
    assert settings_of(recipe(name, dry=True)).data.test_from.startswith("sacrebleu:")
    assert settings_of(recipe(name, tmp_path, dry=True)).data.test_from == "test"
    (tmp_path / "newstest2014.en.gz").touch()
    data = settings_of(recipe(name, tmp_path, dry=True)).data
    assert (data.dev_from, data.test_from) == ("newstest2013", "newstest2014")


def test_an_old_python_is_named_and_leaves_nothing_behind(tmp_path):
    old = tmp_path / "python3.10"
    pretend = "import sys; sys.version_info = (3, 10); exec(sys.argv[1])"
    old.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec echo Python 3.10.1\n'
        f'exec {shlex.quote(sys.executable)} -c "{pretend}" "$2"\n'
    )
    old.chmod(0o755)
    env = os.environ | {"PYTHON": str(old), "NMT_VENV": str(tmp_path / "venv")}
    result = subprocess.run([CHECKOUT / "recipes/demo.sh"], env=env, capture_output=True, text=True)
    assert "3.11 or later is needed" in result.stderr
    assert "Python 3.10.1" in result.stderr
    assert result.returncode == 1
    assert not (tmp_path / "venv").exists()


def test_an_ensemble_is_a_comparison_that_starts_with_the_runs_own_model(recipe, tmp_path):
    stems = ["".join(letters) for letters in permutations("abkou", 3)]
    for split, words in {"train": stems[10:], "dev": stems[:5], "test": stems[5:10]}.items():
        write_lines(tmp_path / f"{split}.tsv", (f"{word}\t{word}s\tN;PL" for word in words))
    result = recipe("inflection", tmp_path, "--out", tmp_path / "out", *QUICK, MEMBERS="3")
    systems = json.loads((tmp_path / "out/ensemble/report/metrics.json").read_bytes())["systems"]
    assert list(systems) == ["single", "seed-2", "seed-3", "ensemble"]
    assert re.search("single: Training .* carrying on from 3", result.stderr)


def test_localization_goes_from_a_memory_to_a_filled_catalogue(recipe, tmp_path):
    pairs, out = generate()["train"][:200], tmp_path / "the run"
    entries = [f'msgid "{source}"\nmsgstr "{target}"\n' for source, target in pairs]
    write_lines(tmp_path / "memory.po", [entry for entry in entries if entry.count('"') == 4])
    write_lines(tmp_path / "todo.po", [f'msgid "{pairs[0][0]}"', 'msgstr ""'])
    files = tmp_path / "memory.po", tmp_path / "todo.po"
    printed = recipe("localization", *files, "--langs", "en", "fr", "--out", out, *QUICK).stdout
    assert f'msgstr "{pairs[0][1]}"' in (out / "todo.po").read_text("utf-8")
    assert f"nmt translate --model '{out}/model' --memory {files[0]}" in printed
    assert f"100\tline 1: {pairs[0][0]}" in printed
    assert "memory" in json.loads((out / "report/metrics.json").read_bytes())["systems"]
