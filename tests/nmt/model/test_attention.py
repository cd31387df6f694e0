"""Each score and window against its equation, in float64, for one word at a time."""

import math

import pytest
import torch

from nmt.model.attention import Attention
from nmt.settings.model import ModelSettings

SIZE, LENGTHS, HYPOTHESES = 4, (7, 3), 2
SCORES = {
    "dot": lambda m, h, g, s, t: h @ g,
    "general": lambda m, h, g, s, t: h @ (m.key.weight @ g),
    "concat": lambda m, h, g, s, t: (
        m.energy.weight[0]
        @ torch.tanh(torch.cat([m.query.weight, m.key.weight], 1) @ torch.cat([h, g]) + m.key.bias)
    ),
    "additive": lambda m, h, g, s, t: (
        m.energy.weight[0] @ torch.tanh(m.query.weight @ h + m.key.weight @ g + m.key.bias)
    ),
    "location": lambda m, h, g, s, t: m.rows.weight[s] @ h + m.rows.bias[s],
    "position": lambda m, h, g, s, t: m.table[t, s],
}


def attend(steps_taken, **settings):
    """Yield the module, a query, its sentence's states, and the context and weights given."""
    torch.manual_seed(0)
    module = Attention(ModelSettings(hidden_size=SIZE, **settings), SIZE).double()
    for parameter in module.requires_grad_(False).parameters():
        parameter.normal_()
    states = torch.randn(len(LENGTHS), max(LENGTHS), SIZE).double()
    queries = torch.randn(len(LENGTHS) * HYPOTHESES, SIZE).double()
    memory = module.remember(states, torch.arange(max(LENGTHS)) < torch.tensor(LENGTHS)[:, None])
    contexts, weights = module(queries, memory, torch.full((len(queries),), steps_taken))
    for row, query in enumerate(queries):
        length = LENGTHS[row // HYPOTHESES]
        assert not weights[row, length:].any()
        yield (
            module,
            query,
            states[row // HYPOTHESES, :length],
            contexts[row],
            weights[row, :length],
        )


@pytest.mark.parametrize("name", SCORES)
def test_a_score_follows_its_equation(name):
    for module, query, states, context, weights in attend(2, attention=name):
        scores = [SCORES[name](module.score, query, g, s, 2) for s, g in enumerate(states)]
        expected = torch.stack(scores).softmax(0)
        torch.testing.assert_close(weights, expected)
        torch.testing.assert_close(context, expected @ states)


@pytest.mark.parametrize("window", ["local-m", "local-p"])
def test_a_local_window_follows_its_equation(window):
    radius, step = 2, 5
    for module, h, states, _, weights in attend(
        step - 1, attention="dot", window=window, window_radius=radius
    ):
        p = min(step, len(states))
        if window == "local-p":
            w_p, v_p = module.centre[0], module.centre[2]
            p = len(states) * float(torch.sigmoid(v_p(torch.tanh(w_p(h)))))
        inside = [s for s in range(1, len(states) + 1) if abs(s - math.floor(p)) <= radius]
        expected = torch.zeros(len(states)).double()
        for s, a in zip(inside, (states[[s - 1 for s in inside]] @ h).softmax(0), strict=True):
            gaussian = math.exp(-((s - p) ** 2) / (2 * (radius / 2) ** 2))
            expected[s - 1] = a * gaussian if window == "local-p" else a
        torch.testing.assert_close(weights, expected, atol=1e-6, rtol=1e-5)


@pytest.mark.parametrize("name", ["location", "position"])
def test_words_past_the_last_position_are_ignored(name):
    for *_, weights in attend(9, attention=name, max_positions=2):
        assert weights[:2].sum() == pytest.approx(1)
