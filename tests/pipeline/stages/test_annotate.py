import pytest

from nmt.errors import UserError
from nmt.text.lines import read_lines
from pipeline import api

FILES = {
    "source": "The ecotax portico in Pont-de-Buis\n\nunk1 in\n",
    "target": "Le portique écotaxe de Pont-de-Buis\n\nunk1  a\u0300\n",
    "links": "0-0 2-1 1-2 3-3 4-4\n\n0-0 1-1\n",
    "source-vocab": "The\t9\nportico\t2\nin\t2\nunk1\t2\n",
    "target-vocab": "Le\nde\nà\n",
}


@pytest.fixture
def files(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return {name: tmp_path / name for name in FILES}


def annotate(files, scheme, out):
    source, target, links, *words = files.values()
    api.annotate(source, target, vocabularies=words, links=links, scheme=scheme, out=out)


def test_the_command_writes_markers_line_for_line(nmt, files, tmp_path):
    options = [part for name, path in files.items() for part in (f"--{name}", path)]
    nmt("annotate", *options, "--out", tmp_path / "out")
    source, target = (list(read_lines(tmp_path / f"out/{s}.txt")) for s in ("source", "target"))
    assert source == ["The <unk> portico in <unk>", "", "<unk> in"]
    assert target == ["Le unk1 unk-1 de unk0", "", "unk0 à"]


def test_links_follow_the_words_between_position_symbols(files, tmp_path):
    annotate(files, "posall", tmp_path)
    assert list(read_lines(tmp_path / "links.txt")) == ["0-0 1-4 2-2 3-6 4-8", "", "0-0 1-2"]


def test_only_some_schemes_need_links(files, tmp_path):
    files["links"] = None
    with pytest.raises(UserError, match="needs --links"):
        annotate(files, "posunk", tmp_path)
    annotate(files, "noalign", tmp_path)
    assert next(read_lines(tmp_path / "target.txt")) == "Le <unk> <unk> de <unk>"
    assert not (tmp_path / "links.txt").exists()


@pytest.mark.parametrize(
    ("links", "message"),
    [("0-0\n\n1-1 2-2\n", "line 3: link 2-2 is outside"), ("0-0\n", "Line counts differ")],
)
def test_links_of_other_text_are_refused(files, tmp_path, links, message):
    files["links"].write_text(links)
    with pytest.raises(UserError, match=message):
        annotate(files, "posunk", tmp_path)
