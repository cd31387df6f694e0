"""Upper and title case, read as the plain text that a model knows.

The model's own vocabulary says how each word is usually written, so any model gains from this.
"""

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from nmt.text.case import capitalize, lower
from nmt.text.marks import JOIN
from nmt.text.tokenizers import Tokenizer
from nmt.text.vocabulary import Vocabulary

_WORD = re.compile(r"(?<![\w-])[^\W\d_]+(?:-[^\W\d_]+)*(?![\w-])")
_CLITIC = re.compile(r"(?<=\w['’])\w\w?\b")  # the end of DON'T
_ACRONYM = 4  # letters; a longer word in capitals is taken to be stressed
_NAME_ODDS = 4  # a word is a name if it ranks this many times higher with its capital
_TITLE_ODDS = 3  # and a title is left alone unless a word ranks this much lower with one
_MINOR_WORDS = 150  # only the commonest stay in lower case in a title
_OPENING_ODDS = 30  # the same at the start of a sentence, where any word has a capital
_PHRASE = 3  # words; no more than these are not taken for a sentence
_UNKNOWN = 1_000  # tokens, as a rank


class Folded(NamedTuple):
    text: str
    upper: bool = False  # the whole sentence was in capitals
    stressed: tuple[str, ...] = ()  # or these words were, now in lower case
    doubtful: bool = False  # whether an unknown word's capital says nothing


class Truecaser:
    def __init__(self, tokenizer: Tokenizer, vocabulary: Vocabulary) -> None:
        self._tokenizer, self._vocabulary = tokenizer, vocabulary
        self._language = tokenizer.language
        self._rank = lru_cache(100_000)(self._find_rank)
        self._usual = lru_cache(100_000)(self._find_usual)

    def fold(self, text: str) -> Folded:
        """A masked sentence as the training text would have it."""
        rest = text[1:]
        if rest == rest.lower():
            return Folded(self._opening(text))
        capitals = sum(map(str.isupper, text))
        if capitals > 1 and text.isupper() and 2 * capitals > sum(map(str.isalpha, text)):
            return self._fold_upper(text)
        if self._tokenizer.lowercase:
            return Folded(text)
        if capitals > 1 and 2 * capitals > text.count(" ") and self._is_title(text):
            start = (
                first.end() if (first := _WORD.match(text)) and first[0] in self._vocabulary else 0
            )
            return Folded(self._opening(text[:start] + self._recase(text[start:])), doubtful=True)
        return self._fold_stressed(text) if capitals > _ACRONYM else Folded(self._opening(text))

    def opened(self, text: str, capital: bool) -> str:
        """A translation that starts with a `capital` or not. Names and German nouns keep theirs."""
        if text[:1].isupper() == capital or not (first := _WORD.match(text)):
            return text
        if capital:
            return capitalize(text, self._language) if first[0].islower() else text
        plain = lower(first[0], self._language)
        name = not first[0].istitle() or self._is_rarer(plain, first[0], _OPENING_ODDS)
        return text if name or self._rank(plain)[0] == _UNKNOWN else plain + text[first.end() :]

    def _fold_upper(self, text: str) -> Folded:
        words = _WORD.findall(text)
        if len(words) == 1 and self._usual(words[0]) == words[0]:  # OK, HTML
            return Folded(text, upper=True)
        return Folded(self._opening(self._recase(text)), upper=True, doubtful=True)

    def _fold_stressed(self, text: str) -> Folded:
        stressed = []

        def fold(match: re.Match[str]) -> str:
            word = match[0]
            if not word.isupper() or not self._is_rarer(word, plain := lower(word, self._language)):
                return word
            if len(word) <= _ACRONYM:
                around = text[max(match.start() - 3, 0) : match.end() + 3].replace(word, "", 1)
                if len(word) < 2 or not any(map(str.isupper, re.findall(r"\w\w", around))):
                    return word
            stressed.append(plain)
            return plain

        if not any(len(word) > 1 and word.isupper() for word in text.split()):
            return Folded(self._opening(text))
        folded, unstressed = _WORD.sub(fold, text), set(_WORD.findall(text))
        return Folded(
            self._opening(folded), stressed=tuple(w for w in stressed if w not in unstressed)
        )

    def _is_title(self, text: str) -> bool:
        """Whether all but common short words have capitals, and the model would mind."""
        later = [match[0] for match in _WORD.finditer(text, 1) if text[match.start() - 1] == " "]
        minor = [word for word in later if word.islower()]
        if minor and len(later) - len(minor) < 2:
            return False
        if any(len(word) > _ACRONYM or self._rank(word) > (1, _MINOR_WORDS) for word in minor):
            return False
        return any(
            word.istitle() and self._is_rarer(word, self._usual(word), _TITLE_ODDS)
            for word in later
        )

    def _recase(self, text: str) -> str:
        upper = text.isupper()

        def usual(match: re.Match[str]) -> str:
            word = match[0]
            acronym = not upper and len(word) > 1 and word.isupper()
            return word if word.islower() or acronym else self._usual(word)

        return _CLITIC.sub(lambda end: end[0].lower(), _WORD.sub(usual, text))

    def _opening(self, text: str) -> str:
        """A sentence's first word with the capital that the model expects, if it knows it so."""
        if self._tokenizer.lowercase or not text[0].islower() or text.count(" ") < _PHRASE:
            return text
        first = _WORD.match(text)
        known = first and self._rank(capitalize(first[0], self._language))[0] == 1
        return capitalize(text, self._language) if known else text

    def _is_rarer(self, word: str, other: str, odds: float = 1) -> bool:
        (tokens, rank), (other_tokens, other_rank) = self._rank(word), self._rank(other)
        return (tokens, rank) > (other_tokens, odds * other_rank)

    def _find_usual(self, word: str) -> str:
        plain = lower(word, self._language)
        name = min(
            capitalize(plain, self._language), word, self._forms.get(plain, word), key=self._rank
        )
        known = self._rank(plain)[0] < _UNKNOWN
        return plain if known and not self._is_rarer(plain, name, _NAME_ODDS) else name

    def _find_rank(self, word: str) -> tuple[int, int]:
        """A word's number of tokens, and the rank of the rarest."""
        pieces = self._tokenizer.pieces
        tokens = pieces.split(word) if pieces else [word]
        ranks = [self._ranks.get(token) for token in tokens]
        return (_UNKNOWN, 0) if None in ranks else (len(tokens), max(filter(None, ranks)))

    @cached_property
    def _ranks(self) -> dict[str, int]:
        words = list(enumerate(self._vocabulary.words, 1))
        return {word.strip(f"{JOIN}.'’"): rank for rank, word in reversed(words)}

    @cached_property
    def _forms(self) -> dict[str, str]:
        """The commonest form with capitals, which may be one like `OmegaT`."""
        ranked = sorted(self._ranks, key=self._ranks.__getitem__, reverse=True)
        return {lower(word, self._language): word for word in ranked if not word.islower()}
