import csv
import json
import random

import pytest

from nmt.errors import UserError
from nmt.text.lines import read_lines, read_parallel, write_lines
from pipeline import api
from pipeline.corpora.synthetic import generate

PAIRS = list(dict.fromkeys(generate()["train"]))[:1500]
SOURCES, TARGETS = map(list, zip(*PAIRS, strict=True))


@pytest.fixture
def files(tmp_path):
    def write(sources, targets, name="text"):
        paths = tmp_path / f"{name}.en", tmp_path / f"{name}.fr"
        for path, lines in zip(paths, (sources, targets), strict=True):
            write_lines(path, lines)
        return paths

    return write


def results(folder):
    with (folder / "dropped.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, "excel-tab"))
    return json.loads((folder / "counts.json").read_bytes()), rows


def test_every_pair_is_kept_or_listed(nmt, files, tmp_path):
    sources, targets = list(SOURCES), list(TARGETS)
    targets[9], targets[19], sources[29], targets[29] = sources[9], TARGETS[700], '=1+"\t', " "
    sources[39] = "\ufeff" + sources[39].replace(" ", "&nbsp;")
    source, target = files(sources, targets)
    out, options = tmp_path / "out", ["--langs", "en", "fr", "--source", "/dev/stdin"]
    nmt("filter", *options, "--target", target, "--out", out, stdin=source.read_text("utf-8"))
    counts, rows = results(out)
    assert [row[:4] for row in rows] == [
        ["10", "untranslated", SOURCES[9], SOURCES[9]],
        ["20", "unrelated", SOURCES[19], TARGETS[700]],
        ["30", "empty", "'=1+\"", ""],
    ]
    kept = [pair for i, pair in enumerate(PAIRS) if i not in (9, 19, 29)]
    assert list(read_parallel(out / "source.txt", out / "target.txt")) == kept
    assert (counts["read"], counts["kept"], counts["unrelated"]) == (1500, 1497, 1)
    assert counts["repaired"] == {"byte_order_marks": 1, "entities": 1, "mojibake": 0}


def test_a_slip_is_dropped_whole_and_located(files, tmp_path, caplog):
    targets = [*TARGETS[:1000], "Une ligne de trop.", *TARGETS[1000:1199], *TARGETS[1200:]]
    api.filter(*files(SOURCES, targets), out=tmp_path / "out")
    counts, rows = results(tmp_path / "out")
    assert counts["corpora"][0]["slips"] == [{"first": 1001, "last": 1200, "offset": 1}]
    assert [int(row[0]) for row in rows if row[1] == "slip"] == list(range(1001, 1201))
    assert "slip at line 1,001" in caplog.text and "1 line too late" in caplog.text


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ([*TARGETS[:100], *TARGETS[103:], *TARGETS[:3]], "slip at line 10.*3 lines too early"),
        (random.Random(0).sample(TARGETS, len(TARGETS)), "9.% of .* would be dropped"),
        (SOURCES, "Is one file given for both sides"),
        (TARGETS[:-1], "Line counts differ"),
    ],
)
def test_a_hopeless_corpus_stops_it(targets, message, files, tmp_path):
    with pytest.raises(UserError, match=message.replace("9.%", r"(9.|100)%")):
        api.filter(*files(SOURCES, targets), out=tmp_path / "out")
    assert not list((tmp_path / "out").glob("[!.]*"))


def test_the_rest_can_be_kept(files, tmp_path):
    text = files(SOURCES, TARGETS[:500] + SOURCES[500:])
    api.filter(*text, out=tmp_path / "out", settings={"filter.max_dropped": 1})
    assert results(tmp_path / "out")[0]["kept"] == pytest.approx(500, abs=20)


def test_a_run_gives_the_lines_of_the_users_file(files, tmp_path):
    targets = [s if i % 100 == 99 else t for i, (s, t) in enumerate(PAIRS)]
    run = tmp_path / "run"
    api.run(run, langs=("en", "fr"), train=files(SOURCES, targets), until="clean")
    counts, rows = results(run / "filter")
    assert counts["read"] < 1400 and len(rows) > 10  # dev and test were split off
    assert all(SOURCES[int(line) - 1] == source for line, _, source, *_ in rows)
    assert json.loads((run / "clean/counts.json").read_bytes())["read"] == counts["kept"]


def test_a_repair_lets_no_test_sentence_into_training(files, tmp_path):
    shared = ["Tom &amp; the zebra sleep."], ["Tom et le zèbre."]
    text = {"train": files(SOURCES + shared[0], TARGETS + shared[1]), "test": files(*shared, "t")}
    api.run(tmp_path / "run", langs=("en", "fr"), until="clean", **text)
    assert not any("zebra" in line for line in read_lines(tmp_path / "run/clean/source.txt"))


def test_it_can_be_turned_off(files, tmp_path):
    run, settings = tmp_path / "run", {"filter.enabled": False}
    api.run(
        run, langs=("en", "fr"), train=files(SOURCES, SOURCES), until="clean", settings=settings
    )
    assert not (run / "filter").exists() and (run / "clean/source.txt").exists()
