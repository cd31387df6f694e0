"""An approved translation, for a line that differs at most in numbers, placeholders and case.

Delete 3 files in %s?  >  3 Dateien in %s löschen?
DELETE 12 FILES IN {0}?  >  12 DATEIEN IN {0} LÖSCHEN?
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Sequence

from nmt.formats.reading import Pair
from nmt.line.casing import Truecaser
from nmt.line.numbers import values
from nmt.line.spans import ANY_MASK, Masked, unmask
from nmt.memory.words import FREE_NUMBER, masked
from nmt.text.case import upper
from nmt.text.lines import normalize

_SEPARATOR = re.compile(r"(?<=\d)\D(?=\d)")


def carried_over(line: str, pair: Pair, truecaser: Truecaser, language: str) -> str | None:
    """The pair's target with the line's own values and case, or None if one has no sure place.

    The line and the pair's source must have the same words.
    """
    if normalize(line) == normalize(pair[0]):
        return pair[1].strip()
    new, old, target = (masked(text.strip()) for text in (line, *pair))
    if _layout(new) != _layout(old):
        return None
    texts = [[span.text for span in each.spans] for each in (old, new, target)]
    in_turn = {span.text for span in old.spans if span.kind == "ordered"}
    spans = _swapped(texts, str, in_turn)
    numbers = [[found[0] for found in FREE_NUMBER.finditer(x.text)] for x in (old, new, target)]
    changes = _swapped(numbers, lambda number: tuple(values(number)))
    if spans is None or changes is None:
        return None
    if not all(written := list(map(_written_like, changes, numbers[2]))):
        return None
    text = FREE_NUMBER.sub(lambda _: written.pop(0), target.text)
    cased = _cased_like(new.text, old.text, text, truecaser, language)
    return cased and unmask(cased, (span for _, span in spans))


def _layout(line: Masked) -> list[object]:
    """Its kinds of span, and how many words come before each, if anything does.

    A menu's key may be on any word.
    """
    sizes = [len(re.findall(r"[^\W\d]+", x)) if x else None for x in ANY_MASK.split(line.text)]
    kinds = ["word" if span.kind == "ordered" else span.kind for span in line.spans]
    return [*kinds, *(sizes if "accelerator" not in kinds else ())]


def _swapped(
    lists: Sequence[list[str]], key: Callable[[str], Hashable], in_turn: Container[Hashable] = ()
) -> list[tuple[str, str]] | None:
    """For each of the target's values, the old one that it renders and the new one for that.

    `lists` are the old source's, the new one's and the target's. Some, like `%s`, go `in_turn`.
    `1 of 1` cannot become `2 of 5`, since a translation may have turned the two about.
    """
    old, new, target = lists
    changes, seen = defaultdict(list), defaultdict(list)
    for before, after in zip(old, new, strict=False):
        changes[key(before)].append((before, after))
    for at, text in enumerate(target):
        seen[key(text)].append(at)
    result = [(text, text) for text in target]
    for value, pairs in changes.items():
        if all(before == after for before, after in pairs):
            continue
        if len(set(pairs)) == 1 and len(seen[value]) >= len(pairs):
            pairs = pairs[:1] * len(seen[value])
        elif not (value in in_turn and len(seen[value]) == len(pairs)):
            return None
        for at, change in zip(seen[value], pairs, strict=True):
            result[at] = change
    return result if len(old) == len(new) else None


def _written_like(change: tuple[str, str], rendered: str) -> str:
    """A new number with the separators that the translator gave the old one.

    Empty if it has one that the old number lacks, for which there is then no example.
    """
    old, new = change
    if old == new:
        return rendered
    marks = dict(zip(_SEPARATOR.findall(old), _SEPARATOR.findall(rendered), strict=False))
    digits, place = (next(FREE_NUMBER.finditer(number)) for number in (new, rendered))
    if not marks.keys() >= set(_SEPARATOR.findall(digits["digits"])):
        return ""
    text = _SEPARATOR.sub(lambda mark: marks[mark[0]], digits["digits"])
    before = rendered[len(place["sign"] or "") : place.start("digits")]
    return (digits["sign"] or "") + before + text + rendered[place.end("digits") :]


def _cased_like(new: str, old: str, target: str, truecaser: Truecaser, language: str) -> str | None:
    if new.isupper() != old.isupper():
        # Which words of a translation in capitals are names, only a model can say.
        return upper(target, language) if new.isupper() else None if target.isupper() else target
    first, before = (next(filter(str.isalnum, text), "") for text in (new, old))
    if first.isupper() == before.isupper():
        return target
    start = next((at for at, letter in enumerate(target) if letter.isalnum()), 0)
    return target[:start] + truecaser.opened(target[start:], first.isupper())
