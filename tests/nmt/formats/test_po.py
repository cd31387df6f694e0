import pytest

from nmt.errors import UserError
from nmt.formats import po

ENTRY = 'msgid "Size"\nmsgstr "Größe"\n'
PAIRS = [("Size", "Größe")]


def header(*fields):
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{field}\\n"\n' for field in fields) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        header("PO-Revision-Date: last Tuesday", "Language: de_AT.UTF-8") + ENTRY,
        header("Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;", "Language: ") + ENTRY,
        header("Content-Type: text/plain; charset=CHARSET", "Language: German") + ENTRY,
        ENTRY + '\n#, fuzzy\n#~| msgid "a"\n#~ msgid "b"\n#~ msgstr "c"\n',
        '#, fuzzy\n#~ msgid "b"\n#~ msgstr "c"\n\n' + ENTRY,
        '#,fuzzy\nmsgid "b"\nmsgstr "c"\n#note\n#:a.c:1\n' + ENTRY + "#:\n",
        b"# Ren\xe9\n" + (header("Content-Type: text/plain; charset=UTF-8") + ENTRY).encode(),
        'domain "app"\nmsgid\n  "Si" "ze" msgstr"Grö\\\nße" # checked\n',
        'msgid "\\x53" "i\\172e"\nmsgstr "Gr\\303" "\\266\\xc3\\x9f" "e"',
        "# a\u2028b\x0cc\r\n" + ENTRY.replace("\n", "\r\n"),
    ],
)
def test_whatever_gettext_accepts_is_read(read, text):
    assert read("a.po", text) == PAIRS


def test_an_escaped_backslash_starts_no_escape(read):
    assert read("a.po", r'msgid "C:\\101\42" msgstr "\134n"') == [('C:\\101"', "\\n")]


@pytest.mark.parametrize(("charset", "word"), [("KOI8-R", "Размер"), ("Shift_JIS", "表")])
def test_the_declared_charset_is_used(read, charset, word):
    text = header(f"Content-Type: text/plain; charset={charset}") + ENTRY.replace("Größe", word)
    assert read("a.po", text.encode(charset), encoding="latin1") == [("Size", word)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (header("Language: de", "X-Source-Language: es") + ENTRY, "holds es to de, not en and de"),
        (header("X-Poedit-Language: Danish") + ENTRY, "holds Danish"),
        (ENTRY + 'msgid "a"\n"b\nmsgstr "c"', "line 4"),
        ('msgid ""\n"a"\nmsgstr "b"\nmsgstr "c"\n', "line 4"),
        (ENTRY + 'msgid "cut short"\n', "no msgstr"),
        (header("Language: en_US", "Language-Team: German <>") + ENTRY, "en_US, but .* is de"),
        (ENTRY * 11, "over 10 entries"),
    ],
)
def test_a_faulty_catalogue_is_refused_with_the_cause(read, monkeypatch, text, message):
    monkeypatch.setattr(po, "MAX_ENTRIES", 10)
    with pytest.raises(UserError, match=message):
        read("a.po", text)


@pytest.mark.parametrize("name", ["de.po", "app.de_CH.po", "de/LC_MESSAGES/app.po"])
def test_without_a_header_the_name_gives_the_direction(read, name):
    assert read(name, ENTRY, ("de", "en")) == [("Größe", "Size")]


@pytest.mark.parametrize(
    ("rule", "forms", "expected"),
    [
        ("n==1 ? 0 : n==2 ? 1 : 2", ["one", "a pair", "%d many"], ["one", "%d many"]),
        ("0", ["%d any"], ["%d any"]),
        ("n/0", ["one", "%d many"], ["one", "%d many"]),
    ],
)
def test_a_plural_form_has_the_placeholders_of_its_source(read, rule, forms, expected):
    text = header(f"Plural-Forms: nplurals={len(forms)}; plural={rule};")
    text += 'msgid "A day"\nmsgid_plural "%d days"\n'
    text += "".join(f'msgstr [{i}] "{form}"\n' for i, form in enumerate(forms))
    assert read("a.po", text) == [("%d days" if "%" in t else "A day", t) for t in expected]
