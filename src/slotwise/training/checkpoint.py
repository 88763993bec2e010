"""A run's whole state in one safetensors file, replaced atomically."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.optim import Optimizer

from slotwise.errors import SlotwiseError
from slotwise.files import atomically

Weights = dict[str, Tensor]


@dataclass
class Progress:
    """How far a run has come."""

    step: int = 0
    seconds: float = 0
    dev_scores: dict[int, float] = field(default_factory=dict)
    """By step."""
    finished: bool = False

    @property
    def best_step(self) -> int:
        """Of equals, the latest."""
        return max(reversed(self.dev_scores), key=self.dev_scores.__getitem__)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str
    """Names the recipe and the data, so that no other run takes this file for its own."""

    def save(self, progress: Progress, weights: Weights, average: Weights, best: Weights, optimizer: Optimizer) -> None:
        parts = {"now": weights, "average": average, "best": best}
        tensors = {f"{part}/{name}": tensor for part, members in parts.items() for name, tensor in members.items()}
        for number, moments in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{number}/{name}": tensor for name, tensor in moments.items()}
        metadata = {"run": self.run, "position": TypeAdapter(Progress).dump_json(progress).decode()}
        with atomically(self.path) as scratch:
            save_file({name: tensor.detach().cpu() for name, tensor in tensors.items()}, scratch, metadata)

    def restore(self, weights: Weights, average: Weights, optimizer: Optimizer) -> tuple[Progress, Weights]:
        """Fill the arguments from the file, if there is one. Returns the position and the best weights."""
        if not self.path.exists():
            return Progress(), {}
        try:
            with safe_open(self.path, "pt") as file:
                metadata = file.metadata() or {}
        except SafetensorError as error:
            raise SlotwiseError(
                f"{self.path} is not a whole checkpoint ({error}). Delete it to start again."
            ) from error
        if metadata.get("run") != self.run:
            raise SlotwiseError(
                f"{self.path} belongs to a run with another recipe or other data. "
                "Repeat that run's command to resume it, choose another --out, or delete the file."
            )
        best: Weights = {}
        moments: dict[int, Weights] = {}
        for key, tensor in load_file(self.path).items():
            part, _, name = key.partition("/")
            if part in ("now", "average"):
                (weights if part == "now" else average)[name].data.copy_(tensor)
            elif part == "best":
                best[name] = tensor.clone()
            else:
                number, _, moment = name.partition("/")
                moments.setdefault(int(number), {})[moment] = tensor.clone()
        optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
        return TypeAdapter(Progress).validate_json(metadata["position"]), best
