import re
from collections import Counter

import pytest

from nmt.errors import UserError
from pipeline.corpora import lexicon, synthetic
from pipeline.corpora.lexicon import Noun
from pipeline.corpora.synthetic import Phrase, noun_phrase, spell

ADJECTIVES = {adjective.english: adjective for adjective in lexicon.THING_ADJECTIVES}


@pytest.fixture(scope="module")
def corpus():
    return synthetic.generate()


def tokens(line):
    return re.findall(r"\w+'?|\S", line)


@pytest.mark.parametrize(
    ("noun", "adjective", "article", "expected"),
    [
        (
            ("box", "boîte", True),
            "white",
            ("two", "deux", True),
            ("Two white boxes", "Deux boîtes blanches"),
        ),
        (
            ("bird", "oiseau", False),
            "small",
            ("the", "les", True),
            ("The small birds", "Les petits oiseaux"),
        ),
        (("lady", "dame", True), None, ("the", "les", True), ("The ladies", "Les dames")),
        (("bird", "oiseau", False), "green", ("the", "le"), ("The green bird", "L'oiseau vert")),
        (("apple", "pomme", True), None, ("a", "une"), ("An apple", "Une pomme")),
    ],
)
def test_noun_phrases_agree_and_elide(noun, adjective, article, expected):
    phrase = noun_phrase(Noun(*noun), ADJECTIVES.get(adjective), Phrase(*article))
    assert spell(phrase.english, phrase.french) == expected


def test_no_french_sentence_misses_an_elision_or_a_contraction(corpus):
    mistake = re.compile(r"\b(le|la|que|ne|de) [aeéiouh]|\bde les?\b|\bpas une?\b", re.IGNORECASE)
    assert not [french for _, french in corpus["train"] if mistake.search(french)]


def test_the_corpus_is_seeded_and_its_splits_share_no_sentence(corpus, load):
    assert load("demo") == corpus != synthetic.generate(seed=1)
    assert len({english for pairs in corpus.values() for english, _ in pairs}) == 8700


def test_the_demo_is_english_and_french_in_either_order(corpus, load):
    assert load("demo", ("fr", "en"))["dev"] == [pair[::-1] for pair in corpus["dev"]]
    with pytest.raises(UserError, match="synthetic"):
        load("demo", ("en", "de"))


def test_the_test_set_needs_both_copying_and_a_dictionary(corpus):
    counts = Counter(word for _, french in corpus["train"] for word in tokens(french))
    common = dict(counts.most_common(200))
    unknown = [w for _, french in corpus["test"] for w in tokens(french) if w not in common]
    nouns = {noun.french for noun in lexicon.RARE_PEOPLE + lexicon.RARE_THINGS}
    translated = [word for word in unknown if word in nouns]
    assert len(translated) > 100
    assert min(counts[word] for word in translated) >= 2
    assert sum(word.istitle() and word not in counts for word in unknown) > 20
    assert sum(len(tokens(english)) > 30 for english, _ in corpus["test"]) > 10
