import csv
import json
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote

import pytest
from browser import needs_chromium, rendered
from tensorboardX.proto.event_pb2 import Event

from nmt.text.lines import write_lines
from pipeline.report.verdict import verdict as page_verdict
from pipeline.workspace.outputs import locked

FORMULA = "=1+1 $\\x_$"
SCRIPT = "_<script>document.title='run'</script>"
PAYLOAD = "<img src=x onerror=\"document.title='run'\">"


def evaluate(nmt, folder, out, systems, *options, fails=False):
    arguments = [f"--hypothesis={name}={folder / file}" for name, file in systems.items()]
    arguments += ["--source", folder / "source", "--reference", folder / "reference", *options]
    return nmt("evaluate", *arguments, "--set=evaluate.resamples=100", "--out", out, fails=fails)


def read_metrics(folder):
    return json.loads((folder / "metrics.json").read_bytes())


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    lines = [f"Il a vu Zork{i} {'très ' * (i % 15)}tôt le {i} mai." for i in range(90)]
    write_lines(folder / "source", [f"{line} {PAYLOAD}" for line in lines])
    write_lines(folder / "reference", lines)
    write_lines(folder / "restored", [line.replace("tôt", "tard") for line in lines])
    marked = [
        line.replace(f"Zork{i}", "unk0").replace("tôt", "tard") for i, line in enumerate(lines)
    ]
    write_lines(folder / "unrestored", marked)
    return folder


@pytest.fixture(scope="module")
def evaluated(nmt, texts, tmp_path_factory):
    """A run's report of two systems with awkward names, and what the command printed."""
    out = tmp_path_factory.mktemp("runs") / "first" / "report"
    systems = {FORMULA: "restored", SCRIPT: "unrestored"}
    return out, evaluate(nmt, texts, out, systems, "--markers").stdout


def test_the_terminal_table_gives_the_saved_scores(evaluated):
    out, printed = evaluated
    systems = read_metrics(out)["systems"]
    for row, (name, system) in zip(printed.splitlines()[1:], systems.items(), strict=True):
        assert row.startswith(name)
        assert f"{system['bleu']:.2f} [" in row


def test_a_name_stays_text_in_a_spreadsheet(evaluated):
    out, _ = evaluated
    with (out / "tables/overall.csv").open(encoding="utf-8-sig") as file:
        first, _ = csv.DictReader(file)
    name, system = next(iter(read_metrics(out)["systems"].items()))
    assert first["System"] == f"'{name}"
    assert float(first["BLEU low"]) == round(system["intervals"]["bleu"][0], 4)


def test_a_name_stays_text_in_latex(evaluated):
    rows = (evaluated[0] / "tables/overall.tex").read_text("utf-8").splitlines()
    assert rows[0] == r"\begin{tabular}{lrrrrr}"
    assert rows[4].startswith(r"=1+1 \$\textbackslash{}x\_\$ & ")
    assert rows[5].startswith(r"\_\textless{}script\textgreater{}")


def test_figures_fit_a_column_and_one_format_needs_no_list(nmt, evaluated, tmp_path):
    nmt("plot", evaluated[0], "--out", tmp_path, "--set=report.width=3", "--set=report.formats=svg")
    figures = list((tmp_path / "figures").iterdir())
    assert figures and all('width="216pt"' in path.read_text("utf-8") for path in figures)


def test_a_report_needs_no_source_and_shows_its_signatures(nmt, texts, tmp_path):
    files = "--reference", texts / "reference", "--hypothesis", texts / "restored"
    told = nmt("evaluate", *files, "--out", tmp_path, "--set=report.formats=[]").stderr
    assert f"BLEU: {read_metrics(tmp_path)['signatures']['bleu']}\n" in told
    assert "By reference length" in (tmp_path / "index.html").read_text("utf-8")
    assert "checks" not in read_metrics(tmp_path)["systems"]["restored"]


@pytest.mark.parametrize("setting", ["search.beam=2", "report.phrases=['a', 'b', 'c']"])
def test_a_setting_that_would_be_ignored_is_refused(nmt, texts, tmp_path, setting):
    told = evaluate(nmt, texts, tmp_path, {"s": "restored"}, f"--set={setting}", fails=True).stderr
    assert f"does nothing with {setting.partition('=')[0]}" in told


def test_a_run_says_what_the_user_gets_and_can_be_watched(nmt, finished_run, tmp_path):
    verdict = " ".join(page_verdict(read_metrics(finished_run / "report")))
    assert "restored is what nmt translate gives you" in verdict
    assert re.search(
        r"as it is scores \d.*closest training sentence scores \d.*weakest on", verdict
    )
    run = shutil.copytree(finished_run, tmp_path / "run")
    with locked(run):
        nmt("plot", run, "--set=report.formats=png")
    assert [path.name for path in (run / "progress/figures").iterdir()] == ["training.png"]
    (events,) = run.glob("checkpoints/*/events.out.tfevents.*")
    content, found = events.read_bytes(), {}
    while content:  # a length and its checksum, then the event and its own
        size = int.from_bytes(content[:8], "little")
        event, content = Event.FromString(content[12 : 12 + size]), content[16 + size :]
        found |= {(event.step, each.tag): each.simple_value for each in event.summary.value}
    last = json.loads((run / "model/training.jsonl").read_text("utf-8").splitlines()[-1])
    assert found[last["step"], "dev/bleu"] == pytest.approx(last["dev_bleu"])


def test_plot_redraws_the_same_files_from_the_numbers_alone(nmt, evaluated, tmp_path):
    out, printed = evaluated
    for name in ("metrics.json", "provenance.json"):
        shutil.copy(out / name, tmp_path)
    assert nmt("plot", tmp_path).stdout == printed
    for name in ("index.html", "figures/length.png", "figures/rarity.pdf", "tables/length.csv"):
        assert (tmp_path / name).read_bytes() == (out / name).read_bytes()


def test_runs_are_overlaid_and_tested_against_each_other(nmt, texts, evaluated, tmp_path):
    first, second, both = evaluated[0].parent, tmp_path / "second", tmp_path / "both"
    evaluate(nmt, texts, second, {"same": "restored"}, "--set=report.formats=[]")
    assert "--out" in nmt("plot", first, second, fails=True).stderr
    nmt("plot", second, first, "--out", both, "--set=report.formats=['svg']")
    metrics = read_metrics(both)
    assert [name.split("/")[0] for name in metrics["systems"]] == ["second", "first", "first"]
    assert [test["significant"] for test in metrics["comparisons"][:2]] == [False, True]
    alone, overlaid = (
        m["breakdowns"]["length"][0] for m in (read_metrics(first / "report"), metrics)
    )
    assert overlaid["systems"][f"first/{SCRIPT}"] == alone["systems"][SCRIPT]
    assert (both / "figures/length.svg").is_file()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"test_set": "other"}, "same test set"),
        ({"signatures": {"bleu": "case:lc"}}, "same settings"),
        ({"format": 99}, "this version"),
    ],
)
def test_unlike_evaluations_are_not_overlaid(nmt, evaluated, tmp_path, change, message):
    out, _ = evaluated
    (tmp_path / "metrics.json").write_text(json.dumps(read_metrics(out) | change))
    assert message in nmt("plot", out, tmp_path, "--out", tmp_path / "both", fails=True).stderr


def test_a_new_evaluation_clears_old_figures_and_keeps_the_users_files(
    nmt, texts, evaluated, tmp_path
):
    out = shutil.copytree(evaluated[0], tmp_path / "out")
    (out / "figures/mine.png").touch()
    printed = evaluate(
        nmt, texts, out, {"s": "restored"}, "--set=evaluate.metric=error_rate"
    ).stdout
    assert "Word error rate" in printed
    assert "BLEU" not in printed
    assert {path.stem for path in (out / "figures").iterdir()} == {"overall", "symbols", "mine"}


def test_two_systems_cannot_share_a_name(nmt, texts, tmp_path):
    result = evaluate(nmt, texts, tmp_path, {"s": "restored"}, "--hypothesis=s=x", fails=True)
    assert "Two systems are named s" in result.stderr


def test_the_summary_needs_no_heavy_library_and_evaluation_no_torch(evaluated):
    code = (
        "import sys, pathlib; from pipeline.report.score_tables import summary_table;"
        "assert summary_table(pathlib.Path(sys.argv[1]));"
        "assert not {'numpy', 'matplotlib'} & set(sys.modules);"
        "import pipeline.stages.evaluate, pipeline.stages.inspect, pipeline.report.page;"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, evaluated[0]], check=True)


@needs_chromium
def test_the_page_works_alone_in_a_browser_and_runs_no_users_text(evaluated, tmp_path):
    shutil.copy(evaluated[0] / "index.html", tmp_path)
    (tmp_path / "probe.html").write_text(
        """<iframe src="index.html"></iframe><script>onload = () => {
        const page = frames[0].document;
        const texts = selector => [...page.querySelectorAll(selector)].map(e => e.textContent);
        document.body.textContent = encodeURIComponent(JSON.stringify({
          title: page.title, scripts: page.scripts.length, cells: texts("#overall td"),
          widths: [...page.images].map(image => image.naturalWidth),
          restored: texts("dd mark.restored"), lines: texts(".example dd"),
        }))}</script>"""
    )
    dom = rendered((tmp_path / "probe.html").as_uri(), tmp_path)
    page = json.loads(unquote(dom.split("<body>")[1].split("</body>")[0]))
    assert (page["title"], page["scripts"]) == ("Evaluation report", 0)
    assert SCRIPT in page["cells"]
    assert page["lines"][0].endswith(PAYLOAD)
    assert len(page["widths"]) == len(list((evaluated[0] / "figures").glob("*.png")))
    assert all(page["widths"])
    assert {word[:4] for word in page["restored"]} == {"Zork"}


def test_a_summary_never_replaces_its_report_and_is_not_overlaid(nmt, evaluated, tmp_path):
    out, printed = evaluated
    assert "--out" in nmt("plot", out, "--summary", fails=True).stderr
    summary = nmt("plot", out, "--summary", "--out", tmp_path, "--set=report.formats=[]")
    assert summary.stdout == printed
    assert "Zork" not in (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "summaries" in nmt("plot", out, tmp_path, "--out", tmp_path / "both", fails=True).stderr
