import json
import math
import re
import subprocess
import sys

import pytest

from nmt import Translator
from nmt.text.lines import read_lines, write_lines

LINES = ["The dog sees Zorglub.", "", "The cat sleeps."]
TEXT = "".join(f"{line}\n" for line in LINES)


@pytest.fixture
def call(nmt, finished_run):
    """Run a command where the default `model` is the finished run's."""
    return lambda *arguments, **options: nmt(*arguments, cwd=finished_run, **options)


@pytest.fixture(scope="module")
def expected(finished_run):
    return Translator.load(finished_run / "model").translate(LINES)


def test_a_pipe_is_answered_as_it_arrives_and_may_close(finished_run, expected):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "pipeline", "translate"]
    with subprocess.Popen(command, cwd=finished_run, encoding="utf-8", **pipes) as process:
        for line, translation in zip(LINES, expected, strict=True):
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{translation}\n"
        process.stdout.close()
        print(TEXT, file=process.stdin)
        process.stdin.close()
        assert process.stderr.read() == ""


def test_a_huge_line_is_copied_and_the_rest_translated(call, expected):
    huge = "word " * 2_000_000
    result = call("translate", stdin=f"{huge}\n{TEXT}", fails=True)
    assert result.stdout.split("\n")[:-1] == [huge, *expected]
    assert "line 1: over the limit" in result.stderr


def test_kept_markers_postprocess_to_the_same_lines(call, expected, tmp_path):
    source, output, attention = (tmp_path / name for name in ("source", "output", "attention"))
    source.write_text(call("tokenize", "--lang", "en", stdin=TEXT).stdout, encoding="utf-8")
    kept = call("translate", "--keep-markers", "--attention", attention, stdin=TEXT).stdout
    assert "unk" in kept
    output.write_text(kept, encoding="utf-8")
    restored = call(
        *("postprocess", "--source", source, "--hypothesis", output, "--attention", attention),
        *("--dictionary", "model/dictionary.tsv", "--source-vocab", "model/source.vocab"),
    )
    assert call("detokenize", "--lang", "fr", stdin=restored.stdout).stdout.splitlines() == expected


def test_a_glossary_a_pattern_and_the_trace(call, tmp_path):
    (tmp_path / "terms.csv").write_text("French;English\r\nGrand Toutou;dog\r\n", "utf-8-sig")
    result = call(
        *("translate", "--glossary", tmp_path / "terms.csv", "--keep", r"cat\b", "--fast"),
        *("--trace", tmp_path / "trace", "--links", tmp_path / "links"),
        stdin=TEXT,
    )
    first, _, last = result.stdout.splitlines()
    assert "Grand Toutou" in first
    assert "cat" in last
    trace = [json.loads(line) for line in read_lines(tmp_path / "trace")]
    assert {(1, "copy"), (1, "glossary"), (3, "glossary")} <= {
        (r["line"], r["method"]) for r in trace
    }
    assert [bool(line) for line in read_lines(tmp_path / "links")] == [True, False, True]


def test_an_n_best_list_can_be_rescored(call, expected, tmp_path):
    listed = call("translate", "--n-best", 3, stdin=TEXT).stdout
    rows = [line.split(" ||| ") for line in listed.splitlines()]
    assert [row[0] for row in rows] == list("0001222")
    assert [rows[0][1], rows[3][1], rows[4][1]] == expected
    write_lines(tmp_path / "source", LINES)
    write_lines(
        tmp_path / "list",
        ["2 ||| la la la ||| LM= 0 ||| -1", f"2 ||| {expected[2]} ||| LM= 0 ||| -2"],
    )
    arguments = "rescore", "--source", tmp_path / "source", "--n-best", tmp_path / "list"
    assert "no entry with the index 0" in call(*arguments, fails=True).stderr
    with (tmp_path / "list").open("a") as file:
        file.write(f"0 ||| {expected[0]} ||| LM= 0 ||| -inf\n0 ||| la ||| LM= 0 ||| -1\n")
    assert call(*arguments, "--weight", 1, "--best").stdout.splitlines()[:2] == ["la", ""]
    _, text, features, score = call(*arguments).stdout.splitlines()[2].split(" ||| ")
    assert text == expected[2]
    assert float(score) == pytest.approx((-2 + float(features.split()[-1])) / 2, abs=1e-3)


def test_scores_add_up_and_prefer_the_right_translation(call, expected, tmp_path):
    write_lines(tmp_path / "source", [LINES[2], LINES[2], ""])
    write_lines(tmp_path / "target", [expected[2], "la la la", ""])
    result = call(
        "score", "--source", tmp_path / "source", "--target", tmp_path / "target", "--per-token"
    )
    rows = [line.split("\t") for line in result.stdout.splitlines()]
    assert len(rows) == 3
    assert float(rows[0][0]) > float(rows[1][0])
    for total, count, perplexity, tokens, each in rows:
        assert len(tokens.split()) == len(each.split()) == int(count)
        assert sum(map(float, each.split())) == pytest.approx(float(total), abs=1e-2)
        assert float(perplexity) == pytest.approx(math.exp(-float(total) / int(count)), rel=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--n-best", 6, "--beam", 2], "--beam 6"),
        (["--model", "."], "This run's model is in model"),
        (["--keep", "("], "not a regular expression"),
        (["download/dev.en", "--attention", "download/dev.en"], "would be overwritten"),
    ],
)
def test_mistakes_get_a_message(call, arguments, message):
    assert message in call("translate", *arguments, stdin=TEXT, fails=True).stderr


def test_attention_has_a_limit_and_links_have_none(call, expected, tmp_path):
    files = "--attention", tmp_path / "attention", "--links", tmp_path / "links"
    result = call("translate", *files, stdin=f"{LINES[2]} " * 600 + f"\n{TEXT}", fails=True)
    assert "line 1: over the limit of 2,000 tokens" in result.stderr
    assert result.stdout.splitlines() == [f"{expected[2]} " * 600, *expected]
    assert [line == "[]" for line in read_lines(tmp_path / "attention")] == [1, 0, 1, 0]
    assert len(next(read_lines(tmp_path / "links")).split()) > 1_200


def test_a_line_keeps_what_it_holds_and_one_that_fails_a_check_is_named(call):
    text = "  - The <b>dog</b> sees %s!\t42\nZORG BLIP ZARG\n"
    result = call("translate", stdin=text)
    assert re.fullmatch(r"  - \w.*<b>[\w ]+</b>.*%s.*!\t42", result.stdout.splitlines()[0])
    assert "Line 2: left untranslated." in result.stderr


def test_a_document_appears_whole_or_not_at_all(call, expected, tmp_path):
    source, out = tmp_path / "todo.po", tmp_path / "new/done.po"
    catalogue = f'msgid ""\nmsgstr "Language: fr\\n"\n\nmsgid "{LINES[2]}"\nmsgstr ""\n'
    source.write_text(catalogue)
    call("translate", source, "--out", out)
    filled = out.read_text("utf-8")
    assert f'#, fuzzy\nmsgid "{LINES[2]}"\nmsgstr "{expected[2]}"\n' in filled
    assert "is an input" in call("translate", source, "--out", source, fails=True).stderr
    source.write_text(catalogue.replace(": fr", ": de"))
    assert "target language de" in call("translate", source, "--out", out, fails=True).stderr
    assert (out.read_text("utf-8"), list(out.parent.iterdir())) == (filled, [out])


def test_lines_go_to_a_file_too(call, expected, tmp_path):
    assert not call("translate", "--out", tmp_path / "out.txt", stdin=TEXT).stdout
    assert list(read_lines(tmp_path / "out.txt")) == expected
