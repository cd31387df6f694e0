import json
import random
from itertools import islice
from unittest.mock import Mock

import eflomal
import pytest

from nmt.align.aligner import Priors
from nmt.align.error_rate import score_alignment
from nmt.errors import UserError
from nmt.rare.dictionary import Dictionary
from nmt.text.lines import read_lines, write_lines
from pipeline import api

QUICK = {"effort": 0.2}
LINKS = "0-0 1-2 2-1 3-3"


def corpus(size):
    """Word sN translates as tN, and the middle words change places."""
    rng = random.Random(1)
    sentences = [rng.sample(range(30), 4) for _ in range(size)]
    return [(f"s{a} s{b} s{c} s{d}", f"t{a} t{c} t{b} t{d}") for a, b, c, d in sentences]


def write_pairs(folder, pairs):
    folder.mkdir()
    write_lines(folder / "source", (source for source, _ in pairs))
    write_lines(folder / "target", (target for _, target in pairs))
    return folder / "source", folder / "target"


def run(folder, pairs, priors=None, **settings):
    settings = {f"align.{key}": value for key, value in (QUICK | settings).items()}
    api.align(*write_pairs(folder, pairs), out=folder, priors=priors, settings=settings)
    return list(read_lines(folder / "links.txt"))


def test_the_command_writes_links_and_a_dictionary(nmt, tmp_path):
    source, target = write_pairs(tmp_path / "text", corpus(400))
    out = tmp_path / "my links"
    nmt("align", "--source", source, "--target", target, "--out", out, "--set", "align.effort=0.2")
    for name in ("links.txt", "forward.txt", "reverse.txt"):
        assert len(list(read_lines(out / name))) == 400
    assert Dictionary.read(out / "dictionary.tsv").candidates("s7")[0] == "t7"
    write_lines(tmp_path / "gold", [LINKS] * 400)
    scores = nmt("aer", "--links", out / "links.txt", "--gold", tmp_path / "gold").stdout.split()
    assert scores[0] == "AER" and float(scores[1]) < 5


def test_a_shard_too_small_to_learn_from_is_aligned_from_priors(tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.stages.align._BLOCK_PAIRS", 150)
    links = run(tmp_path / "run", corpus(403), shard_size=400)
    assert len(links) == 403
    assert links[400:].count(LINKS) >= 2
    learned = Priors.read(tmp_path / "run/priors.txt").pairs
    assert sum(n for (s, t), n in learned.items() if s[1:] == t[1:]) > 0.95 * 4 * 403


def test_later_shards_are_aligned_well_with_less_effort(tmp_path, monkeypatch):
    spy = Mock(wraps=eflomal.align)
    monkeypatch.setattr(eflomal, "align", spy)
    links = run(tmp_path / "run", corpus(1200), shard_size=400)
    first, *later = (call.kwargs["rel_iterations"] for call in spy.call_args_list)
    assert first == QUICK["effort"] and later == [first / 4] * 2
    assert links[400:].count(LINKS) > 0.95 * 800


def test_a_new_pair_is_aligned_from_saved_priors_whatever_its_join_marks(tmp_path):
    run(tmp_path / "first", [(s.replace("s1 ", "s1￭ "), t) for s, t in corpus(400)])
    pair = ("S1 ￭s2 s3 s4", "t1 t3 t2￭ t4")
    assert run(tmp_path / "new", [pair], tmp_path / "first/priors.txt") == [LINKS]


def test_skipped_pairs_keep_their_lines_and_are_reported(tmp_path, caplog):
    odd = [("", "t1"), ("s1 " * 1024, "t1"), ("s1 ￭ s2\u2028s3", "t1 t2 ￭ t3")]
    links = run(tmp_path / "run", odd + corpus(400))
    assert links[:2] == ["", ""] and "3-3" in links[2] and len(links) == 403
    counts = json.loads((tmp_path / "run/counts.json").read_text())
    assert counts == {"pairs": 403, "skipped_empty": 1, "skipped_too_long": 1}
    assert "1 with an empty side" in caplog.text


def test_blank_lines_alone_get_blank_links(tmp_path):
    assert run(tmp_path / "run", [("", "")] * 3, shard_size=2) == [""] * 3


def test_bad_input_is_refused(tmp_path):
    with pytest.raises(UserError, match="no sentences"):
        run(tmp_path / "empty", [])
    write_lines(tmp_path / "dictionary.tsv", ["cat\tchat"])
    with pytest.raises(UserError, match="not a priors"):
        run(tmp_path / "priors", corpus(5), tmp_path / "dictionary.tsv")


def test_error_rate_on_gold_links(corpora, tmp_path):
    gold = corpora / "gold-align-en-fr"
    sides = [
        [
            *read_lines(gold / f"test.{lang}.gz"),
            *islice(read_lines(corpora / f"europarl-en-fr/train.{lang}.gz"), 1500),
        ]
        for lang in ("en", "fr")
    ]
    links = run(tmp_path / "run", list(zip(*sides, strict=True)))
    write_lines(tmp_path / "links", links[:447])
    assert score_alignment(tmp_path / "links", gold / "test.align.gz", 1).error_rate < 20
