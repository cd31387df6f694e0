"""The script that a word is written in, and that a language usually is."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import regex

from nmt.text.languages import is_language, likely_script, parse_tag

_ONE_SCRIPT = dict.fromkeys(("HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "HALFWIDTH"), "CJK")
_MIXED = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hira", "Kana"], "Kore": ["Hang"]}


@cache
def script_of(letter: str) -> str:
    """The first word of its Unicode name, such as LATIN; empty for anything but a letter."""
    name = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "")
    script = name.replace("-", " ").partition(" ")[0] if letter.isalpha() else ""
    return _ONE_SCRIPT.get(script, script)


def look_swapped(sides: Sequence[Sequence[str]], langs: Sequence[str]) -> bool:
    """Whether each side is mostly in the script of the other's language, and not of its own."""
    scripts = [likely_script(parse_tag(lang)) if is_language(lang) else "" for lang in langs]
    if not all(scripts) or scripts[0] == scripts[1]:
        return False
    try:
        letters = [
            regex.compile("|".join(rf"\p{{sc={name}}}" for name in _MIXED.get(script, [script])))
            for script in scripts
        ]
    except regex.error:  # a script that Unicode does not name so
        return False
    # Latin letters turn up in any language, so lines are compared, and not letters.
    source, target = (
        [sum(bool(p.search(line)) for line in side) for p in letters] for side in sides
    )
    own, other = source[0] + target[1], source[1] + target[0]
    return source[1] >= target[1] and target[0] >= source[0] and other - own > len(sides[0]) / 2
