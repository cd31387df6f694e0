"""Where the sentences of a masked paragraph end. A doubtful end is left unsplit."""

import re
from collections.abc import Iterator
from functools import cache

from nmt.line.spans import ACCELERATOR, CLOSE, MARK, OPEN, WORD

BULLETS = "•·◦‣⁃∙●○■□◆◇►★☆✓✗→⇒"
_OPENERS = f"\"'“‘„‚«»‹([¿¡{OPEN}{ACCELERATOR}"
_CLOSERS = re.escape(f"\"'”’“»«)]{CLOSE}{MARK}")
# These end nothing but sentences, and need no space after them.
_SURE = "。！？।॥۔።፧։។៕။᠃᙮"
_STOPS = ".?!…؟;\u037e"
_SURE_CLOSER = f'[」』”’）》"»){CLOSE}]'
_END = re.compile(
    rf"""[{_SURE}{_STOPS}] (?<![{_SURE}{_STOPS}].) (?:
        (?<=[{_SURE}]) [{_SURE}]*+ (?: {_SURE_CLOSER}++ (?!と|って) | (?!{_SURE_CLOSER}) )
      | (?P<doubtful>[{_STOPS}]*+) [{_CLOSERS}]*+ (?:\s»{CLOSE}*+(?=\s))?
        (?= (?: \s | (?<={MARK}) (?P<unspaced>) )
            (?P<between>[\s{re.escape(_OPENERS)}{MARK}{BULLETS}—–*-]*+) (?P<next>[\w{WORD}]) )
    )""",
    re.VERBOSE,
)
_LAST_WORD = re.compile(rf"[^\s'’{MARK}{re.escape(_OPENERS)}]*$")
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.-?)+[^\W\d]")  # U.S., Ph.D., J.-P.
_LONGEST_ABBREVIATION = 20
_SHORT = 4  # letters; such a word may be an abbreviation that no list has
# Abbreviations that Moses lacks, which matter only where a sentence may start in lower case.
_LOWER_CASE = {"etc", "approx", "incl", "esp", "vs", "cf", "ca", "no", "fig", "min", "max"}
# Languages that write an ordinal as a number and a full stop.
_ORDINAL_STOP = "bs cs da de dsb et eu fi fo hr hsb hu is lb lv nb nn no pl sk sl sr tr".split()  # noqa: SIM905


def sentence_ends(text: str, language: str, start: int = 0) -> Iterator[int]:
    """The end of each sentence from `start` on. That of the last may be left out."""
    careless = text[start : start + 1].islower()  # this writer opens without a capital
    for end in _END.finditer(text, start):
        if end["doubtful"] is None or _ends_sentence(end, language, careless):
            yield end.end()


def _ends_sentence(end: re.Match[str], language: str, careless: bool) -> bool:
    following = end["next"]
    if end[0][0] == ";" and language != "el":
        return False
    marked = any(mark in end["between"] for mark in MARK + BULLETS)
    if following.islower() and not marked and not (careless and end[0] in (".", "?", "!")):
        return False
    stop = end[0] if end["unspaced"] is None else end[0].rstrip(MARK)  # as in Mr.&nbsp;Li
    if stop != ".":
        return True
    before = end.string[max(end.start() - _LONGEST_ABBREVIATION, 0) : end.start()]
    word = _LAST_WORD.findall(before)[0]
    always, before_numbers = _abbreviations(language)
    if word.isdigit():
        return marked or len(word) > 3 or language not in _ORDINAL_STOP
    if word in always or _INITIALS.fullmatch(word):
        return marked
    if following.isdigit():  # Fig. 3
        return marked or not (word in before_numbers or (word.istitle() and len(word) <= _SHORT))
    return not (following.islower() and (word.title() in always or word in _LOWER_CASE))


@cache
def _abbreviations(language: str) -> tuple[set[str], set[str]]:
    """Moses' non-breaking prefixes: those that always hold, and those that precede numbers."""
    from sacremoses.corpus import NonbreakingPrefixes

    entries = list(NonbreakingPrefixes().words(language))
    before_numbers = {entry.split()[0] for entry in entries if "#NUMERIC_ONLY#" in entry}
    return set(entries) - before_numbers, before_numbers
