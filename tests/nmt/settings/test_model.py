import re
from typing import get_args

import pytest

from nmt.errors import UserError
from nmt.settings.model import ModelSettings
from nmt.settings.presets import PRESETS, PresetName


def test_every_named_preset_is_valid_at_its_papers_size():
    assert set(get_args(PresetName)) == set(PRESETS)
    sizes = {name: ModelSettings.parse({"preset": name}).hidden_size for name in PRESETS}
    assert (sizes["sutskever"], sizes["grconv"], sizes["daikon"]) == (1000, 2000, 1024)


def test_other_settings_override_a_preset():
    settings = ModelSettings.parse({"preset": "luong-local-p", "layers": 2})
    assert (settings.layers, settings.window, settings.feeds_input) == (2, "local-p", True)


def test_input_feeding_is_off_where_it_cannot_apply():
    assert not ModelSettings.parse({"attention": "none"}).feeds_input


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"encoder": "grconv"}, "no state a word to attend to"),
        ({"preset": "grconv", "start": "encoder"}, "no final state to copy"),
        ({"preset": "rctm1", "reverse_source": True}, "cannot reverse"),
        ({"attention": "dot", "halve_directions": False}, "as wide as"),
        ({"start": "encoder", "hidden_size": 33}, "even model.hidden_size"),
        ({"summary": "backward", "encoder": "unidirectional"}, "needs a backward direction"),
        ({"attention": "none", "input_feeding": True}, "attentional state"),
        ({"attention": "additive", "window": "local-p"}, "narrows"),
        ({"attention": "none", "start": "zero"}, "never sees the source"),
        ({"preset": "bahdanu"}, "'bahdanau'"),
        ({"hiden_size": 8}, "Did you mean hidden_size?"),
    ],
)
def test_nonsense_is_refused_with_its_reason(values, reason):
    with pytest.raises(UserError, match=re.escape(reason)):
        ModelSettings.parse(values)
