"""Faults that show without a reference translation."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Literal, get_args

from nmt.line.loops import copies, words_of
from nmt.line.numbers import DIGIT, values
from nmt.line.spans import Masked, find_spans, mask

Check = Literal["numbers", "placeholders", "loops", "untranslated"]
CHECKS: tuple[Check, ...] = get_args(Check)

FAULTS = {
    "numbers": "the numbers differ from the source's",
    "placeholders": "the placeholders or tags differ from the source's",
    "loops": "words repeat",
    "untranslated": "left untranslated",
}
_MENU = re.compile(r"_(?<!\w_)[A-Z]")
_GROUP_MARK = re.compile(r"(?<=\d)\.(?=\d{3}(?!\d))")


def failed_checks(source: str, output: str, spelled_out: Collection[str] = ()) -> tuple[Check, ...]:
    """Which checks a translation fails. It may add numbers that the source has `spelled_out`."""
    if _MENU.search(source) and source.count("_") == output.count("_") == 1:  # _File, Da_tei
        source, output = source.replace("_", "&"), output.replace("_", "&")
    before, after = mask(source, find_spans(source)), mask(output, find_spans(output))
    theirs, ours = words_of(before.text.lower()), words_of(after.text.lower())
    faults = (
        not _same_numbers(before.text, after.text, spelled_out),
        bool(before.spans or after.spans) and _spans(before) != _spans(after),
        copies(ours) > 1 and copies(theirs, any_word=True) == 1,
        _is_untranslated(before.text, theirs, ours),
    )
    return tuple(check for check, fault in zip(CHECKS, faults, strict=True) if fault)


def describe_failures(
    failed: Mapping[int, Collection[Check]], limit: int | None = None
) -> Iterator[str]:
    """A sentence for each check that any line fails, with at most `limit` of the lines' numbers."""
    for check in CHECKS:
        if numbers := [str(number) for number, checks in failed.items() if check in checks]:
            more = f" and {len(numbers) - limit:,} more" if limit and len(numbers) > limit else ""
            lines = "Line" if len(numbers) == 1 else "Lines"
            yield f"{lines} {', '.join(numbers[:limit])}{more}: {FAULTS[check]}."


def _spans(masked: Masked) -> Counter[tuple[str, bool]]:
    """Each span's text, and whether it is half of a pair."""
    return Counter(
        (span.text[1] if span.text[:2] == "(&" else span.text, span.kind in ("open", "close"))
        for span in masked.spans
    )


def _same_numbers(source: str, output: str, spelled_out: Collection[str]) -> bool:
    if not (DIGIT.search(source) or DIGIT.search(output)):
        return True
    theirs, ours = _numbers(source), _numbers(output)
    if theirs != ours:  # `5 100` may be one number or two
        theirs, ours = (_numbers(text.replace(" ", " ; ")) for text in (source, output))
    return not theirs - ours and set(ours - theirs) <= set(_numbers(" ; ".join(spelled_out)))


def _numbers(text: str) -> Counter[str]:
    """A range counts as its two ends, since words may stand for its dash."""
    plain = (_GROUP_MARK.sub("", value.digits) for value in values(text))
    return Counter(part for digits in plain for part in digits.strip("+-").split("-"))


def _is_untranslated(source: str, theirs: list[str], ours: list[str]) -> bool:
    """Whether nearly all the words came through as they were. Names and numbers may."""
    if len(known := set(theirs)) < 3 or 2 * sum(map(known.__contains__, ours)) < len(ours):
        return False
    ours = [word for word in ours if word[0].isalpha()]
    if sum(map(known.__contains__, ours)) <= 0.8 * len(ours):
        return False
    return sum(word.isalpha() and not word.istitle() for word in words_of(source)) >= 3
