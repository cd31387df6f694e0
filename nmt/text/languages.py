"""Languages as people and files name them, and the scripts that are written without spaces.

A tag is a code with an optional script and region: `fr`, `pt_BR`, `zh-Hant-TW`, `sr@latin`. Names,
older codes and likely scripts come from the Unicode CLDR, through Babel.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from nmt.errors import UserError
from nmt.text.lines import normalize

_UNSPACED_SCRIPTS = {"zh": "Han", "yue": "Han", "ja": "Hiragana"}
_UNSPACED_SCRIPTS |= {"th": "Thai", "lo": "Lao", "km": "Khmer", "my": "Myanmar"}
# One such character, for the `regex` module. Stored models were tokenized with exactly this set.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_GETTEXT_SCRIPTS = {"latin": "latn", "cyrillic": "cyrl", "devanagari": "deva"}


class Language(NamedTuple):
    code: str
    script: str = ""
    region: str = ""

    def __str__(self) -> str:
        return "-".join(filter(None, self))


def language_code(tag: str) -> str:
    """The bare lower-case language of a tag: `EN`, `en-US` and `en_GB` all give `en`."""
    if not re.fullmatch(r"[A-Za-z][\w-]*", tag):
        raise UserError(f"{tag!r} is not a language code. Use one such as en or fr.")
    return re.split(r"[-_]", tag)[0].lower()


def language_pair(tags: Iterable[str]) -> tuple[str, str]:
    """The source's and the target's code, which name their files and so must differ."""
    source, target = map(language_code, tags)
    if source == target:
        raise UserError(f"Both languages are {source}. Name two different languages.")
    return source, target


@cache
def parse_tag(tag: str) -> Language:
    """A tag in its usual spelling, so that `deu`, `DE` and `de.UTF-8` are equal."""
    code, *subtags = re.split(r"[-_@]", re.sub(r"\.[^@]*", "", tag.strip().lower()))
    code, *implied = _cldr("language_aliases").get(code, code).lower().split("_")
    script = region = ""
    for subtag in (_GETTEXT_SCRIPTS.get(subtag, subtag) for subtag in implied + subtags):
        if len(subtag) == 1:  # extensions follow
            break
        if re.fullmatch(r"[a-z]{2}|\d{3}", subtag):
            region = "GB" if subtag == "uk" else subtag.upper()
        elif subtag.title() in _locale("en")["scripts"]:
            script = subtag.title()
    return Language(code, script, region)


def is_language(tag: str) -> bool:
    """Whether a tag is a real language's, unlike `src` or `lemma`."""
    return tag.lower() != "src" and parse_tag(tag).code in _locale("en")["languages"]


def named_language(label: str, langs: Sequence[str] = ()) -> Language | None:
    """The language of a tag, or of a name such as `French (France)` in English or in `langs`."""
    label = normalize(label)
    if tag := re.fullmatch(r"(\w+?)((?:[-_](?:[a-z]{2}|[a-z]{4}|\d{3}))*)", label, re.IGNORECASE):
        language = parse_tag(label)
        if language.code in (parse_tag(lang).code for lang in langs):
            return language
        # Most words of three letters are some language's code, so those need a region.
        if (len(tag[1]) == 2 or tag[2]) and is_language(label):
            return language
    languages, qualifiers = _names(tuple(langs))
    if code := languages.get(_key(label)):
        return parse_tag(code)
    name, *details = re.split(r"[(,]| - ", label)
    if not details or (")" not in label and not all(_key(d) in qualifiers for d in details)):
        return None
    if not (base := named_language(name, langs)):
        return None
    subtags = (qualifiers.get(_key(detail)) or detail.strip(" )") for detail in details)
    return parse_tag("-".join([str(base), *subtags]))


def variants_of(wanted: str, offered: Iterable[Language]) -> list[Language]:
    """Those of `offered` that serve for `wanted`: itself if it is there, or else the closest.

    A script or region that only one of two tags states is no obstacle.
    """
    asked = parse_tag(wanted)
    fitting = [language for language in offered if _agree(asked, language)]
    exact = [language for language in fitting if language == asked]
    stated = [language for language in fitting if language.script or language.region]
    return exact or stated or fitting


def one_variant(wanted: str, found: Iterable[Language], where: str) -> None:
    """Refuse to mix two scripts or regions of a language."""
    stated = sorted({language for language in found if language.script or language.region})
    if not all(_agree(a, b) for a in stated for b in stated):
        raise UserError(
            f"{where} holds several kinds of {wanted}: {', '.join(map(str, stated))}. "
            f"Name one of them, as in --langs with {stated[0]}."
        )


def unspaced_script(language: str) -> str | None:
    """The script of a language that puts no spaces between words."""
    code = language_code(language)
    return _UNSPACED_SCRIPTS.get(parse_tag(code).code if len(code) == 3 else code)


def sentence_separator(language: str) -> str:
    """What stands between two sentences. Thai and its neighbours do put a space there."""
    return "" if unspaced_script(language) in ("Han", "Hiragana") else " "


def guess_unspaced_language(text: str) -> str | None:
    """The language of a text that is written without spaces, judged by its script."""
    import regex

    if len(regex.findall(UNSPACED, text)) < len(text) / 3 or text.count(" ") > len(text) / 5:
        return None
    counts = {
        code: len(regex.findall(rf"\p{{{s}}}", text)) for code, s in _UNSPACED_SCRIPTS.items()
    }
    counts["ja"] *= 10  # Japanese may be mostly Han
    return max(counts, key=counts.__getitem__)


def _agree(a: Language, b: Language) -> bool:
    stated = zip((_script(a), a.region), (_script(b), b.region), strict=True)
    return a.code == b.code and all(x == y or not (x and y) for x, y in stated)


def _script(language: Language) -> str:
    """The script that a tag states, or that its region implies: Hant for `zh-TW`."""
    if language.script or not language.region:
        return language.script
    likely = _cldr("likely_subtags")
    tag = likely.get(f"{language.code}_{language.region}") or likely.get(language.code, "")
    return parse_tag(tag).script


def _key(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


@cache
def _names(langs: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str]]:
    """Languages by name, and scripts and regions by name."""
    codes = [parse_tag(lang).code for lang in langs]
    languages: dict[str, str] = {}
    qualifiers: dict[str, str] = {}
    for locale in filter(None, map(_locale, [*codes, "en"])):
        for tag, name in locale["languages"].items():
            code = tag.partition("_")[0]
            if len(code) == 2 or code in codes:  # rare ones have names like Male, Fang and Root
                languages[_key(name)] = tag
        for tag, name in (*locale["territories"].items(), *locale["scripts"].items()):
            qualifiers[_key(name)] = tag
    return languages, qualifiers


@cache
def _locale(code: str) -> Any:
    from babel import localedata

    return localedata.load(code) if code.isalpha() and localedata.exists(code) else None


def _cldr(table: Any) -> Any:
    from babel.core import get_global

    return get_global(table)
