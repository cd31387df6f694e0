"""Function words that the model wrote only because it could not see the word that follows.

Shown `<unk>`, a model expects a common noun: `les unk0` for `JFK`, `de la unk_null` for nothing.
"""

from collections.abc import Iterable, Iterator

from nmt.rare.dictionary import Dictionary
from nmt.rare.locate import Evidence

_FUNCTION_WORDS = 20  # the most linked target words
_LONGEST_RUN = 3
_TRANSLATIONS = 2


def leftovers(
    marker: int, name: int | None, evidence: Evidence, dictionary: Dictionary
) -> Iterator[int]:
    """Output positions before a marker that became the source word at `name`, or nothing.

    A word stays if it translates the source word that it attends to, or one beside the name.
    """
    neighbours = [] if name is None else [name - 1, name + 1]
    for j in reversed(range(max(marker - _LONGEST_RUN, 0), marker)):
        word, attended = evidence.words[j], evidence.attended(j)
        if attended is None or word not in dictionary.commonest_targets(_FUNCTION_WORDS):
            return
        if name is not None and not any(map(str.isalpha, word)):
            return
        if word.lower() in _translations([attended, *neighbours], evidence, dictionary):
            return
        yield j


def _translations(positions: Iterable[int], evidence: Evidence, dictionary: Dictionary) -> set[str]:
    words = (evidence.source[i] for i in positions if 0 <= i < len(evidence.source))
    return {t.lower() for word in words for t in dictionary.candidates(word)[:_TRANSLATIONS]}
