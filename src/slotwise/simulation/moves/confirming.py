"""Saying whether the system heard right, and putting right what it did not."""

from slotwise.simulation.user import User
from slotwise.simulation.wishes import Wish

_RESTATING = 0.7


def answer(user: User) -> str:
    """To "Did you say north?"."""
    if (meant := user.misheard) is None:
        return user.say("confirmed")
    if user.chance(_RESTATING):
        return correct(user, meant, "refuted")
    user.misheard = None
    del user.state[meant.column.key]
    return user.say("deny")


def correct(user: User, meant: Wish, rule: str) -> str:
    heard = Wish.of(meant.column, str(user.state[meant.column.key]), marked=False)
    user.misheard = None
    user.apply(meant)
    return user.say(rule, [meant], old=user.speaker.value(heard))
