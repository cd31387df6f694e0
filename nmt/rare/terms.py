"""Force a glossary's terms only on the lines in which a model does not write them by itself.

Its own translation is better than a forced one: the terms have the case that the sentence needs,
and their neighbours agree with them.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile

from nmt.line.spans import Span
from nmt.rare.glossary import Glossary, words_in
from nmt.rare.inflection import Inflector
from nmt.results import Translation
from nmt.text.lines import MAX_LINE_LENGTH
from nmt.text.marks import bare

Decode = Callable[[Sequence[str], Glossary], list[list[Translation]]]


def with_terms(
    decode: Decode, lines: Sequence[str], glossary: Glossary, inflector: Inflector
) -> list[list[Translation]]:
    """Each line's best translations. `decode` forces the terms of the glossary that it is given."""
    glossary = glossary.inflected_by(inflector)
    found, lacking = decode(lines, glossary.names_only()), {}
    for i, line in enumerate(map(partial(unicodedata.normalize, "NFC"), lines)):
        if len(line) > MAX_LINE_LENGTH or found[i][0].approved:
            continue
        if terms := glossary.terms(line):
            fits = partial(has_terms, line=line, terms=terms, inflector=inflector)
            kept = list(takewhile(fits, found[i]))
            if len(kept) < len(found[i]):
                found[i], lacking[i] = kept, len(found[i]) - len(kept)
    forced = decode([lines[i] for i in lacking], glossary)
    for (i, count), beam in zip(lacking.items(), forced, strict=True):
        found[i] += beam[:count]
    return found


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
