import pytest
import torch
from toys import toy_model

from nmt.text.vocabulary import PAD

WORDS = [4, 5, 6, 7, 8]


def encode(model, words):
    return model.encode(torch.tensor([[*words, PAD, PAD]]))


@pytest.mark.parametrize("encoder", ["unidirectional", "bidirectional"])
@pytest.mark.parametrize(("reverse", "repeat"), [(True, False), (False, True), (True, True)])
def test_states_stay_in_the_original_order_however_the_source_is_read(encoder, reverse, repeat):
    model = toy_model(encoder=encoder, reverse_source=reverse, repeat_source=repeat)
    reading = (WORDS[::-1] if reverse else WORDS) * (1 + repeat)
    plainly = encode(toy_model(encoder=encoder), reading).states[0, : len(reading)][-len(WORDS) :]
    expected = plainly.flip(0) if reverse else plainly
    torch.testing.assert_close(encode(model, WORDS).states[0, : len(WORDS)], expected)


def test_a_stacked_bidirectional_encoder_equals_pytorchs():
    model = toy_model(layers=2, start="encoder")
    reference = torch.nn.LSTM(12, 8, 2, bidirectional=True, batch_first=True).requires_grad_(False)
    for suffix, scans in (("", model.encoder.forwards), ("_reverse", model.encoder.backwards)):
        for layer, scan in enumerate(scans):
            getattr(reference, f"weight_ih_l{layer}{suffix}").copy_(scan.input.weight.detach())
            getattr(reference, f"weight_hh_l{layer}{suffix}").copy_(
                scan.cell.recurrent.weight.detach()
            )
            getattr(reference, f"bias_ih_l{layer}{suffix}").copy_(scan.input.bias.detach())
            getattr(reference, f"bias_hh_l{layer}{suffix}").zero_()
    states, finals = reference(model.embed(model.source_embeddings, torch.tensor([WORDS])))
    encoded = encode(model, WORDS)
    torch.testing.assert_close(encoded.states[:, : len(WORDS)], states)
    for part, expected in enumerate(finals):
        actual = torch.cat([layer[part] for layer in encoded.finals])
        torch.testing.assert_close(actual, expected.view(2, 16))


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("mean", lambda states: states.mean(0)),
        ("sum", lambda states: states.sum(0)),
        ("last", lambda states: torch.cat([states[-1, :8], states[0, 8:]])),
        ("backward", lambda states: states[0, 8:]),
    ],
)
def test_summaries_leave_padding_out(summary, expected):
    encoded = encode(toy_model(summary=summary), WORDS)
    torch.testing.assert_close(encoded.summary[0], expected(encoded.states[0, : len(WORDS)]))


def test_the_gated_recursive_root_follows_its_equation():
    model = toy_model(preset="grconv")
    encoder = model.encoder

    def node(leaves):
        if len(leaves) == 1:
            return leaves[0]
        left, right = node(leaves[:-1]), node(leaves[1:])
        w = encoder.gates(torch.cat([left, right])).softmax(0)
        return w[0] * encoder.merge(torch.cat([left, right])).relu() + w[1] * left + w[2] * right

    leaves = encoder.leaf(model.embed(model.source_embeddings, torch.tensor(WORDS)))
    torch.testing.assert_close(encode(model, WORDS).summary[0], node(leaves))


@pytest.mark.parametrize("length", [1, 2, 3, 4, 6, 7, 11, 12])
def test_the_convolutional_sentence_model_follows_its_equation(length):
    model, words = toy_model(preset="rctm1", max_positions=11), (WORDS * 3)[:length]
    columns = list(model.embed(model.source_embeddings, torch.tensor(words[:11])))
    for layer in model.encoder.layers:
        if layer.width <= len(columns):
            columns = [
                sum(
                    (k * c for k, c in zip(layer.kernel.T, columns[a:], strict=False)), layer.bias
                ).tanh()
                for a in range(len(columns) - layer.width + 1)
            ]
    top = model.encoder.top[len(columns) - 1]
    expected = torch.tanh(sum(top[k] * column for k, column in enumerate(columns)))
    torch.testing.assert_close(encode(model, words).summary[0], expected)
