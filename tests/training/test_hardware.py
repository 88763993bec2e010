import pytest
import torch

from slotwise import SlotwiseError
from slotwise.training.hardware import device_type


@pytest.mark.parametrize(
    ("present", "setting", "chosen"),
    [
        (None, "auto", "cpu"),
        ("cuda", "auto", "cuda"),
        ("cuda", "cpu", "cpu"),
        ("mps", "auto", "cpu"),
        ("mps", "mps", "mps"),
    ],
)
def test_the_setting_picks_the_device(present, setting, chosen, monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: present and torch.device(present))
    assert device_type(setting) == chosen


def test_a_device_that_is_absent_is_refused(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
    with pytest.raises(SlotwiseError, match="finds no cuda device"):
        device_type("cuda")
