"""A paragraph's sentences. A doubtful end is left unsplit, which loses nothing."""

import re
from functools import cache
from itertools import pairwise

from nmt.text.languages import language_code
from nmt.text.lines import normalize

_OPENERS = "\"'“‘„‚«»‹([¿¡"
# Unspaced stops end a sentence, unless と carries a quotation on. Others need a space after them.
_END = re.compile(
    rf"""
    (?<![。！？])[。！？]++(?:[」』”’）》]++(?!と|って)|(?![」』”’）》]))
    | (?<![^ ])(?=(?P<word>[^ 。！？]*))  # from the start of a word
      [^ 。！？]*(?P<stop>[.?!…।؟۔])["'”’“»«)\]]*(?:\ »(?=\ ))?
      (?=\ (?:[{re.escape(_OPENERS)}—–-]\ ?){{0,3}}(?P<next>\w))
    """,
    re.VERBOSE,
)


def split_sentences(line: str, language: str) -> list[str]:
    """The sentences of a normalized line, in order; none if it is blank."""
    line = normalize(line)
    ends = [end.end() for end in _END.finditer(line) if _ends_sentence(end, language)]
    sentences = (line[start:end].strip() for start, end in pairwise([0, *ends, len(line)]))
    return [sentence for sentence in sentences if sentence]


def _ends_sentence(end: re.Match[str], language: str) -> bool:
    if end["stop"] is None:
        return True
    if end["next"].islower():
        return False
    if not end["word"].endswith(".") or end["word"].endswith(".."):
        return True
    stem = re.split("['’]", end["word"][:-1].lstrip(_OPENERS))[-1]
    always, before_numbers = _abbreviations(language_code(language))
    initials = re.fullmatch(r"(?:[^\W\d]{1,2}\.-?)+[^\W\d]", stem)  # U.S., Ph.D., J.-P.
    numbering = end.start() == 0 and stem.isdigit()
    return not (
        initials
        or numbering
        or stem in always
        or (stem in before_numbers and end["next"].isdigit())
    )


@cache
def _abbreviations(language: str) -> tuple[set[str], set[str]]:
    """Moses' non-breaking prefixes: those that always hold, and those that precede numbers."""
    from sacremoses.corpus import NonbreakingPrefixes

    entries = list(NonbreakingPrefixes().words(language))
    before_numbers = {entry.split()[0] for entry in entries if "#NUMERIC_ONLY#" in entry}
    return set(entries) - before_numbers, before_numbers
