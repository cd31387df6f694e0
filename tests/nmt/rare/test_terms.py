import numpy as np
import pytest

from nmt import Glossary, Memory, Translation, Translator
from nmt.rare.dictionary import Dictionary
from nmt.rare.inflection import Inflector
from nmt.rare.terms import has_terms


@pytest.mark.parametrize(
    ("language", "term", "output", "accepted"),
    [
        ("hsb", "hwězda", "pod hwězdami tu", True),
        ("hsb", "hwězda", "pod měsačkom tu", False),
        ("hsb", "hwězda", "hwězdami pod tu", False),  # for another source word
        ("hsb", "jasna hwězda", "Jasne hwězdnišćo tu", False),  # too much has changed
        ("hsb", "jasna hwězda", "Jasnymi hwězdami tu", True),
        ("de", "Druck", "unter Druck hier", True),
        ("de", "Druck", "unter Drucker hier", False),
        ("de", "Druck", "unter druck hier", False),
    ],
)
def test_a_models_own_form_of_a_term_counts(language, term, output, accepted):
    line = "under star here"
    found = Translation(output, 0, 0, line.split(), output.split(), [], [(0, 0, np.eye(3))])
    terms, inflector = (
        Glossary({"star": term}).terms(line),
        Inflector(Dictionary(), ("en", language)),
    )
    assert has_terms(found, line, terms, inflector) == accepted


@pytest.mark.parametrize("memory", [None, Memory([("The girl sleeps.", "La fille dort.")])])
def test_a_term_is_forced_only_where_the_model_has_another_word(exported, memory):
    translator, line = Translator.load(exported), "The girl buys a red table."
    (free,) = translator.decode([line], memory=memory)[0]
    (agreed,), (forced,) = (
        translator.decode([line], Glossary({"girl": x}), memory=memory)[0]
        for x in ("fille", "gamine")
    )
    assert (agreed.text, agreed.tokens) == (free.text, free.tokens)
    assert "gamine" in forced.text and "fille" not in forced.text
