"""Asking about the row on offer. None of this changes the state."""

from slotwise.dialogue import revise
from slotwise.simulation.topics import Column
from slotwise.simulation.user import User
from slotwise.simulation.wishes import Wish, wish_for


def request(user: User) -> str:
    """Ask about one to three columns, or say "" if the table has none to ask about."""
    if user.chance(0.45) and (names := ask_by_name(user)):
        text = user.say("request", slots=names)
    else:
        user.requests = _curious_about(user, 1 + user.chance(user.rates.several_goals * 0.7))
        questions = [_question(user, column) for column in user.requests]
        text = user.say("requests", a=questions[0], b=questions[1]) if len(questions) > 1 else "".join(questions)
    return user.say("requesting", text=text) if text and user.chance(user.rates.courtesy * 2) else text


def ask_by_name(user: User) -> str:
    """Request some columns, and return their names: "address and phone number"."""
    count = 1 + sum(user.chance(user.rates.several_goals) for _ in range(2))
    user.requests = [it for it in _curious_about(user, count) if it.kind != "boolean" and it.key not in user.state]
    return user.speaker.names(user.requests) if user.requests else ""


def _curious_about(user: User, count: int) -> list[Column]:
    """Mostly columns that cannot be searched, and seldom one that the user has settled."""
    columns = user.topic.requestable
    weights = [0.2 if it.key in user.state else 1 if it.slot.informable else 2 for it in columns]
    return list(dict.fromkeys(user.rng.choices(columns, weights, k=count))) if columns else []


def _question(user: User, column: Column) -> str:
    """One request, in other words than the column's name where there are any."""
    speaker, words = user.speaker, column.words
    if column.kind == "boolean":
        user.guesses[column.key] = True
        if words.asks and user.chance(0.4):
            return speaker.choose(words.asks)
        wish = Wish.of(column, True)
        if words.feature and user.chance(0.6):
            return user.say("boolean.asks", [wish])
    elif (column in user.topic.searched or words.after) and column.values and user.chance(user.rates.yes_no_question):
        wish = wish_for(column, user.rng.choice(column.values), user.rates, user.rng)
        wish = Wish.of(column, *wish.values) if wish.relation == "not" else wish
        user.guesses[column.key] = revise(None, wish.edits, column.slot.comparison)
    elif words.asks and user.chance(0.85):
        return speaker.choose(words.asks)
    else:
        return user.say("request", slots=speaker.name(column))
    return user.say("check", question=speaker.rewrite("question", speaker.verb(wish._replace(marked=False))))
