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
_PIECES_A_WORD = 3
_BLOCKED_RUN = 3  # tokens that may not recur in a sentence


def is_phrase(segment: Segment) -> bool:
    """Whether it has so few words that a model trained on sentences will want to add some."""
    return len(segment.tokens) <= 3 * _PHRASE and _size(segment.tokens) <= _PHRASE


def runs_on(segment: Segment, ids: Sequence[int], frontend: Frontend, length_ratio: float) -> bool:
    """Whether prose has a word or phrase three times in a row, as its source has not.

    Without a final mark a model tends to start over, so there no pair of words may recur. In a
    phrase no word may, nor may its translation be far longer.
    """
    if segment.style is None:
        return False
    run = 1 if is_phrase(segment) else 2 if segment.is_unfinished else 0
    spells = frontend.spelling or frontend.target_tokenizer.pieces
    longest = LONGEST * (_PIECES_A_WORD if spells else 1)
    if not (run or periods(ids, longest)):
        return False
    vocabulary = frontend.tables[1]
    tokens = vocabulary.decode(ids)
    if run == 1 and _size(tokens) > _LONGEST_PHRASE * length_ratio * _size(segment.tokens) + 1:
        return True
    ours = _words(tokens, frontend.target_tokenizer, vocabulary)
    loops = copies(ours) > 2
    if not (loops or _recurs(ours, run)):
        return False
    theirs = _words(segment.tokens, frontend.source_tokenizer, frontend.tables[0])
    return copies(theirs, any_word=True) == 1 and (loops or not _recurs(theirs, run))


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


def _recurs(words: Sequence[str], run: int) -> bool:
    """Whether any `run` of words stands twice, however far apart."""
    spelled = [word for word in words if len(word) > 1]
    runs = list(zip(*(spelled[start:] for start in range(run)), strict=False))
    return len(set(runs)) < len(runs)
