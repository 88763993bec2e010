"""The same recipe in two processes on the CPU."""

import os
import signal
import socket
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

from slotwise.training.recipe import load_recipe
from slotwise.training.run import train

# Dropout is drawn by each process for itself. 39 turns leave a last batch that does not split evenly.
SETTINGS = [
    "dialogues=13",
    "model.dropout=0",
    "training.epochs=6",
    "training.checkpoint_minutes=0",
    "training.choose_from=1",
]


def launch(recipe, out):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    command = [
        sys.executable,
        *torchrun,
        "-m",
        "slotwise",
        "train",
        recipe,
        "--out",
        out,
        *(f"--set={it}" for it in SETTINGS),
    ]
    return subprocess.Popen(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, stderr=subprocess.PIPE, text=True)


@pytest.mark.skipif(torch.cuda.is_available(), reason="the one process would run on the GPU")
def test_two_processes_that_are_stopped_and_resumed_agree_with_one(tiny_recipes, tmp_path):
    train(load_recipe(tiny_recipes["ranker"], SETTINGS), tmp_path / "one")
    stopped = launch(tiny_recipes["ranker"], tmp_path / "two")
    while not (tmp_path / "two.checkpoint").exists():
        assert stopped.poll() is None, stopped.stderr.read()
        time.sleep(0.01)
    stopped.send_signal(signal.SIGTERM)
    stopped.communicate()
    log = launch(tiny_recipes["ranker"], tmp_path / "two").communicate()[1]
    assert "Resuming" in log
    one, two = (load_file(tmp_path / name / "model.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=1e-4, rtol=0)
