"""Weights in a model's folder."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors import torch as safetensors
from torch import Tensor, nn

from slotwise.errors import SlotwiseError
from slotwise.systems.saved import whole_file

VOCABULARY = "vocabulary.json"
WEIGHTS = "model.safetensors"


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return safetensors.load_file(whole_file(path))
    except SafetensorError as error:
        raise SlotwiseError(f"{path} is damaged ({error}). Copy the model again.") from error


def write_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    # Not save_file, which makes a file that only its owner can read.
    path.write_bytes(safetensors.save({name: tensor.detach().cpu().clone() for name, tensor in tensors.items()}))


def load_weights(network: nn.Module, folder: Path) -> None:
    try:
        network.load_state_dict(read_tensors(folder / WEIGHTS))
    except RuntimeError as error:
        raise SlotwiseError(
            f"{folder}: its weights do not fit the settings under `model`. Leave its sizes as they are."
        ) from error
