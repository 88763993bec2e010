from copy import deepcopy

import torch
from torch import nn

from slotwise.systems.ranker.int8 import export_int8, read_int8, rounded


def through_a_file(layer, path):
    network = nn.Sequential(layer)
    export_int8(network, {"input": torch.ones(1, 1, 256)}, {"input": 2}, ["output"], path)
    copy = deepcopy(network)
    copy.load_state_dict(read_int8(path))
    return copy[0]


@torch.no_grad()
def test_a_fine_tuning_smaller_than_the_levels_survives_saving(tmp_path):
    torch.manual_seed(0)
    start = through_a_file(nn.Linear(256, 256), tmp_path / "start.onnx")
    tuned = deepcopy(start)
    tuned.weight += torch.randn(256, 256) * start.weight.max() / 400
    # As in a real network, the inputs vary mostly in a few directions.
    typical, others = (torch.randn(2000, 8) @ torch.randn(8, 256) + torch.randn(2000, 256) / 10).chunk(2)

    def share_lost(layer):
        saved = through_a_file(layer, tmp_path / "tuned.onnx")
        return float((saved(others) - tuned(others)).norm() / (start(others) - tuned(others)).norm())

    assert share_lost(rounded(nn.Sequential(tuned), [{"input": typical}])[0]) < 0.4
    assert share_lost(tuned) > 0.9
