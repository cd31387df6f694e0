import numpy as np
import pytest

from nmt import Score
from nmt.memory.guidance import Choice, choose
from nmt.memory.mending import Linked, anchored, compare, crossings
from nmt.memory.trust import LEAST_TRUST, Trust
from nmt.rare.dictionary import Dictionary
from nmt.text.vocabulary import Vocabulary


def linked(source, target, links):
    source, target = tuple(source.split()), tuple(target.split())
    return Linked(source, target, np.eye(len(source))[links])


MATCH = linked("do open the old file", "öffnen Sie die alte Datei", [1, 0, 2, 3, 4])
DRAFTS = {
    "öffnen Sie die neue Datei": ("do open the new file", "das neue File auf", [2, 3, 4, 1]),
    "öffnen Sie die Datei": ("do open the file", "das File auf", [2, 3, 1]),
    "öffnen Sie nicht die alte Datei": (
        "do not open the old file",
        "Sie nicht das alte File auf",
        [0, 1, 3, 4, 5, 2],
    ),
    "öffnen Sie die alte Datei nicht": (
        "do not open the old file",
        "das alte File nicht auf",
        [3, 4, 5, 1, 2],
    ),
}


@pytest.mark.parametrize("expected", DRAFTS)
def test_what_is_the_same_stays_and_what_differs_is_translated(expected):
    """Even for a model that finds nothing likelier than the match as it stands."""

    def score(pairs):
        costs = [[-0.5 - 0.2 * (word not in MATCH.target) for word in (*t, "")] for _, t in pairs]
        return [Score(*pair, cost, None) for pair, cost in zip(pairs, costs, strict=True)]

    draft = linked(*DRAFTS[expected])
    choice = Choice(draft, *score([draft[:2]]), [compare(MATCH, draft, trust=0.9)])
    choose([choice], score)
    assert " ".join(choice.best) == expected


def test_numbers_follow_their_links():
    match = linked("1 of 1", "von 1 die 1", [1, 2, 0, 0])
    assert compare(match, linked("2 of 5", "x", [0]), 1).target == ("von", "5", "die", "2")


def test_copies_and_listed_words_outweigh_attention():
    pair = linked("an Acme account", "ein Acme-Profil Konto", [0, 0, 0])
    links = anchored(pair, Dictionary([("account", "Konto", 9, 0.9)])).links
    assert links.argmax(1).tolist() == [0, 1, 2]


def test_each_crossing_takes_one_difference():
    assert ["".join(x) for x in crossings(tuple("abcd"), tuple("xbcdy"))] == ["xbcd", "abcdy"]


def test_rare_words_the_models_doubt_and_standing_out_earn_trust():
    trust = Trust(Vocabulary(["a", "man", "in", "the", *(f"w{i}" for i in range(999))]))
    rare = ["the", "w500", "w600", "w700"], ["the", "w500", "w600", "w800"]
    common = ["a", "man", "in", "w1"], ["a", "man", "in", "w2"]
    assert trust(*rare, 1, chance=0.7) > 0.6 > LEAST_TRUST > trust(*rare, 0.1, chance=0.7)
    assert trust(*common, 1, chance=0.7) == 0 < LEAST_TRUST < trust(*common, 1, chance=0.2)
    assert trust(["A", "man", "3"], ["a", "man", "4"], cost=0) == 1
