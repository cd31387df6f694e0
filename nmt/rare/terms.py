"""Whether a model wrote a glossary's terms by itself.

If it did, its translation is better than one in which they are forced: the terms have the case
that the sentence needs, and their neighbours agree with them.
"""

from collections import Counter
from collections.abc import Sequence

from nmt.line.spans import Span
from nmt.rare.glossary import words_in
from nmt.rare.inflection import Inflector
from nmt.results import Translation
from nmt.text.marks import bare


def has_terms(found: Translation, line: str, terms: Sequence[Span], inflector: Inflector) -> bool:
    """Each must be there as often as it is asked for, and come from its own source words."""
    fits, written = inflector.is_target_form, words_in(found.text)
    restored = [(r.source_position, token) for r in found.replacements for token in r.tokens]
    linked = [(i, found.tokens[j]) for i, j in found.links] + restored
    asked = Counter((line[term.start : term.end].lower(), term.text) for term in terms)
    for (source, target), times in asked.items():
        own, words = words_in(source), words_in(target)
        starts = range(len(written) - len(words) + 1)
        theirs = (
            bare(x) for i, x in linked if i is not None and bare(found.source[i]).lower() in own
        )
        if sum(all(map(fits, written[at : at + len(words)], words)) for at in starts) < times:
            return False
        if not any(fits(token, word) for token in theirs for word in words):
            return False
    return True
