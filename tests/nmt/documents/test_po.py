import shutil
import subprocess

import polib
import pytest

from nmt import UserError

HEADER = 'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
BEFORE = r"""
# A note.
#: main.c:10
#, c-format
#| msgid "Old"
msgctxt "menu"
msgid "Open %s\n"
msgstr ""

msgid  "Done"
msgstr "Fer"
"tig"

#, fuzzy
msgid "Draft"
msgstr "Entwurf"

#~ msgid "Gone"
#~ msgstr ""

#| msgid "Older"
msgid "  Say \"one\"\nand two"
msgstr ""
""
"""
AFTER = (
    BEFORE.replace("#, c-format", "#, fuzzy, c-format")
    .replace('%s\\n"\nmsgstr ""', '%s\\n"\nmsgstr "OPEN %s\\n"')
    .replace('#| msgid "Older"', '#, fuzzy\n#| msgid "Older"')
    .replace('msgstr ""\n""\n', 'msgstr ""\n"  SAY \\"ONE\\"\\n"\n"AND TWO"\n')
)
PLURAL = '\n#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
TEMPLATE = r"""#, fuzzy
msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_empty_entries_change_and_they_become_fuzzy(filled, end):
    before, after = ((HEADER + text).replace("\n", end) for text in (BEFORE, AFTER))
    assert filled("a.po", before) == after
    assert filled("a.po", after) == after
    assert filled.seen == []


@pytest.mark.parametrize("header", [TEMPLATE, ""])
@pytest.mark.parametrize(
    ("language", "forms"),
    [("de", ["ONE FILE", "%d FILES"]), ("ru", ["%d FILES"] * 3), ("zh", ["%d FILES"])],
)
def test_a_template_gets_a_header_and_the_languages_plural_forms(
    filled, tmp_path, header, language, forms
):
    text = filled("a.pot", header + PLURAL, langs=("en", language))
    catalogue = polib.pofile(text)
    assert list(catalogue[0].msgstr_plural.values()) == forms
    assert catalogue.metadata["Language"] == language
    assert catalogue.metadata["Content-Type"] == "text/plain; charset=UTF-8"
    if shutil.which("msgfmt"):
        command = ["msgfmt", "--check", "--use-fuzzy", "-o", tmp_path / "a.mo", "-"]
        subprocess.run(command, input=text.encode(), check=True)


def test_a_plural_form_that_is_there_stays(filled):
    text = filled("a.po", HEADER + PLURAL.replace('[0] ""', '[0] "Eine Datei"'))
    assert polib.pofile(text)[0].msgstr_plural == {0: "Eine Datei", 1: "%d FILES"}


def test_a_translation_that_would_break_a_format_string_is_left_out(filled):
    text = HEADER + '\n#, c-format\nmsgid "%d percent"\nmsgstr ""\n'
    assert filled("a.po", text, lambda line: "%d %") == text
    assert [(each.line, each.written) for each in filled.document.outcomes] == [(7, False)]


def test_a_wrapped_sentence_is_translated_whole_and_wrapped_again(filled):
    message = "This sentence is too long for the width of a\\nterminal, and so it was wrapped."
    text = filled("a.po", f'{HEADER}\nmsgid "{message}"\nmsgstr ""\n')
    assert filled.seen == [message.replace("\\n", " ")]
    assert polib.pofile(text)[0].msgstr == message.replace("\\n", "\n").upper()


@pytest.mark.parametrize(("word", "charset"), [("Tür", "ISO-8859-2"), ("門", "UTF-8")])
def test_the_charset_changes_only_if_it_lacks_a_letter(filled, word, charset):
    text = HEADER.replace("UTF-8", "ISO-8859-2") + '\nmsgid "Door é"\nmsgstr ""\n'
    filled("a.po", text, lambda line: word, encoding="iso-8859-2")
    result = filled.document.content.decode(charset)
    assert f"charset={charset}" in result
    assert f'msgid "Door é"\nmsgstr "{word}"' in result


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER.replace(": de", ": fr_CA"), "a.po has the target language fr_CA"),
        (HEADER + '"X-Source-Language: ja\\n"\n', "source language ja"),
        (HEADER + '\nmsgid "Cut', "a.po, line 6"),
    ],
)
def test_refusals(filled, text, message):
    with pytest.raises(UserError, match=message):
        filled("a.po", text)
