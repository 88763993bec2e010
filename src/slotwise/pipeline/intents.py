"""Reading a message's intent by word lists, and joining it to the tracker's belief."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from slotwise.dialogue import Belief, Edit, Intent, Order, Subject, Unused, flatten, phrases_of, revise, trackable
from slotwise.language.attributes import attributes_of
from slotwise.language.faq import find_faq
from slotwise.language.intents import IntentReader, Reading, Span, has_intents, is_question, rest_of, word_for
from slotwise.language.words import split_words
from slotwise.pipeline.state import TurnState
from slotwise.pipeline.subjects import find_subjects, rows_in_view

_ABOUT_MANY = ("values", "count", "average", "median", "total")


def read(turn: TurnState) -> None:
    """Set the turn's `intent` and `hints`, and leave the tracker the rest of the message, if there is any."""
    if not has_intents(turn.schema.language) or _read_faq(turn):
        return
    readers = _readers(turn, ())
    if any(it.has_cue for it in readers.values()) and (names := _long_names(turn)):
        readers = _readers(turn, names)
    for table, reader in readers.items():
        if degree := reader.superlative:
            turn.hints.orders += [Order(f"{table}.{slot.name}", degree.descending) for slot in degree.slots]
            turn.used.append(degree.span)
        turn.hints.columns += [f"{table}.{it.slots[0].name}" for it in reader.columns]
        turn.hints.asked_for += [f"{table}.{it.slots[0].name}" for it in reader.questions if _is_question(turn)]
    turn.hints.is_greeting = any(it.is_greeting for it in readers.values())
    turn.hints.names_table = any(it.nouns for it in readers.values())
    turn.hints.follows_up = any(it.follows_up for it in readers.values())
    for table, reader in readers.items():
        reading = reader.reading if _may_be_about(turn, table, reader) else None
        if reading and not _is_for_the_form(turn, reading.spans) and _take(turn, table, reading):
            return


def _may_be_about(turn: TurnState, table: str, reader: IntentReader) -> bool:
    """Only a column's own name, or a row's, turns the talk from one table to another that is not named."""
    if turn.hints.names_table or reader.reading is None:
        return bool(reader.nouns)
    is_pointed = reader.reading.name == "values" and not reader.reading.is_tentative
    return turn.before.response.domain in (None, table) or is_pointed or bool(reader.reading.sides)


def joined(turn: TurnState, belief: Belief) -> Belief:
    """Return the belief with the turn's intent, and with the order that its words ask for."""
    before, intent = turn.before.belief, turn.intent
    orders = [it for it in turn.hints.orders if belief.domain in (None, it.slot.partition(".")[0])]
    if orders and (belief.order not in orders or belief.order == before.order):
        belief = replace(belief, order=orders[0], domain=orders[0].slot.partition(".")[0])
    is_unchanged = (belief.state, belief.order) == (before.state, before.order)
    if turn.hints.follows_up and before.intent and before.intent.name in _ABOUT_MANY and belief.state != before.state:
        asks = belief.requests and (turn.hints.columns or turn.hints.asked_for)
        intent = intent or (before.intent if belief.domain == before.domain and not asks else None)
    if intent is None or (turn.hints.is_tentative and _is_about_one(turn, belief, intent, is_unchanged)):
        belief = replace(belief, requests=_requests(turn, belief))
        return replace(belief, intent=_small_talk(turn, belief)) if is_unchanged else belief
    is_asking = intent.name == "details" or (intent.name == "values" and turn.hints.is_tentative)
    belief = replace(belief, intent=intent, requests=belief.requests if is_asking else ())
    return _beyond(turn, belief, intent) if intent.name == "beyond" else belief


def _is_about_one(turn: TurnState, belief: Belief, intent: Intent, is_unchanged: bool) -> bool:
    """Whether it is a question about a row after all: "how many can it seat?", "what awards has Dune won?"."""
    if intent.name == "count":
        return is_unchanged and bool(belief.requests) and not turn.hints.names_table
    table = (intent.slot or "").partition(".")[0]
    is_on_offer = is_unchanged and not turn.hints.names_table and turn.before.response.memory.get("offered")
    is_one = turn.database.count(table, belief.state.get(table, {})) <= 1
    return bool(is_on_offer or is_one or belief.place or belief.domain != table)


def _requests(turn: TurnState, belief: Belief) -> tuple[str, ...]:
    """The tracker's, with any that it missed, and without the look-alikes of a column that the message names.

    Asked for the price, a tracker may give both "Price" and "Compare At Price".
    """
    before, slots = flatten(turn.before.belief.state), turn.schema.slots
    given = {key for key, value in flatten(belief.state).items() if before.get(key) != value}
    asked = [*turn.hints.asked_for, *_named_in_question(turn, belief, given)]
    missed = [key for key in dict.fromkeys(asked) if key.partition(".")[0] == belief.domain and key not in given]
    missed = [] if any(it.reason == "unanswered" for it in belief.unused) else missed
    requests = belief.requests or tuple(key for key in missed if slots[key].requestable)
    meant = {key for key in requests if key in (*turn.hints.columns, *turn.hints.asked_for)}
    words = {word for key in meant for word in slots[key].spoken_name.split()}
    return tuple(
        key for key in requests if key in meant or key not in slots or words.isdisjoint(slots[key].spoken_name.split())
    )


def _named_in_question(turn: TurnState, belief: Belief, given: Iterable[str]) -> list[str]:
    """The one column that a question about a single row names. The tracker may have preferred an ignored one."""
    slots, table = turn.schema.slots, belief.domain or ""
    named = [key for key in turn.hints.columns if key.partition(".")[0] == table and not slots[key].names_row]
    is_search = (
        belief.unused or belief.act or turn.hints.orders or not all(slots[it].names_row for it in given if it in slots)
    )
    if is_search or len(named) != 1 or not _is_question(turn):
        return []
    return named if turn.database.count(table, belief.state.get(table, {})) == 1 else []


def _readers(turn: TurnState, names: Sequence[Span]) -> dict[str, IntentReader]:
    """One for each table: first any that the message names, and then the one being talked about."""
    tables = attributes_of(turn.schema).items()
    readers = {name: IntentReader(turn.heard.user, it, turn.schema.language, names) for name, it in tables}
    return dict(sorted(readers.items(), key=lambda it: (not it[1].nouns, it[0] != turn.before.response.domain)))


def _long_names(turn: TurnState) -> list[Span]:
    """The "longest" of The Longest Day asks for no order. A value of one word is more often just that word."""
    cells, text, language = turn.message(with_cells=True).cells, turn.heard.user, turn.schema.language
    spans = dict.fromkeys((it.start, it.end) for it in cells if it.is_whole)
    words = split_words(text, language)
    counted = {word.start for last, word in pairwise(words) if last.text.isdecimal()}  # "Show me 2 red ones."
    return [
        (start, end) for start, end in spans if start in counted or sum(start <= it.start < end for it in words) > 1
    ]


def _read_faq(turn: TurnState) -> bool:
    text, language, entries = turn.heard.user, turn.schema.language, turn.agent.wording.faq
    if not entries:
        return False
    claimed = [(it.start, it.end) for it in turn.finder.mentions(text, turn.now)]
    claimed += [span for reader in _readers(turn, ()).values() for span in reader.claimed]
    if (found := find_faq(text, entries, language, {at for span in claimed for at in range(*span)})) is None:
        return False
    spans = [(word.start, word.end) for word in found.words]
    if _is_for_the_form(turn, spans) and not (found.is_exact and _is_question(turn)):
        return False
    turn.intent = Intent("faq", number=found.number)
    _leave_rest(turn, turn.before.belief.domain, spans)
    return True


def _is_question(turn: TurnState) -> bool:
    return is_question(turn.heard.user, turn.schema.language)


def _is_for_the_form(turn: TurnState, spans: Iterable[Span]) -> bool:
    """Whether the message is about a booking. In the middle of one, any statement with other words is."""
    if (bookings := turn.agent.bookings) is None:
        return False
    message, notes = turn.message(), turn.before.notes
    is_about_one = message.has("cancel") or any(message.has(it.verbs) for it in bookings.actions.values())
    is_change = bool(notes.draft or notes.references) and (message.has("change") or message.has("comparing"))
    is_detail = notes.draft is not None and bool(rest_of(message.text, spans, message.language))
    return is_about_one or is_change or (is_detail and not _is_question(turn))


def _take(turn: TurnState, table: str, reading: Reading) -> bool:
    """Return whether the reading stands once its words are looked up in the rows."""
    domain, text = turn.schema.domain(table), turn.heard.user
    subjects, unknown = find_subjects(turn, domain, [text[start:end] for start, end in reading.sides])
    if reading.name == "compare" and not reading.sides:
        subjects = rows_in_view(turn, domain)
    are_rows = all(_is_a_row(turn, table, it) for it in subjects)
    is_partly_known = len(subjects) == len(unknown) == 1 and are_rows
    if reading.name == "compare":
        if (len(subjects) < 2 and not is_partly_known) or (reading.is_tentative and not are_rows):
            return False
    elif unknown:
        return False
    if reading.name in ("compare", "values"):
        turn.hints.orders = []
    turn.hints.is_tentative = reading.is_tentative and reading.name != "compare"
    slot = f"{table}.{reading.slot.name}" if reading.slot else None
    if reading.name == "list" and slot:
        turn.hints.orders, slot = turn.hints.orders or [Order(slot, descending=True)], None
    turn.intent = Intent(reading.name, slot, reading.descending, reading.number, tuple(subjects))
    is_known = len(turn.schema.domains) == 1 or slot or subjects or turn.before.response.domain == table
    _leave_rest(turn, table if is_known or turn.hints.names_table else None, reading.spans)
    unused = [Unused(words, "absent") for words in unknown]
    unused += [Unused(text[slice(*reading.unread)], "unanswered")] if reading.unread else []
    turn.belief = turn.belief and replace(turn.belief, unused=tuple(unused))
    return True


def _is_a_row(turn: TurnState, table: str, subject: Subject) -> bool:
    return (
        bool(subject.constraints.keys() & _naming(turn, table)) or turn.database.count(table, subject.constraints) == 1
    )


def _naming(turn: TurnState, table: str) -> set[str]:
    return {slot.name for slot in turn.schema.domain(table).slots if slot.names_row}


def _leave_rest(turn: TurnState, table: str | None, spans: Sequence[Span]) -> None:
    """Take the intent's words from the tracker, to which "show me 5" is five stars."""
    text, language, name = turn.heard.user, turn.schema.language, turn.intent and turn.intent.name
    nouns = attributes_of(turn.schema)[table].nouns(split_words(text, language)) if table else []
    lead = word_for("details" if name == "details" else "search", language)
    ordering = turn.used if any(it.slot.startswith(f"{table}.") for it in turn.hints.orders) else []
    is_whole = not rest_of(text, [*spans, *nouns, *ordering], language)
    if is_whole and (name == "count" or not turn.hints.is_tentative):
        turn.belief = replace(turn.before.belief.standing(), domain=table or turn.before.belief.domain)
        turn.used = []
        turn.reword(lead)
    elif turn.hints.is_tentative:  # The tracker may find a column of one row that it asks for.
        turn.used += spans
        return
    else:
        is_elsewhere = table and not nouns and len(turn.schema.domains) > 1 and table != turn.before.response.domain
        noun = [turn.nlg.many(turn.schema.domain(table))] if table and is_elsewhere else []
        turn.reword(turn.nlg.reply([lead, *noun, rest_of(text, spans, language)]))
    turn.used.append((0, len(lead)))


def _small_talk(turn: TurnState, belief: Belief) -> Intent | None:
    """For a message of which nothing came: a greeting, or else at the opening one that was not understood."""
    is_elsewhere = len(turn.schema.domains) > 1 and belief.domain != turn.before.belief.domain
    if belief.requests or belief.place or is_elsewhere or (turn.form and turn.form.policy.state.draft):
        return None
    if turn.hints.is_greeting and not belief.act and not belief.unused:
        return Intent("greeting")
    is_opening = not (turn.before.turns or turn.hints.is_greeting or turn.hints.names_table)
    return Intent("unclear") if is_opening and belief.act in (None, "affirm", "deny") else None


def _beyond(turn: TurnState, belief: Belief, intent: Intent) -> Belief:
    """For "anything cheaper?", bound the column by the rows in view, and sort by it, unless no row is beyond them."""
    table, _, name = (intent.slot or "").partition(".")
    domain, slot, is_up = turn.schema.domain(table), turn.schema.slots[intent.slot or ""], bool(intent.descending)
    subjects = intent.subjects or rows_in_view(turn, domain, or_on_offer=True)
    cells = [it for subject in subjects for it in turn.database.tally(table, subject.constraints, name)]
    # Of a timetable, the next one is wanted, and not the last.
    order = Order(intent.slot or "", is_up != (slot.type != "number" and bool(cells)))
    if not cells:
        return replace(belief, order=order, domain=table, intent=None)
    bound = Edit("gt", max(cells)) if is_up else Edit("lt", min(cells))
    held = belief.state.get(table, {})
    is_one = turn.database.count(table, held) == 1 and held == turn.before.belief.state.get(table)
    # Whoever named a row, by its name or by words in it, now wants others.
    kept = {
        key: value
        for key, value in held.items()
        if key not in _naming(turn, table) or phrases_of(value)
        if not (is_one and phrases_of(value))
    }
    kept[name] = revise(trackable({table: kept}).get(table, {}).get(name), [bound], slot.comparison) or {}
    if not turn.database.count(table, kept):
        return belief
    distributions = {key: it for key, it in belief.distributions.items() if key != intent.slot}
    return replace(belief, state={**belief.state, table: kept}, order=order, domain=table, distributions=distributions)
