"""Answering the assistant's question about a column."""

from slotwise.dialogue import DONTCARE
from slotwise.simulation.moves.looking import shrug, slip, tell
from slotwise.simulation.topics import Column
from slotwise.simulation.user import User
from slotwise.simulation.wishes import Wish


def answer(user: User, column: Column, closed: bool) -> str:
    """`closed` says that the question, as it was put, can be answered with yes or no."""
    rates = user.rates
    if user.chance(rates.dontcare):
        text = _decline(user, column, closed)
    elif user.chance(rates.short_answer):
        text = _briefly(user, user.wish(column), closed)
    else:
        extra = user.new_wishes() if user.chance(rates.several_slots / 2) else []
        return tell(user, "more", [user.wish(column), *extra])
    if user.chance(rates.several_slots / 3) and (wishes := user.new_wishes()):
        return tell(user, "answer_and", wishes, text=text)
    return text


def _decline(user: User, column: Column, closed: bool) -> str:
    others = [it for it in user.free() if it is not column and "boolean" not in (it.kind, column.kind)]
    if others and user.chance(user.rates.several_slots / 4):
        other = user.rng.choice(others)
        user.state |= dict.fromkeys([column.key, other.key], DONTCARE)
        return user.say("any_two", a=user.speaker.name(column), b=user.speaker.name(other))
    if not user.chance(user.rates.short_answer):
        return shrug(user, column)
    user.state[column.key] = DONTCARE
    return user.say("no_preference" if closed and column.kind != "boolean" and user.chance(0.5) else "indifferent")


def _briefly(user: User, wish: Wish, closed: bool) -> str:
    user.apply(wish)
    if wish.column.kind == "boolean":
        return user.say("yes" if wish.values[0] else "no", [wish])
    value = user.speaker.short(wish, unit=user.chance(0.5))
    if wrong := slip(user, wish):
        return user.say("correction", text=user.speaker.short(wrong), bare=value)
    text = user.say("answer", v=value, limit=None if wish.relation in ("is", "not") else value)
    return user.say("agreeing", text=text) if closed and user.chance(0.25) else text
