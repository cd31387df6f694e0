import pytest
import torch
from toys import sentences, toy_model

from nmt.model.gradients import gradient_by_distance


def test_a_linear_cell_that_halves_its_state_halves_the_gradient_at_each_step():
    model = toy_model(cell="vanilla", encoder="unidirectional", dropout=0.5)
    scan = model.encoder.forwards[0]
    with torch.no_grad():
        scan.input.weight.mul_(1e-4)  # so small a state keeps tanh linear
        scan.input.bias.zero_()
        scan.cell.recurrent.weight.copy_(torch.eye(16) / 2)
    sources = sentences(60, 1, 4) + sentences(4, 6, 6)
    assert gradient_by_distance(model, sources) == pytest.approx([2**-k for k in range(6)], 1e-3)


def test_distance_counts_in_the_order_of_reading():
    (words,) = sentences(1, 8, 8)
    backwards = gradient_by_distance(toy_model(reverse_source=True), [words])
    assert backwards == gradient_by_distance(toy_model(), [words[::-1]])
    assert backwards != gradient_by_distance(toy_model(), [words])


def test_there_is_no_curve_without_recurrence_or_without_distance():
    assert gradient_by_distance(toy_model(preset="rctm1"), sentences(5, 6)) == []
    assert gradient_by_distance(toy_model(), [[], [5]]) == []
