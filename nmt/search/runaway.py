"""Which translations run on, and how they are searched again.

Blocking repeats slows a step, and would forbid those that the source has. So a sentence is searched
with it only after a plain search has run on, which few do.
"""

from collections.abc import Sequence

from nmt.frontend import Frontend
from nmt.line.loops import LONGEST, copies, periods, words_of
from nmt.line.segments import Segment
from nmt.rare.schemes import word_steps
from nmt.settings.search import SearchSettings
from nmt.text.tokenizers import Tokenizer
from nmt.text.vocabulary import Vocabulary

_PHRASE = 3  # words
_LONGEST_PHRASE = 1.5  # times its expected length, and one token more
_PIECES_A_WORD = 4
_BLOCKED_RUN = 3  # tokens that may not recur in a sentence


def is_phrase(segment: Segment) -> bool:
    """Whether it has so few words that a model trained on sentences will want to add some."""
    return len(segment.tokens) <= 3 * _PHRASE and _size(segment.tokens) <= _PHRASE


def runs_on(segment: Segment, ids: Sequence[int], frontend: Frontend, length_ratio: float) -> bool:
    """Whether prose has a word or phrase three times in a row, as its source has not.

    A phrase's translation may repeat no word at all, nor be far longer.
    """
    if segment.style is None:
        return False
    phrase = is_phrase(segment)
    spells = frontend.spelling or frontend.target_tokenizer.pieces
    longest = LONGEST * (_PIECES_A_WORD if spells else 1)
    if not (phrase or periods(ids, longest)):
        return False
    vocabulary = frontend.tables[1]
    tokens = vocabulary.decode(ids)
    if phrase and _size(tokens) > _LONGEST_PHRASE * length_ratio * _size(segment.tokens) + 1:
        return True
    ours = _words(tokens, frontend.target_tokenizer, vocabulary)
    if not (_recurs(ours) if phrase else copies(ours) > 2):
        return False
    theirs = _words(segment.tokens, frontend.source_tokenizer, frontend.tables[0])
    return not _recurs(theirs) if phrase else copies(theirs, any_word=True) == 1


def blocking(settings: SearchSettings, phrase: bool, listed: bool) -> SearchSettings:
    """Settings for the second search.

    A phrase is kept short, unless it may only use its own words' `listed` translations. Then it is
    made to use them all.
    """
    if not phrase:
        return settings.model_copy(update={"block_repeats": _BLOCKED_RUN})
    penalty = {"coverage_penalty": 1} if listed else {"length_penalty": 0}
    return settings.model_copy(update={"block_repeats": 1} | penalty)


def _size(tokens: Sequence[str]) -> int:
    """Without punctuation, or PosAll's positions."""
    return sum(any(map(str.isalnum, tokens[step])) for step in word_steps(tokens))


def _words(tokens: Sequence[str], tokenizer: Tokenizer, vocabulary: Vocabulary) -> list[str]:
    """Unknown words and markers are all alike, as they are to the model."""
    return words_of(tokenizer.detokenize(t if t in vocabulary else "?" for t in tokens).lower())


def _recurs(words: Sequence[str]) -> bool:
    spelled = [word for word in words if len(word) > 1]
    return len(set(spelled)) < len(spelled) or copies(words) > 2
