"""A stand-in for a model, so that a line's way there and back can be tested by itself."""

from dataclasses import replace

import numpy as np

from nmt.frontend import Frontend
from nmt.line.writing import Output
from nmt.rare.dictionary import Dictionary
from nmt.settings.rare import RestoreSettings
from nmt.text.pieces import learn_pieces
from nmt.text.tokenizers import Tokenizer

TEXT = [
    "The black dog sees a cat, and the cat can't see 3 men in the field.",
    "A woman opens the file (and saves it): is it very big? Yes! See Paris...",
]


def make_frontend(kind="moses", text=TEXT, target=None, language="en", **changes):
    """Its vocabularies are the tokens of a few lines, which rank in their order."""
    tokenizers, words = [], []
    for lines in text, target or text:
        pieces = learn_pieces(lines, 70, "text") if kind == "sentencepiece" else None
        tokenizers.append(replace(Tokenizer(kind, language, pieces=pieces), **changes))
        words.append([token for line in lines for token in tokenizers[-1].tokenize(line)])
    return Frontend.assemble("posunk", tokenizers, words)


def shown(frontend, line, glossary=None):
    """The text of each segment that the model is given."""
    segments = frontend.reader.read(line, glossary, longest=50).segments
    return [frontend.source_tokenizer.detokenize(segment.tokens) for segment in segments]


def copied(frontend, line, glossary=None, longest=50):
    """The line as it comes back from a model that copies what it knows, and marks the rest."""
    read, known = frontend.reader.read(line, glossary, longest), frontend.target_vocabulary
    outputs = [
        Output([t if t in known else "unk0" for t in segment.tokens], np.eye(len(segment.tokens)))
        for segment in read.segments
    ]
    return frontend.writer(Dictionary(), RestoreSettings()).write(read, outputs).text


def written(frontend, line, tokens, links=None, entries=(), glossary=None):
    """The result for one sentence, if the model writes `tokens` while attending to `links`."""
    read = frontend.reader.read(line, glossary, longest=50)
    attention = None if links is None else np.eye(len(read.segments[0].tokens))[links]
    writer = frontend.writer(Dictionary(entries), RestoreSettings())
    return writer.write(read, [Output(tokens.split(), attention)])
