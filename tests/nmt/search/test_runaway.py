import re

import pytest
from copying import make_frontend
from toys import sentences, toy_model

from nmt import Translator
from nmt.inference.backend import TorchBackend
from nmt.rare.dictionary import Dictionary, Entry
from nmt.search.beam import beam_search
from nmt.search.runaway import runs_on
from nmt.settings.search import SearchSettings
from nmt.text.vocabulary import EOS, UNK

FRONTEND = make_frontend()


def stuck_on(word, words):
    """A model that would write one word for ever, and would rather not end."""
    model = toy_model(words=words)
    model.softmax_bias.data[[word, EOS, UNK]] += model.softmax_bias.new_tensor([20, -5, -99])
    return model


def translator(dictionary=None, **settings):
    vocabulary = FRONTEND.target_vocabulary
    model = stuck_on(vocabulary.encode(["dog"])[0], len(vocabulary))
    backend = TorchBackend([model], len(vocabulary.markers))
    return Translator(backend, FRONTEND, dictionary, SearchSettings(**settings))


@pytest.mark.parametrize("run", [1, 2, 3])
def test_blocking_lets_no_phrase_double_and_no_run_recur(run):
    settings = SearchSettings(beam=3, n_best=3, block_repeats=run)
    for beam in beam_search(TorchBackend([stuck_on(7, 60)]), sentences(5, words=60), settings):
        for hypothesis in beam:
            text = "".join(chr(0x100 + word) for word in hypothesis.words)
            assert not re.search(rf"(.+)\1|(.{{{run}}}).*\2", text)


def test_a_marker_may_repeat():
    backend = TorchBackend([stuck_on(4, 12)], markers=1)
    ((best,),) = beam_search(backend, [[5, 6]], SearchSettings(block_repeats=1))
    assert best.words[:3] == [4, 4, 4]


def test_a_loop_is_stopped_unless_the_source_has_it():
    lines = ["The woman opens the file", "The dog dog sees a cat."]
    (stopped,), (kept,) = translator().decode(lines)
    assert "dog dog" not in " ".join(stopped.tokens)
    assert stopped.attention.shape == (len(stopped.tokens), 5)
    assert "dog dog dog" in kept.text.lower()
    assert "dog dog dog" in translator(protect=False).translate(lines)[0]


@pytest.mark.parametrize(
    ("line", "output", "expected"),
    [
        ("The dog sees a cat", "The dog sees a cat and the dog", True),
        ("The dog sees a cat.", "The dog sees a cat and the dog.", False),
        ("The dog sees a cat.", "The black dog sees a cat and the woman opens it, " * 3, True),
        ("The dog sees the dog", "The dog sees the dog", False),
        ("The dog sees a cat", "The dog sees the cat", False),
    ],
)
def test_a_line_with_no_final_mark_may_not_start_over(line, output, expected):
    (segment,) = FRONTEND.reader.read(line).segments
    ids = FRONTEND.target_vocabulary.encode(FRONTEND.target_tokenizer.tokenize(output))
    assert runs_on(segment, ids, FRONTEND, length_ratio=1) == expected


def test_a_word_alone_gets_one_word():
    assert translator(Dictionary([Entry("cat", "dog")])).translate(["cat"]) == ["dog"]
