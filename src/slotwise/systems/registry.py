"""Which systems exist. Each part is named as `module:attribute` and imported only when it is used."""

from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from slotwise.errors import needs_extra, unknown


class System(NamedTuple):
    config: str
    """Its pydantic settings."""
    tracker: str
    """A function from a saved model's folder and those settings to a `Tracker`."""
    learner: str
    """A `Learner`, made from those settings, the training material and a model to start from."""
    training_files: tuple[str, ...] = ()
    """The saved files that only further training reads."""


SYSTEMS = {
    "ranker": System(
        "slotwise.systems.ranker.config:RankerConfig",
        "slotwise.systems.ranker.runtime:load_tracker",
        "slotwise.systems.ranker.learner:RankerLearner",
        training_files=("model.safetensors",),
    ),
    "window_dnn": System(
        "slotwise.systems.window_dnn.config:WindowDnnConfig",
        "slotwise.systems.window_dnn.learner:WindowDnnLearner.load_tracker",
        "slotwise.systems.window_dnn.learner:WindowDnnLearner",
    ),
    "nbt": System(
        "slotwise.systems.nbt.config:NbtConfig",
        "slotwise.systems.nbt.learner:NbtLearner.load_tracker",
        "slotwise.systems.nbt.learner:NbtLearner",
    ),
    "glad": System(
        "slotwise.systems.glad.config:GladConfig",
        "slotwise.systems.glad.learner:GladLearner.load_tracker",
        "slotwise.systems.glad.learner:GladLearner",
    ),
    "pointer": System(
        "slotwise.systems.pointer.config:PointerConfig",
        "slotwise.systems.pointer.learner:PointerLearner.load_tracker",
        "slotwise.systems.pointer.learner:PointerLearner",
    ),
    "sequicity": System(
        "slotwise.systems.sequicity.config:SequicityConfig",
        "slotwise.systems.sequicity.system:Sequicity.load",
        "slotwise.systems.sequicity.learner:SequicityLearner",
    ),
    "zsdg": System(
        "slotwise.systems.zsdg.config:ZsdgConfig",
        "slotwise.systems.zsdg.system:Zsdg.load",
        "slotwise.systems.zsdg.learner:ZsdgLearner",
    ),
    "simpletod": System(
        "slotwise.systems.simpletod.config:SimpleTodConfig",
        "slotwise.systems.simpletod.responder:load_tracker",
        "slotwise.systems.simpletod.learner:SimpleTodLearner",
    ),
    "agdst": System(
        "slotwise.systems.agdst.config:AgDstConfig",
        "slotwise.systems.agdst.tracker:load_tracker",
        "slotwise.systems.agdst.learner:AgDstLearner",
    ),
}


def part(system: str, name: Literal["config", "tracker", "learner"]) -> Any:
    if system not in SYSTEMS:
        raise unknown("system", system, SYSTEMS)
    with needs_extra("train"):
        return resolve_name(getattr(SYSTEMS[system], name))
