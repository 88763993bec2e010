"""Looking for a row: naming a table or a row, stating wishes, asking for an order."""

from slotwise.dialogue import DONTCARE, Order, Row
from slotwise.simulation.moves.asking import ask_by_name
from slotwise.simulation.topics import Column
from slotwise.simulation.user import User
from slotwise.simulation.wishes import Wish


def open_topic(user: User, rule: str = "search") -> str:
    """The first words about a table. Where there are several, they show which is meant."""
    topic, rates, several = user.topic, user.rates, len(user.topics) > 1
    user.visited.append(topic)
    if topic.naming and user.chance(rates.name_row):
        return name(user, topic.naming, user.goals[topic.name])
    carried = _carry(user)
    wishes = [] if user.chance(0.35 if carried else rates.table_only) else user.new_wishes(1.3)
    if carried:
        before = wishes[: user.rng.randint(0, len(wishes))]
        user.apply(*before)
        text = user.speaker.say(rule, **user.speaker.about(topic, before, named=True, tail=carried))
        return tell(user, "search_then", wishes[len(before) :], text=text) if wishes != before else text
    if user.chance(rates.ordering * 1.5) and (text := order(user, wishes[:2], named=several)):
        return text
    if not wishes or user.chance(0.15):
        implied = topic.words.needs and user.chance(0.3)
        text = user.speaker.choose(topic.words.needs) if implied else user.say("bare_search")
        return tell(user, "search_then", wishes, text=text) if wishes else text
    named = several or user.chance(0.7)
    return tell(user, rule if named else "opening", wishes, named=named)


def switch(user: User) -> str:
    user.topic = user.rng.choice([topic for topic in user.topics if topic is not user.topic])
    user.content, user.speaker.asked = False, None
    if user.topic not in user.visited:
        return user.say("switch", text=open_topic(user, "switch_search"))
    wishes = user.new_wishes(0) if not user.has_named_a_row() and user.chance(0.6) else []
    user.apply(*wishes)
    return user.say("switch_back_with" if wishes else "switch_back", wishes, named=True)


def tell(user: User, rule: str, wishes: list[Wish], *, named: bool = False, text: str = "") -> str:
    """State new wishes after `text`, perhaps with a slip, a column that does not matter, or a question as well."""
    user.apply(*wishes)
    wrong = slip(user, wishes[-1])
    said = [*wishes[:-1], wrong or wishes[-1]]
    if not text and user.chance(user.rates.terse):
        text = user.speaker.keywords(user.speaker.choose(user.topic.words.nouns) if named else "", said)
    else:
        text = user.say("more_several" if rule == "more" and len(said) > 1 else rule, said, named=named, text=text)
    if wrong:
        return user.say("correction", wishes[-1:], text=text)
    if (free := user.free()) and user.chance(user.rates.dontcare / 3):
        return user.say("wishes_and_any", text=text, any=shrug(user, user.rng.choice(free)))
    if user.chance(user.rates.request / 8) and (names := ask_by_name(user)):
        return user.say("search_and_request", text=text, slots=names)
    return text


def slip(user: User, wish: Wish) -> Wish | None:
    """Now and then, what the user says by mistake before correcting it to `wish`."""
    simple = len(wish.edits) == 1 and wish.relation != "not" and wish.column.kind != "boolean"
    if simple and user.chance(user.rates.self_correction):
        wrong = user.rng.choice(wish.column.values)
        return None if wrong in wish.values else Wish.of(wish.column, wrong, relation=wish.relation, marked=False)
    return None


def shrug(user: User, column: Column) -> str:
    """Say by name that a column does not matter."""
    user.state[column.key] = DONTCARE
    return user.say("boolean.any" if column.kind == "boolean" else "any_slot", [Wish.of(column, True)])


def order(user: User, wishes: list[Wish], *, named: bool = False) -> str:
    """Ask for the least or most of something, or say "" if the table has no quantities."""
    speaker = user.speaker
    quantities = [column for column in user.topic.searched if column.kind not in ("string", "boolean")]
    columns = [column for column in quantities if all(wish.column is not column for wish in wishes)]
    if not columns:
        return ""
    (column,) = user.rng.choices(columns, [5 if it.words.least or it.words.most else 1 for it in columns])
    leaning = {"gte": 0.85, "lte": 0.2, None: 0.5}[column.words.leans]
    descending = user.chance(0.35 if column.kind in ("time", "date") else leaning)
    user.ordering = user.orders[user.topic.name] = Order(column.key, descending)
    user.apply(*wishes)
    word = speaker.choose(column.words.most if descending else column.words.least)
    # "The latest" will not do where two columns claim the word.
    claims = sum(word in f"{it.words.least}|{it.words.most}".split("|") for it in quantities)
    own = word if word and claims == 1 else None
    extreme = speaker.say(f"{column.kind}.{'most' if descending else 'least'}")
    if wishes or named:
        phrase = speaker.noun_phrase(speaker.choose(user.topic.words.nouns), wishes)
        return user.say("ordered_search", phrase=phrase, est=own, extreme=extreme, slot=speaker.name(column))
    if own and user.chance(0.85):
        return user.say("superlative", est=own)
    sorting = column.kind == "number" and user.chance(0.3)
    rule = ("descending" if descending else "ascending") if sorting else "extreme"
    return user.say(rule, est=extreme, slot=speaker.name(column))


def name(user: User, column: Column, row: Row) -> str:
    wish = Wish.of(column, row[column.slot.name] or column.values[0])
    user.apply(wish)
    names = ask_by_name(user) if user.chance(user.rates.request) else ""
    return user.say("name_and_request" if names else "name", [wish], slots=names)


def _carry(user: User) -> str:
    """Take over a value wanted of the one table spoken of before: "in the same area"."""
    if len(user.visited) != 2:
        return ""
    other = user.visited[0]
    for source in other.searched:
        value = user.state.get(source.key)
        for column in user.topic.searched if source.kind == "string" else ():
            alike = column.slot.name == source.slot.name or "" != column.words.same == source.words.same
            if alike and value is not None and value in column.values and user.chance(user.rates.carry):
                user.state[column.key] = value
                user.aim()
                fields = {"slot": user.speaker.name(column), "other": user.speaker.choose(other.words.nouns)}
                return user.speaker.fill(column.words.same or "{same}", **fields)
    return ""
