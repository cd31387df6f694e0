"""The manual's walk-throughs run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def example(page, heading):
    text = (CHECKOUT / "docs" / page).read_text(encoding="utf-8")
    return re.search(rf"## {heading}\n.*?```\w+\n(.*?)```", text, re.S)[1]


def test_the_stages_run_one_at_a_time(tmp_path):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = example("runs.md", "One stage at a time")
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | path, check=True)
    assert "ours" in (tmp_path / "report/index.html").read_text(encoding="utf-8")


def test_the_python_example_runs(finished_run, tmp_path, monkeypatch, capsys):
    (tmp_path / "run").symlink_to(finished_run)
    monkeypatch.chdir(tmp_path)
    exec(example("translating.md", "From Python"), {})
    assert "toutou" in capsys.readouterr().out


def test_the_document_example_runs(finished_run, tmp_path, monkeypatch):
    (tmp_path / "run").symlink_to(finished_run)
    monkeypatch.chdir(tmp_path)
    exec(example("documents.md", "From Python"), {})
    assert re.fullmatch(r"# \w.*\n\n.*\*\*\w.*\*\*.*\n", Path("page.fr.md").read_text("utf-8"))


def test_the_memory_example_runs(finished_run, tmp_path, monkeypatch, capsys):
    (tmp_path / "run").symlink_to(finished_run)
    monkeypatch.chdir(tmp_path)
    exec(example("memory.md", "From Python"), {})
    assert capsys.readouterr().out.startswith("Le chien a 12 ans. 100 1.0\n")


def test_a_whole_run_from_python(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("python.md", "A whole run"), {})
    assert capsys.readouterr().out.split()[:2] == ["64", "True"]
    assert (tmp_path / "run/model/dictionary.tsv").exists()


def test_each_stage_from_python(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("python.md", "Each stage"), {})
    assert float(capsys.readouterr().out) > 0
    assert (tmp_path / "report/figures/length.svg").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
