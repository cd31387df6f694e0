"""Gettext catalogues and templates. Empty translations are filled, and marked fuzzy."""

import gettext
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

from nmt.documents.units import (
    Edit,
    Langs,
    Part,
    Source,
    Translate,
    Unit,
    Unreadable,
    check_languages,
    edited,
    joined,
    line_end,
)
from nmt.errors import UserError
from nmt.formats.po import CHARSET, COUNTS, STATEMENT, declared_languages, parse
from nmt.text.lines import text_encoding

DECLARATION = CHARSET
_WIDTH = 77  # within the quotes, as gettext wraps
_MAX_FORMS = 20


@dataclass
class _Place:
    """Where an entry's statements are."""

    comments: list[re.Match[str]]
    statements: dict[str, re.Match[str]] = field(default_factory=dict)  # by keyword

    @property
    def start(self) -> int:
        return next(iter(self.statements.values())).start()

    @property
    def end(self) -> int:
        return next(reversed(self.statements.values())).end()


def fill(file: Source, langs: Langs, translate: Translate) -> str:
    text, catalogue = file.text, parse(*file)
    header = {key.strip().lower(): value for key, value in catalogue.metadata.items()}
    check_languages(*declared_languages(header), langs)
    places, newline = list(_places(text)), line_end(text)
    entries = [entry for entry in catalogue if entry.msgid and not entry.obsolete]
    messages = [place for place in places if not _is_blank(place.statements["msgid"])]
    fields = {} if declared_languages(header)[1] else {"Language": langs[1]}
    forms = _forms(header.get("plural-forms", ""))
    if not forms and any(entry.msgid_plural for entry in entries):
        fields["Plural-Forms"] = _usual_rule(declared_languages(header)[1] or langs[1])
        forms = _forms(fields["Plural-Forms"])
    if re.search("(?i)charset=(?:charset|(?:us-)?ascii)|^$", header.get("content-type", "")):
        fields["Content-Type"] = "text/plain; charset=UTF-8"
    gaps = [
        (entry, place, keyword, source)
        for entry, place in zip(entries, messages, strict=True)
        for keyword, source in _sources(entry, forms)
        if keyword not in place.statements or _is_blank(place.statements[keyword])
    ]
    units = [
        Unit(place.start, place.end, [source], partial(_checked, source, entry.flags))
        for entry, place, _, source in gaps
    ]
    edits, marked = list(_header_edits(places, fields, newline)), set()
    for (entry, place, keyword, _), new in zip(gaps, translate(text, units), strict=True):
        statement = _statement(keyword, new.text if new else "", newline)
        if old := place.statements.get(keyword):
            edits += [Edit(*old.span(), statement)] if new else []
        else:
            edits.append(Edit(place.end, place.end, newline + statement))
        if new and not entry.fuzzy and place.start not in marked:
            marked.add(place.start)
            edits += _marked_fuzzy(place, newline), *_without_surplus(place, len(forms))
    return edited(text, edits)


def encoded(text: str) -> bytes:
    """In the header's charset. If that lacks a letter, the catalogue is made UTF-8."""
    if not (found := re.search(CHARSET.decode(), text)):
        return text.encode()
    try:
        return text.encode(text_encoding(found[1]).codec_info.name)
    except (UnicodeEncodeError, UserError):
        return edited(text, [Edit(*found.span(1), "UTF-8")]).encode()


def _places(text: str) -> Iterator[_Place]:
    comments: list[re.Match[str]] = []
    place = None
    for match in STATEMENT.finditer(text.replace("\r\n", " \n").replace("\r", "\n")):
        keyword = "".join((match["keyword"] or "").split())
        if match["comment"]:
            comments = [] if match[0].startswith("#~") else [*comments, match]
        elif keyword != "domain":
            if not place or (keyword in ("msgctxt", "msgid") and "msgid" in place.statements):
                yield from filter(None, [place])
                place = _Place(comments)
            place.statements[keyword], comments = match, []
    yield from filter(None, [place])


def _is_blank(statement: re.Match[str]) -> bool:
    return not re.sub(r'\s*""', "", statement["strings"])


def _forms(rule: str) -> list[set[int]]:
    """The counts, among some that are tried, that take each plural form. Empty for a bad rule."""
    found = re.search(r"nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=([^;]*)", rule)
    with suppress(ValueError, ArithmeticError):
        if found and int(found[1]) <= _MAX_FORMS:
            form = gettext.c2py(found[2])
            return [{n for n in (1, *COUNTS) if form(n) == i} for i in range(int(found[1]))]
    return []


def _usual_rule(language: str) -> str:
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    try:
        return get_plural(language.replace("-", "_")).plural_forms
    except (ValueError, UnknownLocaleError):
        raise Unreadable("has plurals, but no Plural-Forms header. Add one.") from None


def _sources(entry: Any, forms: Sequence[set[int]]) -> Iterator[tuple[str, str]]:
    """Each translation's keyword and source. `One file` cannot serve a form that also counts 21."""
    if not entry.msgid_plural:
        yield "msgstr", entry.msgid
        return
    counted = len(forms) > 1 and _signs(entry.msgid) == _signs(entry.msgid_plural)
    for index, counts in enumerate(forms):
        singular = counts == {1} or (1 in counts and counted)
        yield f"msgstr[{index}]", entry.msgid if singular else entry.msgid_plural


def _signs(text: str) -> Counter[str]:
    return Counter(re.findall("[%{}]", text.replace("%%", "")))


def _checked(source: str, flags: Sequence[str], parts: Sequence[Part]) -> str | None:
    """In a format string, a stray sign would stop the program that prints it."""
    text = joined(parts)
    formatted = any(flag.endswith("-format") and not flag.startswith("no-") for flag in flags)
    return None if formatted and _signs(text) != _signs(source) else text


def _statement(keyword: str, text: str, newline: str) -> str:
    import polib

    lines = [polib.escape(line) for line in re.findall(r".*\n|.+", text)]
    if len(lines) > 1 or len(keyword + "".join(lines)) >= _WIDTH:
        wrap = partial(textwrap.wrap, width=_WIDTH, drop_whitespace=False, break_long_words=False)
        lines = ["", *(part for line in lines for part in wrap(line))]
    return f"{keyword} " + newline.join(f'"{line}"' for line in lines or [""])


def _marked_fuzzy(place: _Place, newline: str) -> Edit:
    for comment in place.comments:
        if comment[0].startswith("#,"):
            return Edit(comment.start() + 1, comment.start() + 1, ", fuzzy")
    at = next((x.start() for x in place.comments if x[0].startswith("#|")), place.start)
    return Edit(at, at, f"#, fuzzy{newline}")


def _without_surplus(place: _Place, forms: int) -> Iterator[Edit]:
    """A template has two empty plural forms, even for a language with one."""
    for (_, before), (keyword, statement) in pairwise(place.statements.items()):
        if keyword.endswith("]") and int(keyword[7:-1]) >= forms and _is_blank(statement):
            yield Edit(before.end(), statement.end(), "")


def _header_edits(places: Sequence[_Place], fields: dict[str, str], newline: str) -> Iterator[Edit]:
    """Give a template the fields without which its translations could not be read."""
    lines = {key: f"{key}: {value}\\n" for key, value in fields.items()}
    headers = (p.statements for p in places if p.statements.keys() == {"msgid", "msgstr"})
    header = next((each["msgstr"] for each in headers if _is_blank(each["msgid"])), None)
    if not header:
        strings = (f'"{line}"' for line in lines.values())
        yield Edit(0, 0, newline.join(['msgid ""', 'msgstr ""', *strings, "", ""]))
        return
    for key, line in lines.items():
        pattern = re.compile(rf'(?i)(?:(?<=")|(?<=\\n)){key}:[^\\]*(?:\\n)?(?<!")')
        if old := pattern.search(header.string, *header.span()):
            yield Edit(*old.span(), line)
        else:
            yield Edit(header.end(), header.end(), f'{newline}"{line}"')
