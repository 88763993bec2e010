"""Which domains each reply is about. Placeholders do not say, so inform and success need to be told."""

from collections.abc import Iterable, Iterator, Sequence

from slotwise.dialogue import State
from slotwise.metrics.predictions import PredictedTurn


def active_domains(turns: Sequence[PredictedTurn]) -> list[tuple[str, ...]]:
    """What a turn says, or else what the changes of state suggest."""
    active = []
    for turn, inferred in zip(turns, _inferred(turn.state for turn in turns), strict=True):
        domain = turn.domain or inferred
        active.append(((domain,) if domain else ()) if turn.active_domains is None else turn.active_domains)
    return active


def _inferred(states: Iterable[State]) -> Iterator[str | None]:
    """The standardised evaluator's rule: talk stays with a domain until only others gain or change a value."""
    domain: str | None = None
    before: State = {}
    waiting: list[str] = []
    for state in states:
        changed = [name for name, slots in state.items() if not slots.items() <= before.get(name, {}).items()]
        if changed and domain not in changed:
            domain = max(changed, key=lambda name: len(state[name]))
        elif not changed:
            # After a turn that changed several domains, a quiet turn goes to the one that was passed over.
            domain = next((name for name in waiting if name != domain and name in state), domain)
        before, waiting = state, changed if len(changed) > 1 else []
        yield domain
