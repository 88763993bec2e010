"""What the simulated user does next. Every move changes the user's mind and returns the words that say so."""

from slotwise.dialogue import DONTCARE, Order, Row, as_constraint, revise
from slotwise.policy.search import satisfiable_part
from slotwise.simulation.constraints import LOWER, UPPER, UserConstraint, bound_for, constraint_for, range_for
from slotwise.simulation.responders import Reply
from slotwise.simulation.topics import Column
from slotwise.simulation.user import User


def next_move(user: User, reply: Reply) -> str:
    """The user's answer to a reply, or "" for leaving without a word."""
    rates, happens, offered = user.rates, user.happens, reply.offered
    if reply.confirming:
        return answer_confirmation(user)
    if user.misheard:
        return correct(user, user.misheard, "misheard")
    closed = bool(user.speaker.book.patterns["closed_question"].search(reply.text))
    if user.leaving:
        user.gone = True
        return user.say("parting" if closed else "farewell")
    if not user.has_spoken and happens(rates.courtesy / 2):
        return user.say("greeting")
    if happens(rates.small_talk):
        return user.say("small_talk")
    if user.undoable is not None and happens(rates.undo):
        user.state = user.undoable
        return user.say("regret")
    if user.state and happens(rates.restart):
        user.start_afresh()
        return user.say("afresh")
    if not user.visited:
        return _politely(user, open_topic(user))
    if reply.is_no_match:
        return (happens(rates.persistence) and loosen(user)) or _leave(user)
    if len(user.topics) > 1 and happens(rates.switch * (4 if user.content else 1.5 if offered else 0.5)):
        return switch(user)
    # Whoever has chosen a row may yet reopen the search.
    user.content = user.has_named_a_row() or (user.content and not happens(rates.change_of_mind))
    if user.content:
        return (happens(rates.request) and request(user)) or _leave(user)
    if text := _change_mind(user):
        return _politely(user, text)
    if user.speaker.asked and not (len(user.free()) > 1 and happens(rates.other_slot)):
        return _politely(user, answer(user, user.speaker.asked, closed))
    if offered and (text := _react(user, offered)):
        return text
    if constraints := user.new_constraints():
        return _politely(user, tell(user, "more", constraints))
    return _leave(user)


def _change_mind(user: User) -> str:
    if held := user.held():
        # A feature is seldom asked for one moment and refused the next.
        (column,) = user.rng.choices(held, [0.3 if it.kind == "boolean" else 1 for it in held])
        changing_mind = user.happens(user.rates.change_of_mind)
        if text := change(user, column, "second_thoughts") if changing_mind else extend(user, column):
            return text
    return order(user, []) if user.happens(user.rates.ordering) else ""


def _react(user: User, offered: Row) -> str:
    rates, naming = user.rates, user.topic.naming
    if user.happens(rates.another):
        if user.happens(rates.several_slots / 4) and (constraints := user.new_constraints(0)):
            user.apply(*constraints)
            user.speaker.used.add("another")
            return user.say("other_but", constraints)
        return user.say("reject")
    if user.happens(rates.request) and (text := request(user)):
        return text
    if naming and user.happens(rates.name_row):
        user.choose_goal()
        return name(user, naming, user.rng.choice([offered, user.goals[user.topic.name]]))
    user.content = user.happens(rates.accept)
    return user.say("accept") if user.content else ""


def _politely(user: User, text: str) -> str:
    if user.happens(user.rates.small_talk):
        return user.say("chatty", text=text)
    if not user.has_spoken and user.happens(user.rates.courtesy * 1.5):
        return user.say("greeted", text=text)
    return user.say("polite", text=text) if user.happens(user.rates.courtesy / 2) else text


def _leave(user: User) -> str:
    if not user.happens(user.rates.courtesy * 4):
        return ""
    user.leaving = user.happens(0.3)
    user.gone = not user.leaving
    return user.say("grateful" if user.leaving or user.happens(0.2) else "farewell")


# Looking for a row: naming a table or a row, stating constraints, asking for an order.


def open_topic(user: User, rule: str = "search") -> str:
    """The first words about a table. Where there are several, they show which is meant."""
    topic, rates, several = user.topic, user.rates, len(user.topics) > 1
    user.visited.append(topic)
    if topic.naming and user.happens(rates.name_row):
        return name(user, topic.naming, user.goals[topic.name])
    carried = _carry(user)
    constraints = [] if user.happens(0.35 if carried else rates.table_only) else user.new_constraints(1.3)
    if carried:
        before = constraints[: user.rng.randint(0, len(constraints))]
        user.apply(*before)
        text = user.speaker.say(rule, **user.speaker.about(topic, before, named=True, tail=carried))
        return tell(user, "search_then", constraints[len(before) :], text=text) if constraints != before else text
    if user.happens(rates.ordering * 1.5) and (text := order(user, constraints[:2], named=several)):
        return text
    if not constraints or user.happens(0.15):
        implied = topic.words.needs and user.happens(0.3)
        text = user.speaker.choose(topic.words.needs) if implied else user.say("bare_search")
        return tell(user, "search_then", constraints, text=text) if constraints else text
    named = several or user.happens(0.7)
    return tell(user, rule if named else "opening", constraints, named=named)


def switch(user: User) -> str:
    user.topic = user.rng.choice([topic for topic in user.topics if topic is not user.topic])
    user.content, user.speaker.asked = False, None
    if user.topic not in user.visited:
        return user.say("switch", text=open_topic(user, "switch_search"))
    constraints = user.new_constraints(0) if not user.has_named_a_row() and user.happens(0.6) else []
    user.apply(*constraints)
    return user.say("switch_back_with" if constraints else "switch_back", constraints, named=True)


def tell(user: User, rule: str, constraints: list[UserConstraint], *, named: bool = False, text: str = "") -> str:
    """State new constraints after `text`, perhaps with a slip, a column that does not matter, or a question as well."""
    user.apply(*constraints)
    wrong = misspeak(user, constraints[-1])
    said = [*constraints[:-1], wrong or constraints[-1]]
    if not text and user.happens(user.rates.terse):
        text = user.speaker.keywords(user.speaker.choose(user.topic.words.nouns) if named else "", said)
    else:
        text = user.say("more_several" if rule == "more" and len(said) > 1 else rule, said, named=named, text=text)
    if wrong:
        return user.say("correction", constraints[-1:], text=text)
    if (free := user.free()) and user.happens(user.rates.dontcare / 3):
        return user.say("wishes_and_any", text=text, any=say_dontcare(user, user.rng.choice(free)))
    if user.happens(user.rates.request / 8) and (names := ask_by_name(user)):
        return user.say("search_and_request", text=text, slots=names)
    return text


def misspeak(user: User, constraint: UserConstraint) -> UserConstraint | None:
    """Now and then, what the user says by mistake before correcting it to `constraint`."""
    simple = len(constraint.edits) == 1 and constraint.relation != "not" and constraint.column.kind != "boolean"
    if simple and user.happens(user.rates.self_correction):
        wrong = user.rng.choice(constraint.column.values)
        return (
            None
            if wrong in constraint.values
            else UserConstraint.of(constraint.column, wrong, relation=constraint.relation, marked=False)
        )
    return None


def say_dontcare(user: User, column: Column) -> str:
    """Say by name that a column does not matter."""
    user.state[column.key] = DONTCARE
    return user.say("boolean.any" if column.kind == "boolean" else "any_slot", [UserConstraint.of(column, True)])


def order(user: User, constraints: list[UserConstraint], *, named: bool = False) -> str:
    """Ask for the least or most of something, or say "" if the table has no quantities."""
    speaker = user.speaker
    quantities = [column for column in user.topic.searched if column.kind not in ("string", "boolean")]
    columns = [column for column in quantities if all(constraint.column is not column for constraint in constraints)]
    if not columns:
        return ""
    (column,) = user.rng.choices(columns, [5 if it.words.least or it.words.most else 1 for it in columns])
    leaning = {"gte": 0.85, "lte": 0.2, None: 0.5}[column.words.leans]
    descending = user.happens(0.35 if column.kind in ("time", "date") else leaning)
    user.ordering = user.orders[user.topic.name] = Order(column.key, descending)
    user.apply(*constraints)
    word = speaker.choose(column.words.most if descending else column.words.least)
    # "The latest" will not do where two columns claim the word.
    claims = sum(word in f"{it.words.least}|{it.words.most}".split("|") for it in quantities)
    own = word if word and claims == 1 else None
    extreme = speaker.say(f"{column.kind}.{'most' if descending else 'least'}")
    if constraints or named:
        phrase = speaker.noun_phrase(speaker.choose(user.topic.words.nouns), constraints)
        return user.say("ordered_search", phrase=phrase, est=own, extreme=extreme, slot=speaker.name(column))
    if own and user.happens(0.85):
        return user.say("superlative", est=own)
    sorting = column.kind == "number" and user.happens(0.3)
    rule = ("descending" if descending else "ascending") if sorting else "extreme"
    return user.say(rule, est=extreme, slot=speaker.name(column))


def name(user: User, column: Column, row: Row) -> str:
    constraint = UserConstraint.of(column, row[column.slot.name] or column.values[0])
    user.apply(constraint)
    names = ask_by_name(user) if user.happens(user.rates.request) else ""
    return user.say("name_and_request" if names else "name", [constraint], slots=names)


def _carry(user: User) -> str:
    """Take over a constraint on the one table spoken of before: "in the same area"."""
    if len(user.visited) != 2:
        return ""
    other = user.visited[0]
    for source in other.searched:
        value = user.state.get(source.key)
        for column in user.topic.searched if source.kind == "string" else ():
            alike = column.slot.name == source.slot.name or "" != column.words.same == source.words.same
            if alike and value is not None and value in column.values and user.happens(user.rates.carry):
                user.state[column.key] = value
                user.choose_goal()
                fields = {"slot": user.speaker.name(column), "other": user.speaker.choose(other.words.nouns)}
                return user.speaker.fill(column.words.same or "{same}", **fields)
    return ""


# Answering the assistant's question about a column.


def answer(user: User, column: Column, closed: bool) -> str:
    """`closed` says that the question, as it was put, can be answered with yes or no."""
    rates = user.rates
    if user.happens(rates.dontcare):
        text = _decline(user, column, closed)
    elif user.happens(rates.short_answer):
        text = _briefly(user, user.draw_constraint(column), closed)
    else:
        extra = user.new_constraints() if user.happens(rates.several_slots / 2) else []
        return tell(user, "more", [user.draw_constraint(column), *extra])
    if user.happens(rates.several_slots / 3) and (constraints := user.new_constraints()):
        return tell(user, "answer_and", constraints, text=text)
    return text


def _decline(user: User, column: Column, closed: bool) -> str:
    others = [it for it in user.free() if it is not column and "boolean" not in (it.kind, column.kind)]
    if others and user.happens(user.rates.several_slots / 4):
        other = user.rng.choice(others)
        user.state |= dict.fromkeys([column.key, other.key], DONTCARE)
        return user.say("any_two", a=user.speaker.name(column), b=user.speaker.name(other))
    if not user.happens(user.rates.short_answer):
        return say_dontcare(user, column)
    user.state[column.key] = DONTCARE
    return user.say("no_preference" if closed and column.kind != "boolean" and user.happens(0.5) else "indifferent")


def _briefly(user: User, constraint: UserConstraint, closed: bool) -> str:
    user.apply(constraint)
    if constraint.column.kind == "boolean":
        return user.say("yes" if constraint.values[0] else "no", [constraint])
    value = user.speaker.short(constraint, unit=user.happens(0.5))
    if wrong := misspeak(user, constraint):
        return user.say("correction", text=user.speaker.short(wrong), bare=value)
    text = user.say("answer", v=value, limit=None if constraint.relation in ("is", "not") else value)
    return user.say("agreeing", text=text) if closed and user.happens(0.25) else text


# Asking about the row on offer. None of this changes the state.


def request(user: User) -> str:
    """Ask about one to three columns, or say "" if the table has none to ask about."""
    if user.happens(0.45) and (names := ask_by_name(user)):
        text = user.say("request", slots=names)
    else:
        user.requests = _columns_to_ask(user, 1 + user.happens(user.rates.several_goals * 0.7))
        questions = [_question(user, column) for column in user.requests]
        text = user.say("requests", a=questions[0], b=questions[1]) if len(questions) > 1 else "".join(questions)
    return user.say("requesting", text=text) if text and user.happens(user.rates.courtesy * 2) else text


def ask_by_name(user: User) -> str:
    """Request some columns, and return their names: "address and phone number"."""
    count = 1 + sum(user.happens(user.rates.several_goals) for _ in range(2))
    user.requests = [it for it in _columns_to_ask(user, count) if it.kind != "boolean" and it.key not in user.state]
    return user.speaker.names(user.requests) if user.requests else ""


def _columns_to_ask(user: User, count: int) -> list[Column]:
    """Mostly columns that cannot be searched, and seldom one that the user has settled."""
    columns = user.topic.requestable
    weights = [0.2 if it.key in user.state else 1 if it.slot.informable else 2 for it in columns]
    return list(dict.fromkeys(user.rng.choices(columns, weights, k=count))) if columns else []


def _question(user: User, column: Column) -> str:
    """One request, in other words than the column's name where there are any."""
    speaker, words = user.speaker, column.words
    if column.kind == "boolean":
        user.guesses[column.key] = True
        if words.asks and user.happens(0.4):
            return speaker.choose(words.asks)
        constraint = UserConstraint.of(column, True)
        if words.feature and user.happens(0.6):
            return user.say("boolean.asks", [constraint])
    elif (column in user.topic.searched or words.after) and column.values and user.happens(user.rates.yes_no_question):
        constraint = constraint_for(column, user.rng.choice(column.values), user.rates, user.rng)
        constraint = UserConstraint.of(column, *constraint.values) if constraint.relation == "not" else constraint
        user.guesses[column.key] = revise(None, constraint.edits, column.slot.comparison)
    elif words.asks and user.happens(0.85):
        return speaker.choose(words.asks)
    else:
        return user.say("request", slots=speaker.name(column))
    return user.say("check", question=speaker.rewrite("question", speaker.verb(constraint._replace(marked=False))))


# Changing a constraint already made. Each function says "" where it finds no change to make.

_ATTEMPTS = 4


def loosen(user: User) -> str:
    """After no match, change a constraint: mostly one that the assistant said stands in the way."""
    held = user.held()
    if not held:
        return ""
    kept = satisfiable_part(user.database, user.database.schema.domain(user.topic.name), user.constraints())
    failing = [column for column in held if column.slot.name not in kept]
    column = user.rng.choice(failing if failing and user.happens(0.85) else held)
    if column.kind == "string" and (text := extend(user, column)):
        return f"{user.say('no_luck')} {text}"
    return change(user, column, "no_luck")


def change(user: User, column: Column, opener: str) -> str:
    """Replace a constraint, withdraw it, or stop caring, after words from the rule `opener`."""
    if user.happens(user.rates.dontcare):
        text = say_dontcare(user, column)
    elif user.happens(user.rates.drop * (3 if column.kind == "boolean" else 1)):
        rule = "boolean.drop" if user.state.pop(column.key) is True else "drop"
        text = user.say(rule, [UserConstraint.of(column, True)])
    elif constraint := _replacement(user, column):
        text = _move_limit(user, constraint) or _replace(user, constraint)
    else:
        return ""
    # Just after a question, "no" would be taken for its answer.
    return f"{user.say(opener, no=None if user.speaker.asked else lambda: user.say('deny'))} {text}"


def extend(user: User, column: Column) -> str:
    """Now and then, add or remove an alternative, add an exclusion, or give a range's other end."""
    parts = as_constraint(user.state[column.key], column.slot.comparison)
    if column.kind != "string":
        open_sides = [side for side in (LOWER, UPPER) if parts.keys().isdisjoint(side)]
        if len(open_sides) == 1 and user.happens(user.rates.ranges / 3):
            constraint = UserConstraint(column, (bound_for(column, user.cell(column), open_sides[0], user.rng),))
            if len(as_constraint(revise(parts, constraint.edits))) == 2:
                user.apply(constraint)
                return user.say("other_end", [constraint])
        return ""
    listed, excluded = parts.get("any_of", []), parts.get("none_of", [])
    others = [value for value in column.values if value not in listed + excluded]
    if len(listed) > 1 and user.happens(user.rates.alternatives * 2.5):
        rule, constraint = "remove", UserConstraint.of(column, user.rng.choice(listed), relation="not")
    elif listed and others and user.happens(user.rates.alternatives * 0.8):
        rule, constraint = "also", UserConstraint.of(column, user.rng.choice(others), relation="also")
    elif excluded and len(others) > 1 and user.happens(user.rates.exclusion * 2.5):
        rule, constraint = "exclude_more", UserConstraint.of(column, user.rng.choice(others), relation="not")
    else:
        return ""
    user.apply(constraint)
    old = user.speaker.value(UserConstraint.of(column, *listed, marked=False)) if listed else None
    return user.say(rule, [UserConstraint.of(column, *constraint.values)], old=old)


def _replacement(user: User, column: Column) -> UserConstraint | None:
    """Another constraint like the one held: a limit gives way to a limit on the same side."""
    old, comparison = user.state[column.key], column.slot.comparison
    sides = [side for side in (LOWER, UPPER) if as_constraint(old, comparison).keys() & side]
    user.choose_goal(but=column)
    for attempt in range(_ATTEMPTS):
        cell = user.rng.choice(column.values) if attempt else user.cell(column)
        constraint: UserConstraint | None = UserConstraint.of(column, cell)
        if len(sides) == 2 and user.happens(0.4):
            constraint = range_for(column, cell, user.rng)
        elif sides and (isinstance(old, dict) or user.happens(user.rates.bounds / 2)):
            constraint = UserConstraint(column, (bound_for(column, cell, user.rng.choice(sides), user.rng),))
        elif not sides and user.happens(0.3):
            constraint = user.draw_constraint(column)
        if constraint and constraint.relation != "not" and revise(old, constraint.edits, comparison) != old:
            return constraint
    return None


def _replace(user: User, constraint: UserConstraint) -> str:
    column, old = constraint.column, user.state[constraint.column.key]
    user.apply(constraint)
    if len(constraint.edits) < len(as_constraint(user.state[column.key])):
        # The range's other end stays, so "instead" would mislead.
        return user.say("one_end", [constraint])
    if user.happens(user.rates.several_slots / 4) and (extra := user.new_constraints(0)):
        user.apply(*extra)
        return user.say("change_several", [constraint, *extra])
    if column.kind == "boolean":
        return user.say("boolean.change", [constraint])
    if not isinstance(old, dict) and constraint.relation == "is" and user.happens(0.25):
        return user.say("replace", [constraint], old=user.speaker.value(UserConstraint.of(column, old, marked=False)))
    return user.say("change", [constraint])


def _move_limit(user: User, constraint: UserConstraint) -> str:
    """Now and then, give only a new figure for a limit, which stays as strict as it was."""
    column, old, figure = constraint.column, user.state[constraint.column.key], constraint.values[0]
    if not isinstance(old, dict) or len(constraint.edits) > 1 or not user.happens(0.45):
        return ""
    side = UPPER if constraint.relation in UPPER else LOWER
    relation = next((it for it in side if it in old), None)
    if relation is None:
        return ""
    moved = UserConstraint.of(column, figure, relation=relation)
    new = revise(old, moved.edits, column.slot.comparison)
    if new == old or as_constraint(new).keys() != old.keys():
        return ""
    rule = "move_limit" if len(old) == 1 else "move_top" if side == UPPER else "move_bottom"
    if len(old) == 1 and column.kind == "number" and user.happens(0.4):
        rule = "raise_limit" if float(figure) > float(str(dict(old)[relation])) else "lower_limit"
    quantities = [it for it in user.held() if it.kind not in ("string", "boolean")]
    obvious = quantities == [column] and user.speaker.is_unambiguous(column)
    user.apply(moved)
    amount = user.speaker.value(UserConstraint.of(column, figure), unit=user.happens(0.5))
    return user.say(rule, [constraint], v=amount, figure=amount if obvious else None)


# Saying whether the system heard right, and putting right what it did not.

_RESTATING = 0.7


def answer_confirmation(user: User) -> str:
    """To "Did you say north?"."""
    if (meant := user.misheard) is None:
        return user.say("confirmed")
    if user.happens(_RESTATING):
        return correct(user, meant, "refuted")
    user.misheard = None
    del user.state[meant.column.key]
    return user.say("deny")


def correct(user: User, meant: UserConstraint, rule: str) -> str:
    heard = UserConstraint.of(meant.column, str(user.state[meant.column.key]), marked=False)
    user.misheard = None
    user.apply(meant)
    return user.say(rule, [meant], old=user.speaker.value(heard))
