"""A run's curves, for TensorBoard."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from accelerate.tracking import TensorBoardTracker

from slotwise.errors import needs_extra
from slotwise.training.loop import Update


@contextmanager
def logged(report: Callable[[Update], None], out: Path) -> Iterator[Callable[[Update], None]]:
    """Wrap `report`, so that the first process also writes each loss and dev score to `OUT.tensorboard`."""
    tracker = TensorBoardTracker(f"{out.name}.tensorboard", out.parent)
    with needs_extra("tensorboard"):
        tracker.start()

    def log(update: Update) -> None:
        figures = {"train/loss": update.loss, "dev/score": update.dev_score}
        tracker.log({name: figure for name, figure in figures.items() if figure is not None}, step=update.step)
        report(update)

    try:
        yield log
    finally:
        tracker.finish()
