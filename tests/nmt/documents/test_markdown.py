import re
from pathlib import Path

import pytest
from copying import copied, make_frontend
from markdown_it import MarkdownIt

MANUAL = sorted(Path(__file__).parents[3].glob("docs/*.md"))
# What is to be translated stands in «».
PAGE = r"""---
title: front matter
---
# «heading» #

«setext»
======

«see» [«this»](http://a.b/c_(d) "tip"), ![«alt»](a.png), <http://a.b>, `code`, $x + y$[^n].

> [!NOTE]
> - [ ] «a» **«b» _«c»_** ~~«d»~~\
>   «e» <kbd>key</kbd> <b>«f»</b> <span translate="no">name</span>

    indented code

```sh
fenced code
```

| «one» | «one» |
| --- | --: |
| `a \| b` «or» \| | 12 |

<p align="center"><img alt="«logo»" src="a.png"> «words»</p>

[^n]: «note»

[label]: http://a.b "title"
[label]: http://given.twice
"""


def page(case):
    return re.sub("«(.*?)»", lambda match: case(match[1]), PAGE)


def structure(text):
    tokens = MarkdownIt().enable("table").parse(text)
    kept = (
        t for block in tokens for t in block.children or () if t.type not in ("text", "softbreak")
    )
    blocks = [(t.type, t.content * (t.type != "inline")) for t in tokens]
    return blocks, sorted((t.type, str(t.attrs), t.content * (t.type != "image")) for t in kept)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_the_words_change(filled, end):
    assert filled("a.md", page(str).replace("\n", end)) == page(str.upper).replace("\n", end)


def test_a_link_whose_text_was_its_label_keeps_its_target(filled):
    text = filled("a.md", "see [it] and\n[it][]\n\n[it]: a.html\n", str)
    assert text == "see [it][it] and [it][it]\n\n[it]: a.html\n"


@pytest.mark.parametrize(
    "output", ["1. Mai", "# a", "- a", "a *b* `c`", "[a](b) <i>", "a | b", "&amp; \\!", "---"]
)
@pytest.mark.parametrize("text", ["word", "# word", "| word |\n| - |", "> - word"])
def test_a_translation_stays_text(filled, text, output):
    result = filled("a.md", text, lambda _: output)
    assert structure(result) == structure(text)
    tokens = MarkdownIt().enable("table").parse(result)
    assert [child.content for token in tokens for child in token.children or ()] == [output]


def test_emphasis_that_would_not_be_read_gets_a_space(filled):
    assert filled("a.md", "a _b_ c", lambda _: "x<g1>y</g1>z") == "x _y_ z"


@pytest.mark.parametrize("path", MANUAL, ids=lambda p: p.name)
def test_the_manual_keeps_its_structure(filled, path):
    frontend, text = make_frontend(), path.read_text("utf-8")
    result = filled("a.md", text, lambda line: copied(frontend, line))
    assert structure(result) == structure(text)
    assert all(outcome.written for outcome in filled.document.outcomes)
