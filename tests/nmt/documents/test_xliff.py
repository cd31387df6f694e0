import pytest

from nmt import UserError
from nmt.formats import xliff
from nmt.formats.reading import Reading

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
SEGMENTS = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
SEGMENTED = f"<source>One. Two.</source><seg-source>{SEGMENTS.format('One.', 'Two.')}</seg-source>"


def version_1(content, unit="", languages="source-language='en' target-language='de-CH'"):
    return (
        '<?xml version="1.0"?>\r\n<!-- é -->\r\n'
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file {languages}><body><group><trans-unit id="1"{unit}>{content}</trans-unit></group>'
        "</body></file></xliff>"
    )


def version_2(content, languages='srcLang="en" trgLang="de"'):
    return (
        f'<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" version="2.0" {languages}>'
        f'<x:file id="f"><x:unit id="1">{content}</x:unit></x:file></x:xliff>'
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<source>Go</source><target/>", f"<source>Go</source><target {REVIEW}>GO</target>"),
        (
            "\n  <source>Go</source>\n  <note>Hi</note>",
            f"\n  <source>Go</source>\n  <target {REVIEW}>GO</target>\n  <note>Hi</note>",
        ),
        (
            "<source>Go</source><target state='new'>Go</target>",
            f"<source>Go</source><target {REVIEW}>GO</target>",
        ),
        (
            "<source><![CDATA[a <b> & é]]></source>",
            f"<source><![CDATA[a <b> & é]]></source><target {REVIEW}>A &lt;b&gt; &amp; É</target>",
        ),
        (SEGMENTED, f"{SEGMENTED}<target {REVIEW}>{SEGMENTS.format('ONE.', 'TWO.')}</target>"),
        (
            f"{SEGMENTED}<target>{SEGMENTS.format('Eins.', '')}</target>",
            f"{SEGMENTED}<target {REVIEW}>{SEGMENTS.format('Eins.', 'TWO.')}</target>",
        ),
    ],
)
def test_what_is_missing_is_filled_and_nothing_else_changes(filled, before, after):
    assert filled("a.xlf", version_1(before)) == version_1(after)


@pytest.mark.parametrize(
    "text",
    [
        version_1("<source>Go</source><target state='new'>Geh</target>"),
        version_1("<source>OK</source><target>OK</target>"),
        version_1("<source>Go</source><target state='final'/>"),
        version_1("<source>Go</source>", unit=" translate='no'"),
        version_1("<source>Go</source>").replace("<group>", "<group translate='no'>"),
    ],
)
def test_what_is_translated_or_forbidden_is_left(filled, text):
    assert filled("a.xlf", text) == text


def test_inline_codes_move_with_their_words(filled):
    bold = '<bpt id="2">&lt;b></bpt>now<ept id="2">&lt;/b></ept>'
    source = f'<source>Save <g id="1">it</g> {bold} as <x id="3"/> &lt;g1></source>'
    text = filled("a.xlf", version_1(source), lambda _: "<gg3>now</gg3> <gg5/> <gg1>es</gg1> <g1>")
    assert filled.seen == ["Save <gg1>it</gg1> <gg3>now</gg3> as <gg5/> <g1>"]
    assert f'>{bold} <x id="3"/> <g id="1">es</g> &lt;g1&gt;</target>' in text


@pytest.mark.parametrize("output", ["<g1>a</g1>", "</g1>a<g1> <g3/>", "<g1>a</g1><g3/><g3/>"])
def test_a_unit_whose_codes_come_back_wrong_is_left(filled, output):
    text = version_1('<source>Save <g id="1">it</g> as <x id="2"/></source>')
    assert filled("a.xlf", text, lambda _: output) == text


def test_version_2_and_its_suggestions_are_not_read_as_approved(filled, tmp_path):
    source = 'Use <x:pc id="1">it</x:pc>, <x:mrk id="m" translate="no">Bob</x:mrk>'
    rest = "<x:ignorable><x:source> </x:source></x:ignorable>"
    rest += '<x:segment state="final"><x:source>Go</x:source><x:target>Geh</x:target></x:segment>'
    before = f"<x:segment><x:source>{source}</x:source></x:segment>{rest}"
    text = filled("a.xlf", version_2(before, 'srcLang="en"'))
    assert text == version_2(
        f'<x:segment state="translated" subState="nmt:mt-suggestion"><x:source>{source}</x:source>'
        f"<x:target>{source.replace('Use', 'USE').replace('>it', '>IT')}</x:target></x:segment>"
        + rest
    )
    (tmp_path / "b.xlf").write_text(text)
    assert list(xliff.read(tmp_path / "b.xlf", Reading(("en", "de")))) == [("Go", "Geh")]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "iso-8859-1"])
def test_the_encoding_is_kept(filled, encoding):
    declared = f'"1.0" encoding="{encoding.removesuffix("-sig")}"'
    text = version_1("<source>Door</source>").replace('"1.0"', declared)
    result = filled("a.xlf", text, lambda _: "Tür 門", encoding=encoding)
    assert ("Tür &#38272;" if "iso" in encoding else "Tür 門") in result
    assert filled.document.content[:4] == text.encode(encoding)[:4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (version_2("", 'srcLang="en" trgLang="fr"'), "a.xlf has the target language fr"),
        (version_1("", languages="source-language='ja'"), "source language ja"),
        (version_1("<source>"), "not valid XML"),
        ("<tmx/>", "not XLIFF"),
        ('<!DOCTYPE xliff [<!ENTITY a SYSTEM "b.txt">]><xliff>&a;</xliff>', "entity"),
        (version_1("<g>" * 300), "nested over"),
    ],
)
def test_refusals(filled, text, message):
    with pytest.raises(UserError, match=message):
        filled("a.xlf", text)
