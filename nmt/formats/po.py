"""Gettext catalogues. Fuzzy, obsolete and untranslated entries are left out."""

import gettext
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from nmt.formats.reading import Declared, Pair, Reading, in_languages
from nmt.text.languages import is_language, named_language, parse_tag
from nmt.text.lines import declared_encoding, decode, read_bytes, text_encoding

MAX_ENTRIES = 500_000  # each takes about a kilobyte of memory
CHARSET = rb'(?i)(?:"|\\n)Content-Type:[^\n]*?charset=([\w.:-]+)'
_COMMENT = re.compile(rb"(?m)^#[^\r\n\x80-\xff]*+[\x80-\xff][^\r\n]*")
_STRING = re.compile(r'"((?>(?:[^"\\\n]++|\\[\s\S])*))"')
STATEMENT = re.compile(
    rf"""
    (?P<keyword> msgctxt | msgid_plural | msgid | msgstr (?:\s*\[\s*\d+\s*\])? | domain )
    (?P<strings> (?>(?:\s*{_STRING.pattern})+) )
    | (?P<comment> \#.* ) | \S.*
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|[\s\S])")
COUNTS = (*range(2, 22), 100, 1_000_000)  # enough to reach each plural form of any language


def read(path: Path, reading: Reading) -> Iterator[Pair]:
    catalogue = load(path, reading.encoding)
    header = {key.strip().lower(): value for key, value in catalogue.metadata.items()}
    tags, forms = _languages(header, path, reading), _plural_forms(header.get("plural-forms", ""))
    entries = (e for e in catalogue if e.msgid and not (e.fuzzy or e.obsolete))
    return in_languages(((tags, pair) for e in entries for pair in _pairs(e, forms)), path, reading)


def load(path: Path, encoding: str) -> Any:
    declared = declared_encoding(path, CHARSET)
    charset = declared or encoding
    content = b"".join(read_bytes(path))
    if declared:  # gettext does not hold comments to it, and names in them are often older
        codec = text_encoding(declared).codec_info.name
        content = _COMMENT.sub(lambda m: m[0].decode(codec, "ignore").encode(codec), content)
    text = "".join(decode([content], str(path), charset, declared=bool(declared)))
    return parse(text, path, charset)


def parse(text: str, path: Path, charset: str) -> Any:
    """The text as a `polib.POFile`. polib takes only the usual layout, so it is given that."""
    import polib

    if text.count("msgid") > MAX_ENTRIES:
        raise UserError(f"{path} has over {MAX_ENTRIES:,} entries. Split it.")
    text = re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", re.sub("\r\n?", "\n", text))

    def usual(match: re.Match[str]) -> str:
        try:
            return _usual_layout(match, charset)
        except ValueError as error:
            line = text.count("\n", 0, match.start()) + 1
            raise UserError(f"{path}, line {line}: {error}") from None

    laid_out = STATEMENT.sub(usual, text).rstrip()
    if laid_out.rpartition("\n")[2].lstrip().startswith(("msgid", "msgctxt")):
        raise UserError(f"{path}: its last entry has no msgstr. Is the file cut short?")
    try:
        # polib loses the last entry after some comments, but not after this one.
        return polib.pofile(f"{laid_out}\n#\n", encoding="utf-8")
    except (OSError, KeyError) as error:
        raise UserError(f"{path} is not a valid PO file: {error}") from None


def _usual_layout(match: re.Match[str], charset: str) -> str:
    """One statement on one line, with the escapes that polib lacks resolved."""
    if comment := match["comment"]:
        known = re.match(r'#(?:[ ,.:] |[|~]+ (?:msg\w+(?:\[\d\])? +)?".*"$|$)', comment)
        return comment if known else re.sub(r"^#([,.:]?)", r"#\1 ", comment)
    if not match["keyword"]:
        raise ValueError(
            f"{match[0][:40]!r} is not a PO keyword with a closed string, or a comment."
        )
    if match["keyword"] == "domain":
        return ""
    text = "".join(_ESCAPE.sub(_resolved, string) for string in _STRING.findall(match["strings"]))
    if re.search("[\udc80-\udcff]", text):
        codec = text_encoding(charset).codec_info.name
        text = text.encode(codec, "surrogateescape").decode(codec)
    # Blank lines keep the numbers in polib's messages right.
    followed = match.string[match.end() : match.end() + 1] != "\n"
    keyword = "".join(match["keyword"].split())
    return f'{keyword} "{text}"' + "\n" * (match[0].count("\n") + followed)


def _resolved(escape: re.Match[str]) -> str:
    if not (escape[1] or escape[2]):
        return {"\\a": "\a", "\\\n": ""}.get(escape[0], escape[0])
    byte = int(escape[1] or escape[2], 8 if escape[1] else 16) % 256
    if (chr(byte).isspace() and byte < 128) or not byte:
        return "\\n" if byte == 10 else " "
    return "\\" * (byte in b'"\\') + bytes([byte]).decode("ascii", "surrogateescape")


def declared_languages(header: dict[str, str]) -> Declared:
    source, target = header.get("x-source-language"), header.get("language")
    target = target if target not in ("", "LANGUAGE") else None
    return source, target or header.get("x-language") or header.get("x-poedit-language")


def _languages(header: dict[str, str], path: Path, reading: Reading) -> Declared:
    """As the header says. If it does not, the file's place or its team may show the direction."""
    source, target = declared_languages(header)
    hints = [header.get("language-team", "").partition("<")[0], *path.name.split(".")[::-1]]
    locale = path.parts[-3:-2] if path.parent.name == "LC_MESSAGES" else ()
    hints += locale
    wanted = [parse_tag(lang).code for lang in reading.langs]
    hinted = (named_language(hint, reading.langs) for hint in hints)
    hint = next((x.code for x in hinted if x and x.code in wanted), None)
    if target and not source and parse_tag(target).code == "en" and hint not in (None, "en"):
        raise UserError(
            f"{path} declares the language {target}, but its name or team is {hint}. "
            "Correct its Language header, or add X-Source-Language."
        )
    placed = next((name for name in locale if is_language(name)), None)
    return source, target or hint or placed


def _plural_forms(rule: str) -> tuple[int, list[int]]:
    """The index of the form for one, and of those for more."""
    with suppress(ValueError, ArithmeticError):  # such as a template's `plural=EXPRESSION`
        form = gettext.c2py(re.sub(r".*plural\s*=|;.*", "", rule, count=2))
        return form(1), list(dict.fromkeys(map(form, COUNTS)))
    return 0, [1]


def _pairs(entry: Any, forms: tuple[int, list[int]]) -> Iterator[Pair]:
    """Arabic says `two doors` in one word, so a form must have the placeholders of its source."""
    if not entry.msgid_plural:
        yield entry.msgid, entry.msgstr
        return
    for source, indices in ((entry.msgid, forms[:1]), (entry.msgid_plural, forms[1])):
        targets = (entry.msgstr_plural.get(index, "") for index in indices)
        fitting = (t for t in targets if t and all(t.count(c) == source.count(c) for c in "%{"))
        yield source, next(fitting, "")
