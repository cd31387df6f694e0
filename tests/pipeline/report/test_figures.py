from functools import partial
from itertools import combinations
from xml.etree import ElementTree

from matplotlib import font_manager
from matplotlib.text import Text

from nmt.settings.evaluation import ReportSettings
from pipeline.report import model_figures
from pipeline.report.canvas import assign_styles, find_fonts, render
from pipeline.report.page import draw_report
from pipeline.report.saved import INSPECTION, write_metrics
from pipeline.report.sections import _breakdown


def drawn(draw):
    figures = []
    render(lambda figure: (draw(figure), figures.append(figure)), ["png"], find_fonts([]), 6.3)
    return figures[0]


def test_small_groups_are_marked_and_not_plotted_and_names_are_literal():
    name = "_a$\\b$"
    groups = [
        {"label": label, "sentences": 40, "too_small": not bleu}
        | {"systems": {name: {"bleu": bleu, "interval": [bleu, bleu]}}}
        for label, bleu in [("1–10", 0.0), ("11+", 25.0)]
    ]
    metrics = {
        "source": "test.en",
        "breakdowns": {"length": groups},
        "settings": {"tokenized": False},
        "signatures": {"bleu": ""},
        "examples": {},
    }
    section = _breakdown(metrics, "length", assign_styles([name]))
    figure = drawn(section.draw)
    assert [row[0] for row in section.table.rows] == ["1–10 †", "11+"]
    assert list(figure.axes[0].lines[0].get_ydata()) == [25]
    assert [text.get_text() for text in figure.legends[0].texts] == [name]


def test_labels_of_close_phrases_do_not_overlap():
    points = [[0, 0], [0.01, 0], [0, 0.01], [0, 0], [5, 5], [5, 5.01]]
    texts = [f"Mary admires John number {i}" for i in range(len(points))]
    projection = {"points": points, "texts": texts, "variance": [80, 20]}
    axes = drawn(lambda figure: model_figures.phrases(figure, projection)).axes[0]
    boxes = [Text.get_window_extent(label) for label in axes.texts]
    assert len(boxes) == len(texts)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_accents_cyrillic_and_ipa_need_no_other_font():
    assert find_fonts(["Été Москва ʃɔ̃ Ελλάδα"]) == (["DejaVu Sans"], set())


def test_an_installed_font_fills_in_for_the_usual_one(monkeypatch):
    stix = font_manager.findfont("STIXGeneral")  # comes with matplotlib
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [__file__, stix])
    assert find_fonts(["𝒜"]) == (["DejaVu Sans", "STIXGeneral"], set())


def test_every_model_figure_is_drawn_with_a_hint_where_no_font_serves(tmp_path, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    bucket = {"source_length": 8, "target_length": 12, "pairs": 90, "padding": 0.1}
    model = {
        "source": "test.zh",
        "attention": [
            {"source": ["猫", "$"], "target": ["$_"], "translation": "$_", "weights": [[0.2, 0.8]]}
        ],
        "phrases": {"texts": ["a", "b"], "points": [[0, 1], [1, 0]], "variance": [60, 40]},
        "training": [
            {"step": 5, "epoch": 0.5, "seconds": 1.0, "loss": 4.0},
            {"step": 10, "epoch": 1.0, "seconds": 2.0, "dev_perplexity": 30.0, "dev_bleu": 2.0},
        ],
        "buckets": {"pairs": 90, "padding": 0.1, "buckets": [bucket]},
        "coverage": {"tokens": 4, "sizes": [1, 3], "percent": [50.0, 75.0]},
    }
    write_metrics(tmp_path / INSPECTION, {"models": {"model": model}})
    draw_report(tmp_path, ReportSettings(formats="png"))
    names = {path.stem for path in (tmp_path / "figures").iterdir()}
    assert names == {"attention-1", "phrases", "training", "buckets", "coverage"}
    assert "No installed font has 猫" in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_control_characters_leave_an_svg_valid():
    texts = ["a\x7fb", "c\x01\x1b", "d --> <e>\uffff"]
    projection = {"points": [[0, 0], [1, 1], [2, 0]], "texts": texts, "variance": [80, 20]}
    draw = partial(model_figures.phrases, projection=projection)
    svg = render(draw, ["svg"], find_fonts(texts), 6.3)["svg"]
    assert ElementTree.fromstring(svg).tag.endswith("svg")
    assert b"\x7f" not in svg
