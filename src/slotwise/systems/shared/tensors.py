"""Weights and tokenizers: those in a model's folder, and those of a pretrained encoder."""

from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

import torch
from safetensors import SafetensorError
from safetensors import torch as safetensors
from tokenizers import Tokenizer
from torch import Tensor, nn

from slotwise.dialogue import Tracker
from slotwise.errors import SlotwiseError
from slotwise.systems.saved import TOKENIZER, WEIGHTS, whole_file
from slotwise.systems.shared.base import Learner

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase


class NetworkTracker(Tracker):
    """A tracker that runs one network, and saves itself. A subclass adds its other files to `save`."""

    network: nn.Module

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def save(self, folder: Path) -> None:
        write_tensors(folder / WEIGHTS, self.network.state_dict())


Trained = TypeVar("Trained", bound=NetworkTracker)


class TrackerLearner(Learner, Generic[Trained]):
    """The learner of a `NetworkTracker`, which it holds as `model`."""

    model: Trained

    def tracker(self) -> Trained:
        return self.model

    def save(self, folder: Path) -> None:
        self.model.save(folder)


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return safetensors.load_file(whole_file(path))
    except SafetensorError as error:
        raise _damaged(path, error) from error


def write_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    """Write named tensors, such as a network's `state_dict()`, as a safetensors file."""
    path.touch()
    usual = path.stat().st_mode  # save_file makes a file that only its owner can read.
    safetensors.save_file({name: tensor.detach().cpu().clone() for name, tensor in tensors.items()}, path)
    path.chmod(usual)


def load_weights(network: nn.Module, folder: Path) -> None:
    """Fill `network` from the folder's `model.safetensors`. Raise an error if that is missing or does not fit."""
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


def load_encoder(name: str) -> "tuple[PreTrainedModel, PreTrainedTokenizerBase]":
    import transformers  # It takes seconds, which most systems need not pay.

    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        return transformers.AutoModel.from_pretrained(name, attn_implementation="eager", dtype=torch.float32), tokenizer
    except (OSError, ValueError) as error:
        raise SlotwiseError(
            f"model.encoder: {name!r} could not be loaded ({str(error).splitlines()[0]}) "
            "Give the hub id or the folder of a Transformers encoder."
        ) from error
