"""Whatever a model writes, spans and numbers come out once, and tags come out well nested."""

import random
import re
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import copying
import numpy as np
import pytest
from toys import toy_model

from nmt import Glossary, Memory, Translator
from nmt.frontend import Frontend
from nmt.inference.backend import TorchBackend
from nmt.line.writing import Output
from nmt.rare.dictionary import Dictionary, Entry
from nmt.settings.rare import RestoreSettings
from nmt.settings.search import SearchSettings
from nmt.text.spelling import Spelling, learn_spelling

# Training text full of what a model must not be allowed to invent.
TEXT = [
    "The dog sees the cat, and the bird sings.",
    'A <b>red</b> (house) has 7 doors: 3.5% of "them" open!',
    "Use {0} or %s & <l0/> at 10:30; pay $9 - or *not*?",
    "See www.dog.org/cat and `x` [here] l'eau 12 000 😀",
]
WORDS = ["the", "dog", "sees", "cat", "bird", "red", "house", "Zorblax", "unheard", "DOG"]
SPANS = [
    *("%(who)s", "%2$d", "{user}", "{1,number,integer}", "${home}", "{{ limit }}", "&nbsp;"),
    *("{n, plural, one {# hat} other {# hats}}", "`a.b(c)`", "https://e.org/a?b=c", "me@e.org"),
    *("👩‍🔬", "🇫🇷", "<img src='p.png'/>", "<l1/>", "O'Neill", "Acme Cloud", "SKU-X", "{0}"),
]
ORDERED = ["%s", "%d", "%.2f"]
NUMBERS = ["7", "41", "3.5", "€20", "10:30", "-6", "88%", "1,250", "5–9", "12/05/2024"]
GLOSSARY = Glossary({"Acme Cloud": "Acme Cloud"}, keep=["SKU-X"])
DICTIONARY = Dictionary([Entry("unheard", "2,52", 1, 1), Entry("dog", "cat", 9, 1)])


def make_frontend(kind, scheme, version):
    if kind == "pieces":
        words = make_frontend("moses", scheme, version)
        listed = words.source_vocabulary.words
        return replace(words, spelling=Spelling.of(learn_spelling(Counter(listed), 130), listed))
    made = copying.make_frontend(kind, TEXT, version=version)
    return Frontend.assemble(scheme, made.tokenizers, [made.source_vocabulary.words] * 2)


FRONTENDS = [
    ("moses", "posunk", 2),
    ("moses", "posunk", 1),
    ("moses", "posall", 2),
    ("moses", "copyable", 2),
    ("moses", "none", 2),
    ("pieces", "posunk", 2),
    ("sentencepiece", "none", 2),
    ("sentencepiece", "none", 1),
]


def make_line(seed):
    """A line, with its spans, ordered placeholders and numbers."""
    chance = random.Random(seed)
    spans = chance.sample(SPANS, chance.choice([0, 1, 2, 5]))
    ordered = chance.sample(ORDERED, chance.choice([0, 0, 3]))
    numbers = chance.choices(NUMBERS, k=chance.choice([0, 1, 4]))
    items = [*spans, *ordered, *numbers, *chance.choices(WORDS, k=chance.randint(1, 14))]
    chance.shuffle(items)
    parts, opened = [chance.choice(["", "", "  - ", "> "])], []
    for at, item in enumerate(items):
        while chance.random() < 0.2:
            opened.append(f"t{chr(97 + at % 26)}{chr(97 + len(opened))}")
            parts.append(f"<{opened[-1]}>")
        parts.append(item)
        while opened and chance.random() < 0.4:
            parts.append(f"</{opened.pop()}>")
        parts.append(chance.choice([" "] * 6 + [", ", ". The ", "\t"]))
    parts[-1:] = [*(f"</{name}>" for name in reversed(opened)), chance.choice(["", ".", "!"])]
    return "".join(parts), spans, [item for item in items if item in ordered], numbers


def nesting(text):
    """Each tag with the one around it, as an XML parser finds them, and whether it holds a word."""
    kept = re.findall(rf"</?t[a-z]{{2}}>|\b(?:{'|'.join(WORDS)})\b(?![.@])", text)
    root = ElementTree.fromstring(f"<root>{''.join(kept)}</root>")
    return {c.tag: (parent.tag, any(c.itertext())) for parent in root.iter() for c in parent}


def assert_intact(seed, output):
    line, spans, ordered, numbers = make_line(seed)
    where = f"seed {seed}: {line!r} > {output!r}"
    theirs, ours = nesting(line), nesting(output)
    assert theirs.keys() == ours.keys() and output.count("</t") == len(ours), where
    assert all(ours[tag][0] == parent for tag, (parent, worded) in theirs.items() if worded), where
    rest = re.sub(r"</?t[a-z]{2}>", " ", output)
    for span in spans:
        assert rest.count(span) == 1, where
        rest = rest.replace(span, " ")
    assert re.findall("%s|%d|%.2f", rest) == ordered, where
    rest = re.sub("%s|%d|%.2f", " ", rest)
    found = re.findall(r"\d+(?:[.,:/–]\d+)*", rest)
    assert Counter(found) == Counter(number.strip("€-%") for number in numbers), where
    assert all(sign in rest for sign in "€%" if sign in "".join(numbers)), where
    assert not re.search(r"[<{}&`😀]|www\.\w+\.\w+/|[\ufdd0-\ufdd5￭▁⟦]", rest), where
    assert output.count("\t") == line.count("\t"), where


@pytest.mark.parametrize("attends", [True, False])
@pytest.mark.parametrize(("kind", "scheme", "version"), FRONTENDS)
def test_any_output_is_made_whole(kind, scheme, version, attends):
    frontend = make_frontend(kind, scheme, version)
    writer, vocabulary = frontend.writer(DICTIONARY, RestoreSettings()), frontend.tables[1]
    text = [token for line in TEXT for token in frontend.target_tokenizer.tokenize(line)]
    for seed in range(150):
        chance, outputs = np.random.default_rng(seed), []
        line = frontend.reader.read(make_line(seed)[0], GLOSSARY, longest=12)
        for segment in line.segments:
            tokens = []
            for _ in range(chance.integers(1, 5)):  # stray tokens, and stretches that it learnt
                start = chance.integers(len(text))
                tokens += chance.choice(["<unk>", *vocabulary.markers], 2).tolist()[: seed % 3]
                tokens += vocabulary.decode(chance.integers(4, len(vocabulary), 2))
                tokens += text[start : start + chance.integers(8)]
            weights = chance.dirichlet(np.full(len(segment.tokens), 0.2), len(tokens))
            outputs.append(Output(tokens, weights if attends else None))
        assert_intact(seed, writer.write(line, outputs).text)


@pytest.mark.parametrize("preset", ["luong-global", "sutskever", "rnmt"])
@pytest.mark.parametrize(("kind", "scheme", "version"), [FRONTENDS[0], *FRONTENDS[-3:-1]])
def test_an_untrained_model_loses_nothing(kind, scheme, version, preset):
    frontend = make_frontend(kind, scheme, version)
    vocabulary = frontend.tables[1]
    model = toy_model(words=len(vocabulary), source_words=len(frontend.tables[0]), preset=preset)
    backend = TorchBackend([model], len(vocabulary.markers))
    translator = Translator(backend, frontend, DICTIONARY, SearchSettings(beam=2))
    seeds = range(1000, 1060)
    found = translator.translate([make_line(seed)[0] for seed in seeds], GLOSSARY)
    for seed, output in zip(seeds, found, strict=True):
        assert_intact(seed, output)


@pytest.mark.parametrize("preset", ["luong-global", "sutskever"])
@pytest.mark.parametrize(("kind", "scheme", "version"), [*FRONTENDS[1:4], *FRONTENDS[-3:-1]])
def test_a_close_match_brings_in_nothing_of_its_own(kind, scheme, version, preset):
    frontend = make_frontend(kind, scheme, version)
    vocabulary = frontend.tables[1]
    model = toy_model(words=len(vocabulary), source_words=len(frontend.tables[0]), preset=preset)
    backend = TorchBackend([model], len(vocabulary.markers))
    translator = Translator(backend, frontend, DICTIONARY, SearchSettings(beam=1))
    seeds = range(2000, 2020)
    lines = [make_line(seed)[0] for seed in seeds]
    others = (f"{line.replace('7', '8').replace('user', 'x')} bird 99 {{y}}" for line in lines)
    found = translator.translate(lines, GLOSSARY, memory=Memory((x, x) for x in others))
    assert found != translator.translate(lines, GLOSSARY)
    for seed, output in zip(seeds, found, strict=True):
        assert_intact(seed, output)
