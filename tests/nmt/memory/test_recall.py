import json
from pathlib import Path

import polib
import pytest
from copying import make_frontend

from nmt import Glossary, Memory, Translator, translate_document
from nmt.confidence import Confidence, Features
from nmt.line.tokens import without_spelled_markup

DATA = Path(__file__).parents[2] / "data"
PAIRS = [
    ("The dog sees the zorglub of Acme.", "Le cabot zieute le zorglube d'Acme."),
    ("Wait 3 days for %s", "Patientez 3 jours pour %s"),
    ("Usage:\n  run it", "Usage :\n  lancez"),
]


@pytest.fixture(scope="module", params=["today's", "released"])
def translator(request, finished_run):
    folder = DATA / "format-1/demo" if request.param == "released" else finished_run / "model"
    return Translator.load(folder)


@pytest.mark.parametrize(
    ("line", "expected", "approved"),
    [
        (PAIRS[0][0], PAIRS[0][1], True),
        ("  WAIT 12 DAYS FOR {0}", "  PATIENTEZ 12 JOURS POUR {0}", True),
        ("Usage: run it", "Usage : lancez", True),
        (f"{PAIRS[0][0]} Wait 5 days for %d", f"{PAIRS[0][1]} Patientez 5 jours pour %d", False),
        (f"- <b>{PAIRS[0][0]}</b>", f"- <b>{PAIRS[0][1]}</b>", False),
    ],
)
def test_approved_words_come_back(translator, line, expected, approved):
    ((best,),) = translator.decode([line], memory=Memory(PAIRS))
    assert (best.text, best.approved) == (expected, approved)
    assert best.confidence >= 85


def test_a_glossary_leaves_an_approved_translation_alone(translator):
    glossary, memory = Glossary({"dog": "toutou"}), Memory(PAIRS)
    (found,) = translator.decode([PAIRS[0][0]], glossary, memory=memory, n_best=3)
    assert [each.text for each in found] == [PAIRS[0][1]]


def test_a_close_match_lends_its_words_but_not_its_name(translator):
    line, memory = "The dog sees the zorglub of Umbrella.", Memory(PAIRS)
    ((best, second),) = translator.decode([line], memory=memory, n_best=2)
    assert "zieute le zorglube" in best.text
    assert "Umbrella" in best.text
    assert "Acme" not in best.text
    assert best.match == (*PAIRS[0], 7 / 8)
    assert [second.text] == translator.translate([line])
    (text,) = translator.translate([line], Glossary({"Umbrella": "Parapluie"}), memory=memory)
    assert text.count("Parapluie") == 1


def test_markup_that_an_older_model_reads_as_text_can_be_taken_out_again():
    line, segments = "A <b>big</b> dog sees {0}.", []
    for version in 1, 2:
        (segment,) = make_frontend(text=[line], version=version).reader.read(line).segments
        segments.append(segment)
    assert without_spelled_markup(segments[0]) == segments[1] != segments[0]


def test_a_poor_match_changes_nothing(translator):
    lines = ["The cat sleeps.", "", "42", "x" * 100_001]
    assert translator.translate(lines, memory=Memory(PAIRS)) == translator.translate(lines)


def test_a_catalogue_gets_the_approved_line_ends(translator, tmp_path):
    (tmp_path / "a.po").write_text('msgid "Usage:\\n  run it\\n"\nmsgstr ""\n')
    document = translate_document(translator, tmp_path / "a.po", memory=Memory(PAIRS))
    assert polib.pofile(document.content.decode())[0].msgstr == "Usage :\n  lancez\n"


def test_confidence_is_lower_for_text_that_the_model_cannot_read(translator):
    known, unknown, blank = translator.decode(["The dog sleeps.", "Flurb the wug of glorp", ""])
    assert 0 <= unknown[0].confidence < known[0].confidence <= blank[0].confidence == 100


def test_confidence_is_fitted_and_kept_with_the_model(finished_run):
    saved = json.loads((finished_run / "model/confidence.json").read_bytes())
    assert Translator.load(finished_run / "model").confidence.weights._asdict() == saved
    assert Features(**saved) != Confidence().weights
    rows = [Features(1, i / 500, 0, 0, 1, 0) for i in range(500)]
    fitted = Confidence.fit(rows, [20 + 50 * row.probability for row in rows])
    assert [fitted(rows[0]), fitted(rows[-1])] == pytest.approx([20, 70], abs=1)
    assert Confidence.fit([], []) == Confidence()
