"""Inflected forms of glossary terms: which words are such forms, and what they become.

A translation is inflected by analogy with the model's dictionary, so no grammar is written here.

    bank : banque, banks : banques   so   disk : disque, disks : disques
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

from rapidfuzz.distance import Prefix

from nmt.rare.dictionary import Dictionary

Change = tuple[str, str]  # an ending that is taken off, and the one that is put on
# Their nouns have only a plural, and another ending makes another word: `filed` is no file.
_PLURAL_ONLY = ("en", "fr", "es", "pt", "ca")
# Which words of a longer term take the ending: those before a preposition, or else the last.
_HEAD_FIRST = ("fr", "es", "pt", "ca", "it", "ro")
_HEAD_LAST = ("en", "de", "nl", "da", "nb", "sv")
_PREPOSITION = 3  # letters, at most
_LONGEST_ENDING = 4
_EXAMPLES, _AGREEMENT = 3, 0.6  # that an analogy needs, unless it has the very word


class Inflector:
    def __init__(self, dictionary: Dictionary, langs: tuple[str, str]) -> None:
        self._dictionary, self.langs = dictionary, langs
        self.stem = lru_cache(100_000)(_stemmer(langs[0]))
        self._analogies = lru_cache(1_000)(self._find_analogies)

    def is_form(self, word: str, of: str) -> bool:
        """Whether a word with the same stem only changes the other's last letter, or adds some."""
        if word == of:
            return True
        taken, added = _change(_unaccented(of), _unaccented(word))
        plural = word.endswith(("s", "x")) and len(added) - len(taken) <= 2
        fits = len(of) > 2 and len(taken) <= 1 and len(taken) <= len(added) <= _LONGEST_ENDING
        return fits and (plural or self.langs[0] not in _PLURAL_ONLY)

    def is_target_form(self, word: str, of: str) -> bool:
        """Whether a model's word is a term's. Its ending is free only where nouns have cases."""
        word = of[0] + word[1:] if word[:1].lower() == of[0] else word  # may open the sentence
        taken, added = _change(of, word)
        declines = self.langs[1] not in _HEAD_FIRST + _HEAD_LAST and of.isalpha() and len(of) > 3
        return word == of or (declines and len(taken) <= 1 and len(added) < _LONGEST_ENDING)

    def inflected(self, target: str, term: Sequence[str], form: Sequence[str]) -> str:
        """A term's `target`, for another form of its words. Without a sure analogy it stays."""
        *_, change = (_change(a, b) for a, b in zip(term, form, strict=True) if a != b)
        change = ("", "s") if self.langs[0] in _PLURAL_ONLY else change  # which has most examples
        words, language = target.split(" "), self.langs[1]
        heads = range(len(words) - 1, len(words)) if language in _HEAD_LAST else range(0)
        if language in _HEAD_FIRST or len(words) == 1:
            joins = (at for at, word in enumerate(words) if at and _joins(word, words[at + 1 :]))
            heads = range(next(joins, len(words)))
        for at in heads:
            if words[at].isalpha() and words[at][1:].islower():
                words[at] = self._by_analogy(words[at], change)
        return " ".join(words)

    def _by_analogy(self, word: str, change: Change) -> str:
        analogies, own = self._analogies(change), f" {word.lower()}"
        for ending in own, own[-3:], own[-2:], own[-1:]:
            if votes := analogies.get(ending):
                ((taken, added), count), *_ = votes.most_common(1)
                if count >= (1 if ending == own else _EXAMPLES):
                    sure = count >= _AGREEMENT * votes.total() and word.endswith(taken)
                    return word.removesuffix(taken) + added if sure else word
        return word

    def _find_analogies(self, change: Change) -> dict[str, Counter[Change]]:
        """What this change in a source word does to its translation, by how that one ends."""
        votes, listed = defaultdict[str, Counter[Change]](Counter), self._dictionary.candidates
        for word in self._dictionary:
            forms = listed(word.removesuffix(change[0]) + change[1])
            if forms and word.endswith(change[0]):
                own = f" {listed(word)[0].lower()}"
                theirs = _change(own, f" {forms[0].lower()}")
                if len(theirs[0]) <= 2 < len(own) - 2 and len(theirs[1]) <= _LONGEST_ENDING:
                    for ending in {own, own[-3:], own[-2:], own[-1:]}:
                        votes[ending][theirs] += 1
        return votes


def _change(word: str, form: str) -> Change:
    shared = Prefix.similarity(word, form)
    return word[shared:], form[shared:]


def _joins(word: str, following: Sequence[str]) -> bool:
    return (len(word) <= _PREPOSITION and bool(following)) or "'" in word.replace("’", "'")


def _unaccented(word: str) -> str:
    return "".join(x for x in unicodedata.normalize("NFD", word) if not unicodedata.combining(x))


def _stemmer(language: str) -> Callable[[str], str]:
    """Snowball's. In a language that it lacks, each word is its own stem."""
    import snowballstemmer
    from babel import Locale

    name = Locale("en").languages.get("no" if language in ("nb", "nn") else language, "").lower()
    if name not in snowballstemmer.algorithms():
        return str.lower
    # A stemmer keeps the word that it works on, so threads could not share one.
    return lambda word: snowballstemmer.stemmer(name).stemWord(word.lower())
