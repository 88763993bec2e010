"""Weights and tokenizers in a model's folder."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors import torch as safetensors
from tokenizers import Tokenizer
from torch import Tensor, nn

from slotwise.errors import SlotwiseError
from slotwise.systems.saved import whole_file

TOKENIZER = "tokenizer.json"
VOCABULARY = "vocabulary.json"
WEIGHTS = "model.safetensors"


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return safetensors.load_file(whole_file(path))
    except SafetensorError as error:
        raise _damaged(path, error) from error


def write_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    path.touch()
    usual = path.stat().st_mode  # save_file makes a file that only its owner can read.
    safetensors.save_file({name: tensor.detach().cpu().clone() for name, tensor in tensors.items()}, path)
    path.chmod(usual)


def load_weights(network: nn.Module, folder: Path) -> None:
    try:
        network.load_state_dict(read_tensors(folder / WEIGHTS))
    except RuntimeError as error:
        raise SlotwiseError(
            f"{folder}: its weights do not fit the settings under `model`. Leave its sizes as they are."
        ) from error


def read_tokenizer(folder: Path) -> Tokenizer:
    path = whole_file(folder / TOKENIZER)
    try:
        return Tokenizer.from_buffer(path.read_bytes())
    except ValueError as error:
        raise _damaged(path, error) from error


def _damaged(path: Path, error: Exception) -> SlotwiseError:
    return SlotwiseError(f"{path} is damaged ({error}). Copy the model again.")
