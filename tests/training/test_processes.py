"""The same recipe in two processes on the CPU."""

import os
import signal
import socket
import subprocess
import sys
import time

import pytest
import torch
from accelerate.commands.launch import launch_command_parser
from accelerate.utils.launch import prepare_simple_launcher_cmd_env
from safetensors.torch import load_file

from slotwise.training import hardware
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

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="the one process would run on the GPU")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def torchrun():
    return f"torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {free_port()}"


def accelerate(options="--multi_gpu"):
    address = f"--main_process_ip 127.0.0.1 --main_process_port {free_port()}"
    return f"accelerate.commands.launch {options} --num_processes 2 {address}"


@pytest.fixture
def launch(tiny_recipes, tmp_path):
    """A function that starts a launcher, whose processes train into `tmp_path / "two"`."""
    started = []

    def start(launcher):
        training = ["train", tiny_recipes["ranker"], "--out", tmp_path / "two", *(f"--set={it}" for it in SETTINGS)]
        loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
        command = [sys.executable, "-m", *launcher.split(), "-m", "slotwise", *training]
        environment = os.environ | loopback | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
        started.append(subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for launcher in started:
        with launcher:
            launcher.terminate()


def log_of(launcher):
    log = launcher.communicate()[1]
    assert launcher.returncode == 0, log
    return log


@pytest.fixture(scope="module")
def weights_of_one(tiny_recipes, tmp_path_factory):
    out = tmp_path_factory.mktemp("processes") / "one"
    train(load_recipe(tiny_recipes["ranker"], SETTINGS), out)
    return load_file(out / "model.safetensors")


def test_a_run_stopped_under_torchrun_and_resumed_under_accelerate_agrees_with_one_process(
    launch, weights_of_one, tmp_path
):
    stopped = launch(torchrun())
    while not (tmp_path / "two.checkpoint").exists():
        assert stopped.poll() is None, stopped.stderr.read()
        time.sleep(0.01)
    stopped.send_signal(signal.SIGTERM)
    stopped.communicate()
    log = log_of(launch(accelerate()))
    assert (log.count("Resuming"), log.count("2 processes shared each batch")) == (1, 1)
    torch.testing.assert_close(load_file(tmp_path / "two/model.safetensors"), weights_of_one, atol=1e-4, rtol=0)


def test_two_launchers_as_on_two_machines_agree_with_one_process(launch, weights_of_one, tmp_path):
    both = accelerate("--multi_gpu --num_machines 2")
    first, second = (launch(f"{both} --machine_rank {rank}") for rank in range(2))
    assert "2 processes shared each batch" in log_of(first)
    assert "epoch" not in log_of(second)
    torch.testing.assert_close(load_file(tmp_path / "two/model.safetensors"), weights_of_one, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("size", "is_alone"), [({}, True), ({"WORLD_SIZE": "2"}, False)])
def test_accelerates_cpu_option_is_known_to_start_one_process(monkeypatch, size, is_alone):
    given = "--cpu --num_processes 2 --num_machines 1 --mixed_precision no --dynamo_backend no -m slotwise"
    arguments = launch_command_parser().parse_args(given.split())
    assert not hardware.is_launched_alone()
    monkeypatch.setattr(os, "environ", prepare_simple_launcher_cmd_env(arguments)[1] | size)
    assert hardware.is_launched_alone() == is_alone
