"""Languages as people and files name them, and the scripts that are written without spaces.

A tag is a code with an optional script and region: `fr`, `pt_BR`, `zh-Hant-TW`, `sr@latin`. Names,
older codes and likely scripts come from the Unicode CLDR, through Babel.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from nmt.errors import UserError
from nmt.text.lines import normalize

_UNSPACED_SCRIPTS = {"zh": "Han", "yue": "Han", "ja": "Hiragana"}
_UNSPACED_SCRIPTS |= {"th": "Thai", "lo": "Lao", "km": "Khmer", "my": "Myanmar"}
# One such character, for the `regex` module. Stored models were tokenized with exactly this set.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LONGEST_NAME = 80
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


@lru_cache(maxsize=1_000)
def parse_tag(tag: str) -> Language:
    """A tag in its usual spelling, so that `deu`, `DE` and `de.UTF-8` are equal."""
    code, *subtags = re.split(r"[-_@]", re.sub(r"\.[^@]*", "", tag.strip().lower()))
    code, *implied = _cldr("language_aliases").get(code, code).lower().split("_")
    code = "nb" if code == "no" else code  # in practice, Norwegian means Bokmål
    script = region = ""
    for subtag in (_GETTEXT_SCRIPTS.get(subtag, subtag) for subtag in implied + subtags):
        if len(subtag) == 1:  # extensions follow
            break
        if re.fullmatch(r"[a-z]{2}|\d{3}", subtag):
            region = "GB" if subtag == "uk" else subtag.upper()
        elif subtag.title() in _locale("en")["scripts"]:
            script = subtag.title()
    return Language(code, script, region)


def language_name(code: str) -> str:
    """In English; or the code itself, for one such as `lemma`."""
    return _locale("en")["languages"][parse_tag(code).code] if is_language(code) else code


def is_language(tag: str) -> bool:
    """Whether a tag is a real language's, unlike `src` or `lemma`."""
    return tag.lower() != "src" and parse_tag(tag).code in _locale("en")["languages"]


def named_language(label: str, langs: Sequence[str] = ()) -> Language | None:
    """The language of a tag, or of a name such as `French (France)` in English or in `langs`."""
    if len(label := normalize(label)) > _LONGEST_NAME:
        return None
    if tag := re.fullmatch(r"([^\W_]+)((?:[-_][a-z\d]{2,4})*)", label, re.IGNORECASE):
        language, wanted = parse_tag(label), [parse_tag(lang).code for lang in langs]
        # Most words of three letters are some language's code, so those need a region.
        known = tag[1].lower() in _locale("en")["languages"] and (len(tag[1]) == 2 or tag[2])
        understood = str(language).count("-") >= len(re.findall("[-_]", label))  # not `en_note`
        if understood and (known or language.code in wanted):
            return language
    languages, qualifiers = _names(tuple(langs))
    if code := languages.get(_key(label)):
        return parse_tag(code)
    label = unicodedata.normalize("NFKC", label)  # for full-width brackets
    name, *details = re.split(r"[(,]| - ", label)
    if not details or (")" not in label and not all(_key(d) in qualifiers for d in details)):
        return None
    if not (base := named_language(name, langs)):
        return None
    subtags = (qualifiers.get(_key(detail)) or detail.strip(" )") for detail in details)
    return parse_tag("-".join([str(base), *subtags]))


def named_pair(name: str, langs: Sequence[str]) -> tuple[str, str] | None:
    """The two codes in a name such as `news.de-en.tsv`, `deen.csv` or `German_to_English.txt`."""
    source, target = (parse_tag(lang).code for lang in langs)
    either = f"({re.escape(source)}|{re.escape(target)})"
    name = re.sub(rf"(?<![a-z]){either}2?{either}(?![a-z])", r"\1-\2", name.lower())
    named = (named_language(word, langs) for word in re.findall(r"[^\W_]+", name))
    codes = [language.code if language else "" for language in named]
    for gap in (1, 2):  # a region, or `to`, may stand between them
        for pair in zip(codes, codes[gap:], strict=False):
            if {*pair} == {source, target}:
                return pair
    for first, second in re.findall(r"(?<![^._])([a-z]{2})[-_]([a-z]{2})(?![^._])", name):
        # `pt-br` is Brazil's Portuguese, not Portuguese and Breton.
        spoken = _cldr("territory_languages").get(second.upper(), {})
        local = any(x[:2] == first and use["official_status"] for x, use in spoken.items())
        if not local and first != second and all(map(is_language, (first, second, *langs))):
            return first, second
    return None


def choose_variants(wanted: str, offered: Iterable[Language], where: object) -> list[Language]:
    """Those of `offered` that serve for `wanted`, the closest first. Two that differ are refused.

    A script or region that only one of two tags states is no obstacle.
    """
    asked = parse_tag(wanted)
    fitting = sorted({language for language in offered if _agree(asked, language)}, reverse=True)
    fitting.sort(key=asked.__ne__)
    if asked in fitting or any(asked[1:]):  # beside `zh-TW`, a bare `zh` is Simplified
        fitting = [
            language for language in fitting if likely_script(language) == likely_script(fitting[0])
        ]
    if not all(_agree(a, b) for a in fitting for b in fitting):
        kinds = sorted(str(language) for language in fitting if any(language[1:]))
        raise UserError(
            f"{where} holds several kinds of {wanted}: {', '.join(kinds)}. "
            f"Name one of them in --langs, such as {kinds[0]}."
        )
    return fitting


def closest_variant(wanted: str, offered: Collection[Language], where: object) -> Language | None:
    """The one to take of several columns or files."""
    if (asked := parse_tag(wanted)) in offered:
        return asked
    return next(iter(choose_variants(wanted, offered, where)), None)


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
    scripts = not (any(a[1:]) and any(b[1:])) or likely_script(a) == likely_script(b)
    return a.code == b.code and scripts and (a.region == b.region or not (a.region and b.region))


def likely_script(language: Language) -> str:
    """The script that a tag states, or else the likely one: Hant for `zh-TW`."""
    likely = _cldr("likely_subtags")
    tag = likely.get(f"{language.code}_{language.region}") or likely.get(language.code, "")
    return language.script or parse_tag(tag).script


def _key(name: str) -> str:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name.casefold()))
    return " ".join(re.findall(r"[^\W_]+", unaccented))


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
