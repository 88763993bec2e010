"""Changing a wish already made. Each function says "" where it finds no change to make."""

from slotwise.dialogue import as_constraint, revise
from slotwise.policy.search import satisfiable_part
from slotwise.simulation.moves.looking import shrug
from slotwise.simulation.topics import Column
from slotwise.simulation.user import User
from slotwise.simulation.wishes import LOWER, UPPER, Wish, bound_for, range_for

_ATTEMPTS = 4


def loosen(user: User) -> str:
    """After no match, change a wish: mostly one that the assistant said stands in the way."""
    held = user.held()
    if not held:
        return ""
    kept = satisfiable_part(user.database, user.database.schema.domain(user.topic.name), user.wanted())
    failing = [column for column in held if column.slot.name not in kept]
    column = user.rng.choice(failing if failing and user.chance(0.85) else held)
    if column.kind == "string" and (text := extend(user, column)):
        return f"{user.say('no_luck')} {text}"
    return change(user, column, "no_luck")


def change(user: User, column: Column, opener: str) -> str:
    """Replace a wish, withdraw it, or stop caring, after words from the rule `opener`."""
    if user.chance(user.rates.dontcare):
        text = shrug(user, column)
    elif user.chance(user.rates.drop * (3 if column.kind == "boolean" else 1)):
        rule = "boolean.drop" if user.state.pop(column.key) is True else "drop"
        text = user.say(rule, [Wish.of(column, True)])
    elif wish := _replacement(user, column):
        text = _move_limit(user, wish) or _replace(user, wish)
    else:
        return ""
    # Just after a question, "no" would be taken for its answer.
    return f"{user.say(opener, no=None if user.speaker.asked else lambda: user.say('deny'))} {text}"


def extend(user: User, column: Column) -> str:
    """Now and then, build on a wish: one more alternative or one fewer, one more exclusion, a range's other end."""
    parts = as_constraint(user.state[column.key], column.slot.comparison)
    if column.kind != "string":
        open_sides = [side for side in (LOWER, UPPER) if parts.keys().isdisjoint(side)]
        if len(open_sides) == 1 and user.chance(user.rates.ranges / 3):
            wish = Wish(column, (bound_for(column, user.cell(column), open_sides[0], user.rng),))
            if len(as_constraint(revise(parts, wish.edits))) == 2:
                user.apply(wish)
                return user.say("other_end", [wish])
        return ""
    listed, excluded = parts.get("any_of", []), parts.get("none_of", [])
    others = [value for value in column.values if value not in listed + excluded]
    if len(listed) > 1 and user.chance(user.rates.alternatives * 2.5):
        rule, wish = "remove", Wish.of(column, user.rng.choice(listed), relation="not")
    elif listed and others and user.chance(user.rates.alternatives * 0.8):
        rule, wish = "also", Wish.of(column, user.rng.choice(others), relation="also")
    elif excluded and len(others) > 1 and user.chance(user.rates.exclusion * 2.5):
        rule, wish = "exclude_more", Wish.of(column, user.rng.choice(others), relation="not")
    else:
        return ""
    user.apply(wish)
    old = user.speaker.value(Wish.of(column, *listed, marked=False)) if listed else None
    return user.say(rule, [Wish.of(column, *wish.values)], old=old)


def _replacement(user: User, column: Column) -> Wish | None:
    """A different wish for the column, in the manner of the one held: a limit gives way to a limit on the same side."""
    old, comparison = user.state[column.key], column.slot.comparison
    sides = [side for side in (LOWER, UPPER) if as_constraint(old, comparison).keys() & side]
    user.aim(but=column)
    for attempt in range(_ATTEMPTS):
        cell = user.rng.choice(column.values) if attempt else user.cell(column)
        wish: Wish | None = Wish.of(column, cell)
        if len(sides) == 2 and user.chance(0.4):
            wish = range_for(column, cell, user.rng)
        elif sides and (isinstance(old, dict) or user.chance(user.rates.bounds / 2)):
            wish = Wish(column, (bound_for(column, cell, user.rng.choice(sides), user.rng),))
        elif not sides and user.chance(0.3):
            wish = user.wish(column)
        if wish and wish.relation != "not" and revise(old, wish.edits, comparison) != old:
            return wish
    return None


def _replace(user: User, wish: Wish) -> str:
    column, old = wish.column, user.state[wish.column.key]
    user.apply(wish)
    if len(wish.edits) < len(as_constraint(user.state[column.key])):
        # The range's other end stays, so "instead" would mislead.
        return user.say("one_end", [wish])
    if user.chance(user.rates.several_slots / 4) and (extra := user.new_wishes(0)):
        user.apply(*extra)
        return user.say("change_several", [wish, *extra])
    if column.kind == "boolean":
        return user.say("boolean.change", [wish])
    if not isinstance(old, dict) and wish.relation == "is" and user.chance(0.25):
        return user.say("replace", [wish], old=user.speaker.value(Wish.of(column, old, marked=False)))
    return user.say("change", [wish])


def _move_limit(user: User, wish: Wish) -> str:
    """Now and then, give only a new figure for a limit, which stays as strict as it was."""
    column, old, figure = wish.column, user.state[wish.column.key], wish.values[0]
    if not isinstance(old, dict) or len(wish.edits) > 1 or not user.chance(0.45):
        return ""
    side = UPPER if wish.relation in UPPER else LOWER
    relation = next((it for it in side if it in old), None)
    if relation is None:
        return ""
    moved = Wish.of(column, figure, relation=relation)
    new = revise(old, moved.edits, column.slot.comparison)
    if new == old or as_constraint(new).keys() != old.keys():
        return ""
    rule = "move_limit" if len(old) == 1 else "move_top" if side == UPPER else "move_bottom"
    if len(old) == 1 and column.kind == "number" and user.chance(0.4):
        rule = "raise_limit" if float(figure) > float(str(dict(old)[relation])) else "lower_limit"
    quantities = [it for it in user.held() if it.kind not in ("string", "boolean")]
    obvious = quantities == [column] and user.speaker.unrivalled(column)
    user.apply(moved)
    amount = user.speaker.value(Wish.of(column, figure), unit=user.chance(0.5))
    return user.say(rule, [wish], v=amount, figure=amount if obvious else None)
