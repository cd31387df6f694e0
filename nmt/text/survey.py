"""Which kind of tokenizer suits a text, judged from a sample of its lines."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean

import regex

from nmt.settings.text import TokenizerKind
from nmt.text.languages import UNSPACED
from nmt.text.tokenizers import make_tokenizer


def suited_kind(lines: Iterable[str], language: str) -> TokenizerKind:
    """Moses words, unless the text is already segmented or has no words that could recur."""
    distinct = set(lines)
    if _is_segmented(distinct):
        return "none"  # Moses tokens would break its words up into characters
    tokenized = map(make_tokenizer("moses", language).tokenize, distinct)
    words = [sum(any(map(str.isalnum, token)) for token in tokens) for tokens in tokenized]
    # A word list, or an unspaced script that the tokenizer does not know.
    return "char" if words and fmean(words) < 1.5 else "moses"


def _is_segmented(lines: Iterable[str]) -> bool:
    """Whether the text is in a script written without spaces, but has them between its words.

    Spaces also stand between Thai clauses, and for commas in subtitles. But only words recur.
    """
    chunks = [chunk for line in lines for chunk in line.split()]
    unspaced = Counter(filter(regex.compile(UNSPACED).search, chunks))
    recurring = sum(count for count in unspaced.values() if count > 1)
    return recurring > len(chunks) / 2
