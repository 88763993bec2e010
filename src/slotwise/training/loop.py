"""The training loop.

All randomness is drawn afresh from the seed and the step, so a checkpoint needs no generator's state, and a resumed run
takes the very steps that an unbroken one would.
"""

import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from accelerate.tracking import TensorBoardTracker

from slotwise.errors import SlotwiseError, needs_extra
from slotwise.systems.shared.base import Learner, Preparing
from slotwise.training.batches import prepared_ahead, shards_of
from slotwise.training.checkpoint import Checkpoint, Progress, Weights
from slotwise.training.hardware import is_fast_at_bf16, process_group, spare_cores
from slotwise.training.recipe import TrainingConfig


class Update(NamedTuple):
    """What `on_step` is given after each step."""

    step: int
    steps: int
    epoch: int
    loss: float
    seconds_left: float
    dev_score: float | None
    """Given when dev has just been scored."""


class Trainer:
    def __init__(self, learner: Learner, config: TrainingConfig, seed: int) -> None:
        self.learner, self.config, self.seed = learner, config, seed
        self.accelerator = process_group(config.device)
        self.bf16 = config.precision == "bf16" or (
            config.precision == "auto" and is_fast_at_bf16(self.accelerator.device)
        )
        self.steps_per_epoch = math.ceil(len(learner.lengths) / config.batch_size)
        self.steps = config.epochs * self.steps_per_epoch
        learner.network.to(self.accelerator.device)
        self.weights: Weights = {
            name: weight for name, weight in learner.network.named_parameters() if weight.requires_grad
        }
        self.average = _copy(self.weights) if config.averaging else {}
        self.network, self.optimizer = self.accelerator.prepare(learner.network, self._optimizer())

    def fit(
        self, score_dev: Callable[[], float], checkpoint: Checkpoint, on_step: Callable[[Update], None]
    ) -> Progress:
        """Train to the end, and leave in the network the weights that `score_dev` rated best."""
        config = self.config
        first = _copy(self.weights) if config.blend < 1 else {}
        progress, best = checkpoint.restore(self.weights, self.average, self.optimizer)
        budget = 60 * (config.minutes or math.inf)
        began = time.monotonic() - progress.seconds
        saved_at = progress.seconds
        losses = self._losses(progress.step)
        while not progress.finished:
            epoch = progress.step // self.steps_per_epoch
            loss = self._step(progress.step, next(losses))
            progress.step += 1
            out_of_time = self._any_process(time.monotonic() - began >= budget)
            progress.finished = progress.step == self.steps or out_of_time

            score = None
            is_due = progress.step % self.steps_per_epoch == 0 and progress.step > config.choose_from * self.steps
            if progress.finished or is_due:
                score = progress.dev_scores[progress.step] = self._score_average(score_dev)
                if progress.best_step == progress.step:
                    best = _copy(self.average or self.weights)
            progress.seconds = time.monotonic() - began
            if progress.finished or progress.seconds - saved_at >= 60 * config.checkpoint_minutes:
                saved_at = progress.seconds
                if self.accelerator.is_main_process:
                    checkpoint.save(progress, self.weights, self.average, best, self.optimizer)
            left = min(progress.seconds * (self.steps / progress.step - 1), budget - progress.seconds)
            on_step(Update(progress.step, self.steps, epoch + 1, loss, max(left, 0), score))
        losses.close()
        best |= {name: weight.lerp(best[name].to(weight), config.blend) for name, weight in first.items()}
        self.learner.network.load_state_dict(best, strict=False)
        return progress

    def _losses(self, first_step: int) -> Generator[Callable[[], torch.Tensor], None, None]:
        """For each step, a function that gives this process's part of the batch's mean loss."""
        learner, accelerator = self.learner, self.accelerator
        shards = shards_of(
            learner.lengths, self.config.batch_size, self.seed, range(first_step, self.steps), accelerator
        )
        if isinstance(learner, Preparing) and (workers := spare_cores(accelerator)):
            for weight, batch in prepared_ahead(list(shards), learner.prepare, workers):
                yield lambda: weight * learner.prepared_loss(self.network, batch)  # noqa: B023
        else:
            for shard in shards:
                yield lambda: shard.weight * learner.loss(self.network, shard.examples())  # noqa: B023

    def _step(self, step: int, find_loss: Callable[[], torch.Tensor]) -> float:
        rank = self.accelerator.process_index
        torch.manual_seed(Random(f"{self.seed} step {step} process {rank}").getrandbits(63))
        rising = (step + 1) / max(1, self.config.warmup * self.steps)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * min(rising, 1 - step / self.steps)

        if hasattr(self.learner, "set_progress"):  # A learner need not subclass `Learner`.
            self.learner.set_progress(step / self.steps)
        self.network.train()
        with self._autocast():
            loss = find_loss()
        if not loss.isfinite():
            raise SlotwiseError(f"The loss is {loss.item()} at step {step}. Lower training.learning_rate.")
        self.accelerator.backward(loss)
        self.accelerator.clip_grad_norm_(self.weights.values(), self.config.gradient_norm)
        self.optimizer.step()
        self.optimizer.zero_grad()
        # The early average would otherwise be mostly the untrained weights.
        decay = min(self.config.averaging, step / (step + 10))
        for name, average in self.average.items():
            average.lerp_(self.weights[name].detach(), 1 - decay)
        return float(loss.detach())

    def _score_average(self, score_dev: Callable[[], float]) -> float:
        live = _copy({name: self.weights[name] for name in self.average})
        self.learner.network.load_state_dict(self.average, strict=False)
        with self._autocast():
            score = score_dev()
        self.learner.network.load_state_dict(live, strict=False)
        return score

    def _optimizer(self) -> torch.optim.Optimizer:
        config = self.config
        pretrained = set(self.learner.pretrained_parameters())
        groups: dict[tuple[float, float], list[torch.Tensor]] = {}
        for weight in self.weights.values():
            rate = config.pretrained_learning_rate if weight in pretrained else config.learning_rate
            groups.setdefault((rate, config.weight_decay if weight.ndim > 1 else 0), []).append(weight)
        return torch.optim.AdamW(
            [{"params": weights, "peak_lr": rate, "weight_decay": decay} for (rate, decay), weights in groups.items()],
            fused=True,
        )

    def _autocast(self) -> torch.autocast:
        # Not Accelerate's own, which is fixed once for the whole process. Its cache would keep casts made without grad.
        return torch.autocast(self.accelerator.device.type, torch.bfloat16, enabled=self.bf16, cache_enabled=False)

    def _any_process(self, flag: bool) -> bool:
        """Clocks differ between processes, and all must stop at the same step."""
        return bool(self.accelerator.reduce(torch.tensor(int(flag), device=self.accelerator.device)))


def _copy(weights: Weights) -> Weights:
    return {name: weight.detach().clone() for name, weight in weights.items()}


@contextmanager
def logged(on_step: Callable[[Update], None], out: Path) -> Iterator[Callable[[Update], None]]:
    """Wrap `on_step`, so that the first process also writes each loss and dev score to `OUT.tensorboard`."""
    tracker = TensorBoardTracker(f"{out.name}.tensorboard", out.parent)
    with needs_extra("tensorboard"):
        tracker.start()

    def log(update: Update) -> None:
        figures = {"train/loss": update.loss, "dev/score": update.dev_score}
        tracker.log({name: figure for name, figure in figures.items() if figure is not None}, step=update.step)
        on_step(update)

    try:
        yield log
    finally:
        tracker.finish()
