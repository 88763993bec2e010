"""What the simulated user does next. Every move changes the user's mind and returns the words that say so."""

from slotwise.dialogue import Row
from slotwise.simulation.moves import answering, asking, changing, confirming, looking
from slotwise.simulation.reply import Reply
from slotwise.simulation.user import User


def next_move(user: User, reply: Reply) -> str:
    """The user's answer to a reply, or "" for leaving without a word."""
    rates, chance, offered = user.rates, user.chance, reply.offered
    if reply.confirming:
        return confirming.answer(user)
    if user.misheard:
        return confirming.correct(user, user.misheard, "misheard")
    closed = bool(user.speaker.book.patterns["closed_question"].search(reply.text))
    if user.leaving:
        user.gone = True
        return user.say("parting" if closed else "farewell")
    if not user.has_spoken and chance(rates.courtesy / 2):
        return user.say("greeting")
    if chance(rates.small_talk):
        return user.say("small_talk")
    if user.undoable is not None and chance(rates.undo):
        user.state = user.undoable
        return user.say("regret")
    if user.state and chance(rates.restart):
        user.start_afresh()
        return user.say("afresh")
    if not user.visited:
        return _politely(user, looking.open_topic(user))
    if reply.is_no_match:
        return (chance(rates.persistence) and changing.loosen(user)) or _leave(user)
    if len(user.topics) > 1 and chance(rates.switch * (4 if user.content else 1.5 if offered else 0.5)):
        return looking.switch(user)
    # Whoever has chosen a row may yet reopen the search.
    user.content = user.has_named_a_row() or (user.content and not chance(rates.change_of_mind))
    if user.content:
        return (chance(rates.request) and asking.request(user)) or _leave(user)
    if text := _second_thoughts(user):
        return _politely(user, text)
    if user.speaker.asked and not (len(user.free()) > 1 and chance(rates.other_slot)):
        return _politely(user, answering.answer(user, user.speaker.asked, closed))
    if offered and (text := _react(user, offered)):
        return text
    if wishes := user.new_wishes():
        return _politely(user, looking.tell(user, "more", wishes))
    return _leave(user)


def _second_thoughts(user: User) -> str:
    if held := user.held():
        # A feature is seldom wanted one moment and refused the next.
        (column,) = user.rng.choices(held, [0.3 if it.kind == "boolean" else 1 for it in held])
        changing_mind = user.chance(user.rates.change_of_mind)
        if text := changing.change(user, column, "second_thoughts") if changing_mind else changing.extend(user, column):
            return text
    return looking.order(user, []) if user.chance(user.rates.ordering) else ""


def _react(user: User, offered: Row) -> str:
    rates, naming = user.rates, user.topic.naming
    if user.chance(rates.another):
        if user.chance(rates.several_slots / 4) and (wishes := user.new_wishes(0)):
            user.apply(*wishes)
            user.speaker.used.add("another")
            return user.say("other_but", wishes)
        return user.say("reject")
    if user.chance(rates.request) and (text := asking.request(user)):
        return text
    if naming and user.chance(rates.name_row):
        user.aim()
        return looking.name(user, naming, user.rng.choice([offered, user.goals[user.topic.name]]))
    user.content = user.chance(rates.accept)
    return user.say("accept") if user.content else ""


def _politely(user: User, text: str) -> str:
    if user.chance(user.rates.small_talk):
        return user.say("chatty", text=text)
    if not user.has_spoken and user.chance(user.rates.courtesy * 1.5):
        return user.say("greeted", text=text)
    return user.say("polite", text=text) if user.chance(user.rates.courtesy / 2) else text


def _leave(user: User) -> str:
    if not user.chance(user.rates.courtesy * 4):
        return ""
    user.leaving = user.chance(0.3)
    user.gone = not user.leaving
    return user.say("grateful" if user.leaving or user.chance(0.2) else "farewell")
