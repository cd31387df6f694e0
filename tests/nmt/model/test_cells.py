"""Each cell against its equation, in float64."""

import pytest
import torch
from torch import sigmoid, tanh

from nmt.model.cells import CELLS

SIZE = 5


def vanilla(cell, wx, h):
    return (tanh(wx + cell.recurrent.weight @ h),)


def lstm(cell, wx, h, c):
    i, f, g, o = (wx + cell.recurrent.weight @ h).view(4, SIZE)
    p_i, p_f, p_o = getattr(cell, "peepholes", torch.zeros(3, SIZE))
    new_c = sigmoid(f + p_f * c) * c + sigmoid(i + p_i * c) * tanh(g)
    return sigmoid(o + p_o * new_c) * tanh(new_c), new_c


def gru(cell, wx, h):
    (x_r, x_z, x_h), (u_r, u_z) = wx.view(3, SIZE), cell.recurrent.weight.view(2, SIZE, SIZE)
    r, z = sigmoid(x_r + u_r @ h), sigmoid(x_z + u_z @ h)
    return (z * h + (1 - z) * tanh(x_h + cell.candidate.weight @ (r * h)),)


def cudnn_gru(cell, wx, h):
    (x_r, x_z, x_h), (u_r, u_z, u) = wx.view(3, SIZE), cell.recurrent.weight.view(3, SIZE, SIZE)
    r, z = sigmoid(x_r + u_r @ h), sigmoid(x_z + u_z @ h)
    return (z * h + (1 - z) * tanh(x_h + r * (u @ h)),)


EQUATIONS = {"vanilla": vanilla, "lstm": lstm, "peephole": lstm, "gru": gru, "cudnn-gru": cudnn_gru}


@pytest.mark.parametrize("name", CELLS)
def test_a_cell_follows_its_equation(name):
    torch.manual_seed(0)
    cell = CELLS[name](SIZE).double().requires_grad_(False)
    for parameter in cell.parameters():
        parameter.normal_()
    input_gates = torch.randn(3, cell.gates * SIZE).double()
    state = tuple(torch.randn(cell.parts, 3, SIZE).double())
    for row, actual in enumerate(torch.stack(cell(input_gates, state), 1)):
        expected = EQUATIONS[name](cell, input_gates[row], *(part[row] for part in state))
        torch.testing.assert_close(actual, torch.stack(expected))
