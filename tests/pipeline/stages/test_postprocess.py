import json

import pytest

SOURCE = "The ecotax portico in Pont-de-Buis\n\nThe unk1\n"
OUTPUT = "Le unk1 unk-1 de unk0\n\nLe unk0 unk7 unk_null\n"


@pytest.fixture
def postprocess(nmt, tmp_path):
    (tmp_path / "source").write_text(SOURCE)
    (tmp_path / "words.tsv").write_text("ecotax\técotaxe\nportico\tportique\n", encoding="utf-8")

    def run(*options, output=OUTPUT, fails=False):
        files = "--source", "source", "--hypothesis", "-"
        return nmt("postprocess", *files, *options, stdin=output, cwd=tmp_path, fails=fails)

    return run


def test_markers_are_translated_copied_or_deleted_and_traced(postprocess, tmp_path):
    result = postprocess("--dictionary", "words.tsv", "--trace", "trace")
    assert result.stdout == "Le portique écotaxe de Pont-de-Buis\n\nLe unk1\n"
    trace = [json.loads(line) for line in (tmp_path / "trace").read_bytes().splitlines()]
    assert [(row["line"], row["marker"], row["source_word"], row["method"]) for row in trace] == [
        (1, "unk1", "portico", "dictionary"),
        (1, "unk-1", "ecotax", "dictionary"),
        (1, "unk0", "Pont-de-Buis", "copy"),
        (3, "unk0", "unk1", "copy"),
        (3, "unk7", None, "deleted"),
        (3, "unk_null", None, "deleted"),
    ]


def test_another_toolkits_links_trace_plain_unknowns(postprocess, tmp_path):
    (tmp_path / "attention").write_text("0-0 4-1\n\n[[1,0]]\n")
    result = postprocess("--scheme", "none", "--attention", "attention", output="Le <unk>\n\nLe\n")
    assert result.stdout == "Le Pont-de-Buis\n\nLe\n"


@pytest.mark.parametrize(
    ("options", "output", "message"),
    [
        ([], "Le\n", "Line counts differ"),
        ([], "unk0 " * 2001 + "\n\n\n", "over 2,000 tokens"),
        (["--scheme", "copyable"], OUTPUT, "--source-vocab"),
        (["--set", "restore.locate=attention"], OUTPUT, "needs --attention"),
        (["--trace", "source"], OUTPUT, "would be overwritten"),
    ],
    ids=["short", "long", "vocabulary", "attention", "trace"],
)
def test_mistakes_are_named(postprocess, tmp_path, options, output, message):
    assert message in postprocess(*options, output=output, fails=True).stderr
    assert (tmp_path / "source").read_text() == SOURCE
