"""The training loop.

All chance is drawn afresh from the seed and the step, so a checkpoint needs no generator's state, and a resumed run
takes the very steps that an unbroken one would.
"""

import math
import time
from collections.abc import Callable, Generator
from random import Random
from typing import NamedTuple

import torch

from slotwise.errors import SlotwiseError
from slotwise.systems.learning import Learner, Preparing, Staged
from slotwise.training.batches import prepared_ahead, shares_of
from slotwise.training.checkpoint import Checkpoint, Position, Weights
from slotwise.training.hardware import is_fast_at_bf16, process_group, spare_cores
from slotwise.training.recipe import Schedule


class Update(NamedTuple):
    step: int
    steps: int
    epoch: int
    loss: float
    seconds_left: float
    dev_score: float | None
    """Given when dev has just been scored."""


class Trainer:
    def __init__(self, learner: Learner, schedule: Schedule, seed: int) -> None:
        self.learner, self.schedule, self.seed = learner, schedule, seed
        self.accelerator = process_group(schedule.device)
        self.bf16 = schedule.precision == "bf16" or (
            schedule.precision == "auto" and is_fast_at_bf16(self.accelerator.device)
        )
        self.steps_per_epoch = math.ceil(len(learner.lengths) / schedule.batch_size)
        self.steps = schedule.epochs * self.steps_per_epoch
        learner.network.to(self.accelerator.device)
        self.weights: Weights = {
            name: weight for name, weight in learner.network.named_parameters() if weight.requires_grad
        }
        self.average = _copy(self.weights) if schedule.averaging else {}
        self.network, self.optimizer = self.accelerator.prepare(learner.network, self._optimizer())

    def fit(self, judge: Callable[[], float], checkpoint: Checkpoint, report: Callable[[Update], None]) -> Position:
        """Train to the end, and leave in the network the weights that `judge` rated best."""
        schedule = self.schedule
        first = _copy(self.weights) if schedule.blend < 1 else {}
        position, best = checkpoint.restore(self.weights, self.average, self.optimizer)
        budget = 60 * (schedule.minutes or math.inf)
        began = time.monotonic() - position.seconds
        saved_at = position.seconds
        losses = self._losses(position.step)
        while not position.finished:
            epoch = position.step // self.steps_per_epoch
            loss = self._step(position.step, next(losses))
            position.step += 1
            out_of_time = self._any_process(time.monotonic() - began >= budget)
            position.finished = position.step == self.steps or out_of_time

            score = None
            is_due = position.step % self.steps_per_epoch == 0 and position.step > schedule.choose_from * self.steps
            if position.finished or is_due:
                score = position.dev_scores[position.step] = self._judge_average(judge)
                if position.best_step == position.step:
                    best = _copy(self.average or self.weights)
            position.seconds = time.monotonic() - began
            if position.finished or position.seconds - saved_at >= 60 * schedule.checkpoint_minutes:
                saved_at = position.seconds
                if self.accelerator.is_main_process:
                    checkpoint.save(position, self.weights, self.average, best, self.optimizer)
            left = min(position.seconds * (self.steps / position.step - 1), budget - position.seconds)
            report(Update(position.step, self.steps, epoch + 1, loss, max(left, 0), score))
        losses.close()
        best |= {name: weight.lerp(best[name].to(weight), schedule.blend) for name, weight in first.items()}
        self.learner.network.load_state_dict(best, strict=False)
        return position

    def _losses(self, first_step: int) -> Generator[Callable[[], torch.Tensor], None, None]:
        """For each step, a function that gives this process's part of the batch's mean loss."""
        learner, accelerator = self.learner, self.accelerator
        shares = shares_of(
            learner.lengths, self.schedule.batch_size, self.seed, range(first_step, self.steps), accelerator
        )
        if isinstance(learner, Preparing) and (workers := spare_cores(accelerator)):
            for weight, batch in prepared_ahead(list(shares), learner.prepare, workers):
                yield lambda: weight * learner.prepared_loss(self.network, batch)  # noqa: B023
        else:
            for share in shares:
                yield lambda: share.weight * learner.loss(self.network, share.examples())  # noqa: B023

    def _step(self, step: int, find_loss: Callable[[], torch.Tensor]) -> float:
        rank = self.accelerator.process_index
        torch.manual_seed(Random(f"{self.seed} step {step} process {rank}").getrandbits(63))
        rising = (step + 1) / max(1, self.schedule.warmup * self.steps)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * min(rising, 1 - step / self.steps)

        if isinstance(self.learner, Staged):
            self.learner.reach(step / self.steps)
        self.network.train()
        with self._autocast():
            loss = find_loss()
        if not loss.isfinite():
            raise SlotwiseError(f"The loss is {loss.item()} at step {step}. Lower training.learning_rate.")
        self.accelerator.backward(loss)
        self.accelerator.clip_grad_norm_(self.weights.values(), self.schedule.gradient_norm)
        self.optimizer.step()
        self.optimizer.zero_grad()
        # The early average would otherwise be mostly the untrained weights.
        decay = min(self.schedule.averaging, step / (step + 10))
        for name, average in self.average.items():
            average.lerp_(self.weights[name].detach(), 1 - decay)
        return float(loss.detach())

    def _judge_average(self, judge: Callable[[], float]) -> float:
        live = _copy({name: self.weights[name] for name in self.average})
        self.learner.network.load_state_dict(self.average, strict=False)
        with self._autocast():
            score = judge()
        self.learner.network.load_state_dict(live, strict=False)
        return score

    def _optimizer(self) -> torch.optim.Optimizer:
        schedule = self.schedule
        pretrained = set(self.learner.pretrained_parameters())
        groups: dict[tuple[float, float], list[torch.Tensor]] = {}
        for weight in self.weights.values():
            rate = schedule.pretrained_learning_rate if weight in pretrained else schedule.learning_rate
            groups.setdefault((rate, schedule.weight_decay if weight.ndim > 1 else 0), []).append(weight)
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
