import os

import pytest
import torch

from nmt.errors import UserError
from nmt.model import devices
from nmt.model.devices import find_device
from nmt.speed.hardware import tensor_cores


@pytest.mark.parametrize(
    ("card", "remedy"),
    [
        (("Tesla T4", 535, 7.5), "needs torch's cu126 build"),
        (("Tesla V100", 580, 7.0), "whl/cu126"),
        (("GTX 1080", 470, 6.1), "needs driver 525 or later and torch's cu126"),
        (("RTX 5090", 570, 12.0), "needs driver 580 or later."),
        (("Tesla K80", 470, 3.7), "No build of torch supports the Tesla K80"),
        (None, "too old."),
    ],
)
def test_a_card_that_cannot_run_is_explained(card, remedy, broken_card, caplog):
    broken_card.card = card
    assert find_device("auto") == torch.device("cpu")
    with pytest.raises(UserError) as refusal:
        find_device("cuda")
    for message in (caplog.text, str(refusal.value)):
        assert "driver on your system is too old" in message and remedy in message


def test_a_cpu_build_beside_a_card_names_the_build_to_get(broken_card, monkeypatch, caplog):
    broken_card.card = ("RTX 4090", 590, 8.9)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.version, "cuda", None)
    assert find_device().type == "cpu" and "cu130" in caplog.text


def test_no_card_is_no_news(broken_card, monkeypatch, caplog):
    broken_card.card = None
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert find_device().type == "cpu" and not caplog.text
    with pytest.raises(UserError, match="There is no GPU"):
        find_device("cuda")


def test_a_working_card_is_used_and_a_missing_one_refused(broken_card, monkeypatch):
    monkeypatch.setattr(devices, "_try_kernel", lambda index: None)
    assert find_device() == torch.device("cuda", 0)
    with pytest.raises(UserError, match="no GPU 1: torch sees 1"):
        find_device("cuda:1")


def test_one_of_several_processes_does_not_fall_back_alone(broken_card, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "0")
    with pytest.raises(UserError, match="too old"):
        find_device()


@pytest.mark.parametrize(("visible", "card"), [(None, "--id=0"), ("3,1", "--id=3"), ("", None)])
def test_the_driver_is_asked_about_the_visible_card(visible, card, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text('#!/bin/sh\necho "$1, 535.104.05, 7.5"\n')
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert devices._card(0) == (card and (card, 535, 7.5))


def test_tensor_cores_are_on_for_our_work_alone(gpu):
    matmul = torch.backends.cuda.matmul
    before = matmul.fp32_precision, matmul.allow_tf32
    with tensor_cores(gpu):
        with tensor_cores(gpu):
            pass
        assert (matmul.fp32_precision, matmul.allow_tf32) == ("tf32", True)
    assert (matmul.fp32_precision, matmul.allow_tf32) == before != ("tf32", True)
