"""Which systems exist, and finding one in a user's own package."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from slotwise.errors import SlotwiseError, needs_extra, unknown


class System(NamedTuple):
    """A system's three parts. Each is the object itself, or `"module:attribute"`, to be imported when it is used."""

    config: type | str
    """Its subclass of `SystemConfig`."""
    tracker: Callable[..., Any] | str
    """A function from a saved model's folder and its config to a `Tracker`."""
    learner: Callable[..., Any] | str
    """Its subclass of `Learner`."""
    training_files: tuple[str, ...] = ()
    """The saved files that only further training reads."""


def _packaged(module: str, *parts: str) -> System:
    config, tracker, learner = (f"slotwise.systems.{module}:{name}" for name in parts)
    return System(config, tracker, learner)


SYSTEMS = {
    "ranker": System(
        "slotwise.systems.ranker.config:RankerConfig",
        "slotwise.systems.ranker.tracker:load_tracker",
        "slotwise.systems.ranker.learner:RankerLearner",
        training_files=("model.safetensors",),
    ),
    "window_dnn": _packaged("window_dnn", "WindowDnnConfig", "WindowDnnTracker.load", "WindowDnnLearner"),
    "nbt": _packaged("nbt", "NbtConfig", "NbtTracker.load", "NbtLearner"),
    "glad": _packaged("glad", "GladConfig", "GladTracker.load", "GladLearner"),
    "pointer": _packaged("pointer", "PointerConfig", "PointerTracker.load", "PointerLearner"),
    "sequicity": _packaged("sequicity", "SequicityConfig", "Sequicity.load", "SequicityLearner"),
    "zsdg": _packaged("zsdg", "ZsdgConfig", "Zsdg.load", "ZsdgLearner"),
    "simpletod": _packaged("simpletod", "SimpleTodConfig", "load_tracker", "SimpleTodLearner"),
    "agdst": _packaged("agdst", "AgDstConfig", "load_tracker", "AgDstLearner"),
}


def find_system(system: str | System) -> System:
    """Return the system of this name. One written `package:NAME` is imported, so the name must be the user's own."""
    if isinstance(system, System):
        return system
    if ":" not in system:
        if system not in SYSTEMS:
            raise unknown("system", system, [*SYSTEMS, "your own as package:NAME"])
        return SYSTEMS[system]
    try:
        found = resolve_name(system)
    except (ImportError, AttributeError, ValueError) as error:
        raise SlotwiseError(
            f"The system {system!r} could not be imported ({error}). "
            "Check the name, and install its package or put its folder on PYTHONPATH."
        ) from error
    if not isinstance(found, System):
        raise SlotwiseError(f"{system} is no system. Define it as slotwise.systems.System(config, tracker, learner).")
    return found


def part(system: str | System, name: Literal["config", "tracker", "learner"]) -> Any:
    """Return one part of a system, imported."""
    given = getattr(find_system(system), name)
    with needs_extra("train"):
        return resolve_name(given) if isinstance(given, str) else given
