import pytest

from nmt import UserError

PAGE = """<!DOCTYPE html>
<html lang=en><head><title>{home}</title>
<meta name="description" content="{about}"><meta name="robots" content="index">
<style>p > a { color: red }</style><script>if (a<b) say("<p>hello")</script>
<body>
  <!-- a comment -->
  <P CLASS='note'>
    {open} <a href="a?b=1&c=2" title="{tip}">{this}</a> <code>rm file</code> {now}
  <ul><li translate="no">Brand <b translate="yes">{motto}</b><li>{item}</ul>
  <pre>keep this</pre><textarea>and this</textarea>
  <span class="x notranslate" title="no">Name</span><hr>
  <img src="a.png" alt="{picture}"/><input type=submit value="{send}">
  <a href="/"><div>{card}</div></a></i>
</body></html>
"""


def page(case):
    return "".join(
        part if "}" not in part else case(part.partition("}")[0]) + part.partition("}")[2]
        for part in PAGE.replace("{ color: red }", "").split("{")
    )


def test_only_what_a_reader_sees_changes(filled):
    assert filled("a.html", page(str)) == page(str.upper).replace("lang=en", 'lang="de"')
    assert "open <g1>this</g1> <g3/> now" in filled.seen


def test_a_translation_stays_text(filled):
    text = filled("a.html", "<p title='a'>b</p>", lambda _: "<script>\"'&")
    assert text == '<p title="&lt;script&gt;&quot;&#x27;&amp;">&lt;script&gt;"\'&amp;</p>'


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("<p>Tom &amp;\n  Jerry&#39;s", ["Tom & Jerry's"]),
        ("<nav><a>Home</a> | <span><a>About</a></span></nav>", ["Home", "About"]),
        ("<p><span>Click </span><b>here</b></p>", ["<g1>Click </g1><g3>here</g3>"]),
        ("<p><b><i class=icon></i> One<br>two <img></b></p>", ["One", "two"]),
        ("<p>1 &lt; 2</p><svg><text>label</text></svg>", []),
    ],
)
def test_what_the_model_is_given(filled, text, lines):
    filled("a.html", text)
    assert filled.seen == lines


def test_a_page_in_another_language_is_refused(filled):
    with pytest.raises(UserError, match="source language fr"):
        filled("a.html", '<html lang="fr"><p>Bonjour')
