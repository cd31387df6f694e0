"""The synthetic demo corpus: English and French from one small seeded grammar.

It has what makes real translation hard, in miniature: gender and number agreement, adjectives that
change sides, elision, long sentences, and a long tail of words that no small vocabulary holds.
Names and figures can be copied from the source, but rare nouns need a dictionary.
"""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from nmt.formats.reading import Pair
from pipeline.corpora import lexicon
from pipeline.corpora.lexicon import Adjective, Noun

SIZES = {"train": 8000, "dev": 200, "test": 500}
_VOWEL = "[aeéiou]"
_ELISION = re.compile(rf"\b(l(?=[ae] )|qu(?=e )|n(?=e )|d(?=e ))[ae] (?={_VOWEL})")
T = TypeVar("T")


class Phrase(NamedTuple):
    english: str
    french: str
    plural: bool = False

    def then(self, english: str, french: str) -> "Phrase":
        return Phrase(f"{self.english} {english}", f"{self.french} {french}", self.plural)


def generate(seed: int = 0) -> dict[str, list[Pair]]:
    """Train, dev and test pairs. No English sentence occurs twice."""
    grammar = Grammar(seed)
    sentences: dict[str, str] = {}
    while len(sentences) < sum(SIZES.values()):
        sentences.setdefault(*grammar.sentence())
    pairs = iter(sentences.items())
    return {name: [next(pairs) for _ in range(size)] for name, size in SIZES.items()}


def spell(english: str, french: str) -> Pair:
    """Apply the rules that depend on the next word, and start each side with a capital."""
    english = re.sub(rf"\ba (?={_VOWEL})", "an ", english)
    french = _ELISION.sub(r"\1'", french)
    return english[0].upper() + english[1:], french[0].upper() + french[1:]


def noun_phrase(noun: Noun, adjective: Adjective | None, article: Phrase) -> Phrase:
    english, french = [noun.english], [noun.french]
    if adjective:
        english.insert(0, adjective.english)
        form = adjective.feminine if noun.feminine else adjective.masculine
        french.insert(0 if adjective.precedes else 1, form)
    if article.plural:
        english[-1] = re.sub(r"(?<=[^aeo])y$", "ie", re.sub(r"(?<=[sx])$", "e", noun.english)) + "s"
        french = [w if w.endswith("x") else w + ("x" if w.endswith("eau") else "s") for w in french]
    return article.then(" ".join(english), " ".join(french))


class Grammar:
    """Each method draws one kind of phrase, in both languages at once."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed).random  # the one method that is stable across versions

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.random() * len(options))]

    def sentence(self) -> Pair:
        phrase = self.clause()
        if self.chance(0.12):
            english, french = self.pick(lexicon.OPENERS)
            phrase = Phrase(f"{english},", f"{french},").then(*phrase[:2])
        for english, french in self.conjunctions():
            comma = "," if english in ("and", "but", "because") else ""
            phrase = Phrase(
                f"{phrase.english}{comma} {english}",
                f"{phrase.french}{comma} {french.replace('_', ' ')}",
            ).then(*self.clause()[:2])
        english, french = ("!", " !") if self.chance(0.05) else (".", ".")
        return spell(phrase.english + english, phrase.french + french)

    def conjunctions(self) -> list[list[str]]:
        unused, chosen = list(lexicon.CONJUNCTIONS), list[list[str]]()
        while len(chosen) < 3 and self.chance(0.4):
            chosen.append(self.pick(unused))
            unused.remove(chosen[-1])
        return chosen

    def clause(self) -> Phrase:
        subject = self.person(relative=True)
        phrase = subject.then(*self.predicate(subject.plural)[:2])
        return phrase.then(*self.place()[:2]) if self.chance(0.3) else phrase

    def predicate(self, plural: bool) -> Phrase:
        kind, negated = self.random(), self.chance(0.1)
        if kind < 0.15:
            return self.verb(lexicon.LONE_VERBS, plural, negated)
        # Under negation French turns `un` into `de`, so a negated verb takes a definite object.
        if kind < 0.4:
            verb, target = self.verb(lexicon.PERSON_VERBS, plural, negated), self.person(negated)
        else:
            verb, target = self.verb(lexicon.THING_VERBS, plural, negated), self.thing(negated)
        return verb.then(*target[:2])

    def verb(self, verbs: list[list[str]], plural: bool, negated: bool = False) -> Phrase:
        english, *forms = self.pick(verbs)
        if negated:
            return Phrase(f"{'do' if plural else 'does'} not {english}", f"ne {forms[plural]} pas")
        return Phrase(english if plural else f"{english}s", forms[plural])

    def person(self, definite: bool = False, relative: bool = False) -> Phrase:
        if self.chance(0.22):
            name = "".join(map(self.pick, lexicon.NAME_PARTS))
            return Phrase(name, name)
        phrase = self.described(
            lexicon.PEOPLE, lexicon.RARE_PEOPLE, lexicon.PERSON_ADJECTIVES, 0.05, definite
        )
        if not (relative and self.chance(0.18)):
            return phrase
        if self.chance(0.6):
            return phrase.then("who", "qui").then(*self.predicate(phrase.plural)[:2])
        subject = self.person()
        verb = self.verb(lexicon.PERSON_VERBS, subject.plural)
        return phrase.then("whom", "que").then(*subject[:2]).then(*verb[:2])

    def thing(self, definite: bool) -> Phrase:
        return self.described(
            lexicon.THINGS, lexicon.RARE_THINGS, lexicon.THING_ADJECTIVES, 0.2, definite
        )

    def described(
        self,
        common: list[Noun],
        rare: list[Noun],
        adjectives: list[Adjective],
        rare_share: float,
        definite: bool,
    ) -> Phrase:
        """A noun with its article. A rare one is singular, so that it has one translation."""
        is_rare = self.chance(rare_share)
        noun = self.pick(rare if is_rare else common)
        adjective = self.pick(adjectives) if self.chance(0.35) else None
        definite = definite or self.chance(0.6)
        if is_rare or self.chance(0.65):
            english, *forms = ("the", "le", "la") if definite else ("a", "un", "une")
            article = Phrase(english, forms[noun.feminine])
        elif definite:
            article = Phrase("the", "les", plural=True)
        elif self.chance(0.75):
            english, french = self.pick(lexicon.NUMBERS)
            article = Phrase(english, french, plural=True)
        else:
            figure = str(self.pick(range(10, 500)))
            article = Phrase(figure, figure, plural=True)
        return noun_phrase(noun, adjective, article)

    def place(self) -> Phrase:
        if self.chance(0.25):
            town = "".join(map(self.pick, [*lexicon.NAME_PARTS[:2], lexicon.TOWN_ENDINGS]))
            return Phrase(f"near {town}", f"près de {town}")
        english, french = self.pick(lexicon.PREPOSITIONS)
        noun = self.pick(lexicon.PLACES)
        return noun_phrase(noun, None, Phrase(f"{english} the", f"{french} l{'ea'[noun.feminine]}"))
