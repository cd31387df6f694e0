import csv
import json
import random
from pathlib import Path
from tempfile import mkdtemp

import pytest
from sacrebleu.metrics import BLEU, CHRF, TER
from sacremoses import MosesTokenizer

from nmt.errors import UserError
from nmt.settings.evaluation import EvaluateSettings
from nmt.text.lines import read_lines, write_lines
from pipeline.recipe import Recipe
from pipeline.stages.stage import Run


@pytest.fixture
def score(tmp_path):
    """Evaluate lists of lines, and give the saved numbers."""

    def run(source, references, systems, langs=("en", "fr"), marked=(), files=None, **settings):
        folder = Path(mkdtemp(dir=tmp_path))

        def file(name, lines):
            write_lines(folder / name, lines)
            return folder / name

        known = {option: file(option, lines) for option, lines in (files or {}).items()}
        Run(
            recipe=Recipe(evaluate=EvaluateSettings(resamples=100, **settings)),
            source=file("source", source),
            references=[file(f"reference{i}", lines) for i, lines in enumerate(references)],
            hypotheses={name: file(name, lines) for name, lines in systems.items()},
            langs=langs,
            marked=marked,
            raw_train=(known.get("train_source"), known.get("train_target")),
            source_vocab=known.get("source_vocab"),
        ).build("evaluate", out=folder)
        return json.loads((folder / "metrics.json").read_bytes())

    return run


def sentences(count):
    rng = random.Random(0)
    words = ["l'eau", "Été,", "(3.5)", *(f"mot{i}" for i in range(300))]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [" ".join(rng.choices(words, weights, k=rng.randint(1, 25))) for _ in range(count)]


def garbled(lines, seed):
    rng = random.Random(seed)
    return [" ".join(w for w in line.split() if rng.random() > 0.15) for line in lines]


@pytest.mark.parametrize("lowercase", [False, True])
def test_every_score_is_sacrebleus_on_just_those_lines(score, lowercase):
    source = sentences(300)
    references = [garbled(source, 1), garbled(source, 2)]
    output = [line.capitalize() for line in garbled(source, 3)]
    files = {"train_source": source[:40]}
    metrics = score(source, references, {"s": output}, files=files, lowercase=lowercase)
    bleu, chrf = BLEU(lowercase=lowercase), CHRF(lowercase=lowercase)
    whole, system = bleu.corpus_score(output, references), metrics["systems"]["s"]
    assert (system["bleu"], system["length_ratio"]) == (whole.score, whole.ratio)
    assert system["chrf"] == chrf.corpus_score(output, references).score
    assert metrics["signatures"] == {
        "bleu": str(bleu.get_signature()),
        "chrf": str(chrf.get_signature()),
    }
    for kind in ("length", "rarity", "unknown"):
        assert len(metrics["breakdowns"][kind]) > 2
        for group in metrics["breakdowns"][kind]:
            part, *expected = ([x[n - 1] for n in group["lines"]] for x in (output, *references))
            assert group["systems"]["s"]["bleu"] == bleu.corpus_score(part, expected).score


def test_further_measures_and_each_lines_scores_are_sacrebleus(score, tmp_path):
    source = sentences(40)
    references, output = [garbled(source, 1), garbled(source, 2)], garbled(source, 3)
    output[0] = "=SUM(A1)"
    metrics = score(source, references, {"s": output}, also=("ter", "chrf++"))
    (table,) = tmp_path.glob("*/lines.csv")
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["output"] == "'=SUM(A1)"
    measures = {"ter": TER(), "chrf++": CHRF(word_order=2), "bleu": BLEU(effective_order=True)}
    for name, measure in measures.items():
        whole = measure.corpus_score(output, references).score
        assert metrics["systems"]["s"][name] == pytest.approx(whole)
        assert name == "bleu" or metrics["signatures"][name] == str(measure.get_signature())
        for row, line, *expected in zip(rows, output, *references, strict=True):
            own = measure.sentence_score(line, expected).score
            assert float(row[name]) == pytest.approx(own, abs=1e-4)


def test_baselines_copy_the_source_and_the_closest_training_pair(score):
    source = ["Open the file in a new window now.", "Close all the other windows.", "Zork!"]
    reference = ["Ouvrir le file in a new fenêtre.", "Fermer toutes les autres fenêtres.", "Zut !"]
    targets = ["Ouvrir le file in a vieille fenêtre.", "Fermer les autres fenêtres."]
    files = {"train_source": [source[0].replace("new", "old"), source[1]], "train_target": targets}
    metrics = score(source, [reference], {"s": reference}, files=files)
    assert metrics["overlap"] == {"pairs": 2, "same": 1, "near": 1}
    copies = {"source": source, "closest": [*targets, ""]}
    expected = {name: BLEU().corpus_score(x, [reference]).score for name, x in copies.items()}
    assert metrics["baselines"] == expected
    unaligned = score(source, [reference], {"s": reference}, files=files | {"train_target": ["a"]})
    assert (list(unaligned["baselines"]), unaligned["overlap"]["same"]) == (["source"], 1)


def test_each_systems_faults_are_counted_and_shown(score):
    source = ["Pay 12 euros.", "Open %s now.", "Go home now.", "Please close the other door."]
    right = ["Payez 12 euros.", "Ouvrez %s.", "Rentrez.", "Fermez l'autre porte."]
    wrong = ["Payez 21 euros.", "Ouvrez.", "Rentrez chez chez chez chez vous.", source[3]]
    metrics = score(source, [right], {"right": right, "wrong": wrong})
    kinds = "numbers", "placeholders", "loops", "untranslated"
    assert metrics["systems"]["right"]["checks"] == dict.fromkeys(kinds, 0)
    assert metrics["systems"]["wrong"]["checks"] == dict.fromkeys(kinds, 1)
    assert metrics["systems"]["wrong"]["failing"] == {k: [i] for i, k in enumerate(kinds, 1)}


def test_two_systems_are_contrasted_by_line_and_by_phrase(score):
    reference = [f"Premier ministre {i}" for i in range(4)] + [f"{i} pour cent" for i in range(3)]
    first = reference[:4] + [f"{i} percent" for i in range(3)]
    second = [f"Chef {i}" for i in range(4)] + reference[4:]
    metrics = score(reference, [reference], {"a": first, "b": second})
    assert {name: sorted(x["lines"]) for name, x in metrics["better_lines"].items()} == {
        "a": [1, 2, 3, 4],
        "b": [5, 6, 7],
    }
    assert metrics["better_ngrams"] == {
        "a": [{"text": "Premier ministre", "matches": [4, 0]}],
        "b": [{"text": "pour cent", "matches": [3, 0]}],
    }


def test_a_bleu_of_zero_for_want_of_four_words_is_explained(score):
    (note,) = score(["Yes"], [["Mais oui"]], {"s": ["Mais oui"]})["notes"]
    assert "No reference has four words" in note


def test_tokenized_bleu_is_bleu_on_moses_tokens(score):
    reference = sentences(40)
    output = garbled(reference, 1)
    moses = MosesTokenizer("fr")
    ours, theirs = (
        [moses.tokenize(line, escape=False, return_str=True) for line in lines]
        for lines in (output, reference)
    )
    bleu = score(reference, [reference], {"s": output}, tokenized=True)["systems"]["s"]["bleu"]
    assert bleu == BLEU(tokenize="none").corpus_score(ours, [theirs]).score
    assert bleu != BLEU().corpus_score(output, [reference]).score


@pytest.mark.parametrize("tokenized", [False, True])
def test_a_marker_scores_as_one_wrong_word_even_if_the_reference_has_it(score, tokenized):
    line = "Il a vu l'{}, puis le grand {} de la {} hier soir."
    marked = [line.format("unk-1", "<unk>", "unk0")]
    systems = {"marked": marked, "wrong": [line.format("x", "y", "z")], "literal": marked}
    metrics = score(["x"], [marked], systems, marked=["marked"], tokenized=tokenized)
    marked, wrong, literal = metrics["systems"].values()
    assert (marked["bleu"], marked["chrf"]) == (wrong["bleu"], wrong["chrf"])
    assert (marked["markers"], literal["markers"], literal["bleu"]) == (3, 0, 100)


def test_unknown_words_are_followed_into_the_output_and_highlighted(score):
    metrics = score(
        ["He saw Zork and Brest."],
        [["Il a vu Zork et Brest."]],
        {"restored": ["Il a vu Zork et Paris."], "unrestored": ["Il a vu unk-1 et Paris."]},
        marked=["unrestored"],
        files={"source_vocab": ["He", "saw", "and", "￭."]},
    )
    unknown = metrics["survival"]["unknown"]
    assert [system["percent"] for system in unknown["systems"].values()] == [50, 0]
    restored, unrestored = metrics["examples"]["1"]["systems"].values()
    assert ["Zork", "restored"] in restored["spans"]
    assert ["unk-1", "marker"] in unrestored["spans"]


def test_the_best_and_worst_lines_are_found(score):
    reference = sentences(10)
    output = [f"{line} de trop" for line in reference]
    output[3], output[6] = "", reference[6]
    (group,) = score(reference, [reference], {"s": output})["breakdowns"]["length"]
    assert (group["best"][0], group["worst"][0], group["too_small"]) == (7, 4, True)


def test_a_group_without_four_grams_is_marked(score):
    lines = ["Oui."] * 40 + ["un deux trois quatre " * 4] * 40
    short, long = score(lines, [lines], {"s": lines})["breakdowns"]["length"]
    assert (short["too_small"], long["too_small"]) == (True, False)


def test_error_rates_take_the_nearest_reference(score):
    references = [["ʃ a", "b ɔ̃"], ["ʃ ɑ", "b ɔ̃"]]
    metrics = score(["chat", "bon"], references, {"s": ["ʃ ɑ", "b o"]}, metric="error_rate")
    system = metrics["systems"]["s"]
    assert (system["word_error_rate"], system["symbol_error_rate"]) == (50, 25)
    assert metrics["breakdowns"]["symbols"][0]["worst"] == [2]


def test_decomposed_accents_match_composed_ones(score):
    metrics = score(["x"], [["Un bel e\u0301te\u0301 ici."]], {"s": ["Un bel été ici."]})
    assert metrics["systems"]["s"]["bleu"] == 100


def test_chinese_is_not_scored_as_whole_clauses_when_no_language_is_given(score):
    metrics = score(["x"], [["我们明天去北京开会。"]], {"s": ["我们今天去北京开会。"]}, langs=None)
    assert "tok:zh" in metrics["signatures"]["bleu"]


@pytest.mark.parametrize(
    ("output", "note"),
    [("Un été .", "tokenized"), ("Un <unk>.", "--markers"), ("Un été ￭.", "join marks")],
)
def test_a_likely_mistake_is_pointed_out(score, output, note):
    (given,) = score(["x"], [["Un bel été."]], {"s": [output], "fine": ["Un an."]})["notes"]
    assert note in given


@pytest.mark.parametrize(
    ("source", "reference", "output", "message"),
    [
        (["a"] * 3, ["a"] * 3, ["a"] * 2, "reference0 has 3, .*s has 2"),
        ([], [], [], "is empty"),
        (["a"], [" "], ["a"], "only blank lines"),
        (["a"], ["a"], ["a " * 60_000], "line 1: over the limit of 100,000"),
    ],
)
def test_files_that_cannot_be_scored_are_refused(score, source, reference, output, message):
    with pytest.raises(UserError, match=message):
        score(source, [reference], {"s": output})


@pytest.mark.parametrize(
    ("language", "system", "bleu"), [("fr", "uedin-wmt14", 35.80), ("de", "rbmt4", 13.71)]
)
def test_wmt14_entries_get_their_known_scores(score, corpora, language, system, bleu):
    folder = corpora / f"wmt14-systems-en-{language}"
    names = "source.en", f"reference.{language}", f"{system}.{language}"
    source, reference, output = (list(read_lines(folder / f"{name}.gz")) for name in names)
    metrics = score(source, [reference], {"s": output}, langs=("en", language))
    assert round(metrics["systems"]["s"]["bleu"], 2) == bleu
    assert metrics["breakdowns"]["rarity"][-1]["sentences"] == 500


def test_short_sentences_can_be_grouped_in_narrower_steps(score):
    source = [" ".join("a" * length) for length in range(1, 13) for _ in range(10)]
    groups = score(source, [source], {"s": source}, length_step=4)["breakdowns"]["length"]
    assert [(g["label"], g["sentences"]) for g in groups] == [("1–4", 40), ("5–8", 40), ("9+", 40)]


def test_the_signature_shows_when_composing_changed_a_scored_line(score):
    composed, apart = ["Il a été là hier ."], ["Il a e\u0301te\u0301 la\u0300 hier ."]
    plain = score(apart, [composed], {"s": composed})["signatures"]
    assert "nfc" not in str(plain)
    for reference, output in (composed, apart), (apart, composed):
        metrics = score(composed, [reference], {"s": output})
        assert metrics["systems"]["s"]["bleu"] == 100
        assert metrics["signatures"] == {key: f"{text}|norm:nfc" for key, text in plain.items()}
