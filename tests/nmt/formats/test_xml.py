import pytest

from nmt.errors import UserError
from nmt.formats import markup


def tmx(*units):
    variants = (
        "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in unit.items())
        for unit in units
    )
    return f"<tmx><body>{''.join(f'<tu>{each}</tu>' for each in variants)}</body></tmx>"


def unit(source, target, on_unit="", on_target="", more=""):
    sides = f"<source>{source}</source><target {on_target}>{target}</target>"
    return f"<trans-unit {on_unit}>{sides}{more}</trans-unit>"


def xliff(**bodies):
    files = (
        f'<file source-language="en" target-language="{tag}"><body>{body}</body></file>'
        for tag, body in bodies.items()
    )
    return f'<xliff xmlns:sdl="urn:sdl">{"".join(files)}</xliff>'


def marked(*texts):
    return "".join(f'<mrk mtype="seg" mid="{mid}">{text}</mrk>' for mid, text in texts)


def test_a_memory_gives_the_variant_asked_for_and_never_mixes_scripts(read):
    text = tmx({"en": "car", "zh-Hant": "車"}, {"en-US": "horse", "zh_TW": "馬", "zh-CN": "马"})
    assert read("a.tmx", text, ("en", "zh-TW")) == [("car", "車"), ("horse", "馬")]
    assert read("a.tmx", text, ("zh-Hans", "en")) == [("马", "horse")]
    with pytest.raises(UserError, match="several kinds of zh: zh-CN, zh-Hant, zh-TW"):
        read("a.tmx", text, ("en", "zh"))
    with pytest.raises(UserError, match=r"holds en, en-US, .* not en-GB and ja"):
        read("a.tmx", text, ("en-GB", "ja"))


def test_a_bare_tag_is_not_mixed_with_another_script(read):
    text = tmx({"en": "car", "sr": "ауто"}, {"en": "horse", "sr-Latn": "konj"})
    assert read("a.tmx", text, ("en", "sr")) == [("car", "ауто")]
    assert read("a.tmx", text, ("en", "sr-Latn")) == [("horse", "konj")]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("Tap <ph>{1}</ph>Go<ph>{2}</ph>!", "(<ph>{1}</ph>Los<ph>{2}</ph>)", ("Tap Go!", "(Los)")),
        ('<x id="a"/> of <x id="b"/>', '<x id="b"/>的<x id="a"/>', ("{1} of {2}", "{2}的{1}")),
        ("<ph>%d</ph>px", '<x equiv-text="{{n}}"/>px', ("%dpx", "{{n}}px")),
        ('Go.<x id="1"/>Now', '去<x id="1"/>吧', ("Go. Now", "去吧")),
        ('a <x ctype="lb"/>', "<ph>&lt;br/></ph> <bpt>{</bpt>b<ept>}</ept>", ("a ", " b")),
        ("a", 'b<mrk mtype="x-sdl-deleted">c</mrk><g>d</g>', ("a", "bd")),
    ],
)
def test_a_code_for_a_word_stays_and_formatting_leaves_no_trace(read, source, target, expected):
    assert read("a.xlf", xliff(de=unit(source, target))) == [expected]


@pytest.mark.parametrize("name", ["a.xlf", "a.docx.sdlxliff", "a.mqxliff", "a.xml", "export"])
def test_a_paragraph_is_paired_by_segment(read, name):
    more = f"<seg-source>{marked(*enumerate('ABCDE'))}</seg-source>"
    more += '<sdl:seg-defs><sdl:seg id="3" conf="Draft"/></sdl:seg-defs>'
    target = marked((2, "c"), (0, "a"), (1, ""), (3, "d"))
    assert read(name, xliff(de=unit("ABCDE", target, more=more))) == [("A", "a"), ("C", "c")]


def test_only_finished_translations_are_read(read):
    fuzzy = 'state="needs-review-translation" state-qualifier="fuzzy-match"'
    body = unit("a", "x", 'translate="no"') + unit("b", "x", on_target='state="needs-l10n"')
    body += unit("c", "x", on_target=fuzzy) + unit("d", "x", 'approved="yes"', fuzzy)
    body += f"""<group translate="no">{unit("e", "x")}{unit("f", "x", 'translate="yes"')}</group>"""
    body += unit("g", "x", on_target='equiv-trans="no"') + unit("h", marked((1, "x"), (2, "")))
    assert read("a.xlf", xliff(de=body)) == [("d", "x"), ("f", "x")]


def test_version_2_has_states_and_stored_codes(read):
    text = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.1" srcLang="en" trgLang="de"><file>
    <unit translate="no"><segment><source>a</source><target>a</target></segment></unit>
    <unit><originalData><data id="d">%s</data></originalData>
    <segment state="initial"><source>b</source><target>b</target></segment>
    <ignorable><source>-</source><target>-</target></ignorable>
    <segment><source>c <ph id="1" dataRef="d"/></source><target><ph id="1"/> x</target></segment>
    </unit></file></xliff>"""
    assert read("a.xlf", text) == [("c %s", "%s x")]


def test_each_part_is_taken_for_the_language_that_it_declares(read, caplog):
    text = xliff(
        da=unit("no", "nej"), de=unit("no", "nein") + unit("no", "nee", "", 'xml:lang="nl"')
    )
    assert read("a.xlf", text, ("de", "en")) == [("nein", "no")]
    assert "passed over what it holds in en to da, en to nl" in caplog.text
    with pytest.raises(UserError, match="holds en to da, en to de, en to nl, not en and sv"):
        read("a.xlf", text, ("en", "sv"))


def test_wmt_pairs_a_source_with_its_first_reference(read):
    text = """<?xml version="1.0"?><!-- 2023 --><dataset><collection>
    <doc><src lang="de"><p><seg id="1">eins</seg><seg id="2">zwei</seg></p></src>
    <hyp lang="en"><seg id="1">won</seg></hyp>
    <ref lang="en"><p><seg id="2">two</seg><seg id="1">one</seg></p></ref>
    <ref lang="en"><p><seg id="1">a</seg></p></ref></doc>
    <doc><src lang="de"><seg id="1">drei</seg></src></doc></collection></dataset>"""
    assert read("test.xml", text) == [("one", "eins"), ("two", "zwei")]


def test_a_declared_encoding_is_honoured_or_named(read):
    text = '<?xml version="1.0" encoding="{}"?>' + tmx({"en": "sweet", "de": "süß"})
    for declared in ("UTF-8", "cp850"):
        content = text.format(declared).encode(declared)
        assert read("a.tmx", content, encoding="latin1") == [("sweet", "süß")]
    with pytest.raises(UserError, match=r"not utf-8 text.*declares"):
        read("a.tmx", text.format("UTF-8").encode("latin1"))


def test_a_tree_that_would_fill_the_memory_is_refused(read, monkeypatch):
    monkeypatch.setattr(markup, "MAX_UNIT_LENGTH", 1000)
    with pytest.raises(UserError, match="no <tu> in 1,000 characters"):
        read("a.tmx", f"<tmx>{'<a/>' * 1000}</tmx>")


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.xml", "<html>a,b</html>"), ("a.md", "Yes, sir\nNo, sir\n"), ("a.mo", b"\xde\x12\x04\x95")],
)
def test_an_unknown_format_is_called_that(read, name, content):
    with pytest.raises(UserError, match="unknown format"):
        read(name, content)
