"""One turn, as a list of stages. Chat, serving and evaluation all call `run_turn`.

A stage that has no part in a turn passes it by. None writes anything: a booking is left for the caller to commit.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from slotwise.dialogue import Belief, Context, EndToEnd, Response, Situation, Turn, flatten
from slotwise.errors import LanguageModelError, SlotwiseError, UnreadableError
from slotwise.language.cues import Cues
from slotwise.language.faq import find_faq
from slotwise.pipeline import intents
from slotwise.pipeline.grounding import for_tracker, ground
from slotwise.pipeline.state import ConversationState, TurnState
from slotwise.policy.form import FormPolicy, MessageSlots
from slotwise.policy.form.shorthand import spelt_out
from slotwise.policy.state import PolicyState
from slotwise.tables import SqlDatabase

SURE_ENOUGH = 0.5
"""A new value that the tracker gives less than this is asked about."""

Stage = Callable[[Sequence[TurnState]], None]

_log = logging.getLogger("slotwise")


def run_turn(turns: Sequence[TurnState]) -> None:
    """Run the stages over a turn of each of several conversations with one agent, whose models read them as a batch."""
    for stage in STAGES:
        stage(turns)


def _each(stage: Callable[[TurnState], None]) -> Stage:
    def for_each(turns: Sequence[TurnState]) -> None:
        for turn in turns:
            stage(turn)

    return for_each


@_each
def open_form(turn: TurnState) -> None:
    """Take up the form. It reads at once what is about a booking or about what is free, as "which times?" may be."""
    if turn.agent.bookings is None:
        return
    policy = FormPolicy(turn.agent.bookings, turn.nlg, turn.before.notes, turn.now, turn.rejection)
    search = PolicyState.model_validate(turn.before.response.memory)
    message = turn.message(with_cells=True)
    if (text := spelt_out(message, policy, search)) != message.text:
        turn.reword(text)
        message = turn.message(with_cells=True)
    turn.form = MessageSlots(policy, message, search)
    if not turn.is_confirmed and turn.form.comes_first and not _is_in_faq(turn):
        _hear_form(turn, turn.form)


@_each
def read_intent(turn: TurnState) -> None:
    """Read what is asked for besides a search: a list, a column's values, a comparison, help."""
    if turn.agent.guides and not (turn.is_confirmed or turn.answered_by):
        intents.read(turn)


@_each
def read_form(turn: TurnState) -> None:
    """Take a declared action's details out of the message. If it held nothing else, the form policy answers."""
    if turn.form and not (turn.form.was_heard or turn.intent or turn.is_confirmed):
        _hear_form(turn, turn.form)


@_each
def resolve_references(turn: TurnState) -> None:
    """Read what refers to the last reply: a yes or no to a doubt, a bare "cancel", and "the second one"."""
    if turn.answered_by or turn.is_confirmed or not turn.agent.guides:
        return
    before, message, text = turn.before, turn.message(), turn.heard.user
    if before.belief.state and message.is_just("cancel") and not turn.message(with_cells=True).cells:
        text = turn.nlg.word("restart")
    elif before.response.domain and (found := message.place()) and not _is_a_value(text[found[1] : found[2]], turn):
        # After a comparison it is one of the things compared, which the tracker is then given by name.
        if (compared := before.belief.compared) and found[0] <= len(compared):
            words = compared[found[0] - (found[0] > 0)].words
        else:
            turn.place, words = found[0], turn.nlg.word("that_one")
        text = f"{text[: found[1]]}{words}{text[found[2] :]}"
    turn.reword(text)
    if before.doubted and message.is_only("no"):
        turn.answer_doubt(turn.nlg.say("left_alone"), None)
    elif before.doubted and message.is_yes():
        turn.belief, turn.is_confirmed = before.doubted, True


def track(turns: Sequence[TurnState]) -> None:
    """Get the tracker's beliefs. If it refuses the batch, track each turn alone to find the one at fault."""
    turns = [turn for turn in turns if not turn.answered_by and turn.belief is None]
    if len(turns) > 1:
        contexts = [Context(turn.schema, turn.turns, for_tracker(turn.before.belief)) for turn in turns]
        try:
            for turn, belief in zip(turns, turns[0].agent.tracker.track_batch(contexts), strict=True):
                turn.believe(belief)
            return
        except LanguageModelError:  # No turn is at fault, and the others would be paid for again.
            raise
        except SlotwiseError:
            pass
    for turn in turns:
        _track_alone(turn)


@_each
def ground_words(turn: TurnState) -> None:
    """Seek in the cells the words that the tracker did not use, and report those that the table lacks."""
    is_open = turn.agent.guides and not (turn.answered_by or turn.is_confirmed)
    if turn.belief and is_open and isinstance(turn.database, SqlDatabase):
        turn.belief = ground(turn, turn.belief, turn.database)


@_each
def join_intent(turn: TurnState) -> None:
    """Put the intent in the belief, and mend an order that the tracker missed."""
    if turn.belief and turn.agent.guides and not (turn.answered_by or turn.is_confirmed):
        turn.belief = intents.joined(turn, turn.belief)


@_each
def consult_fallback(turn: TurnState) -> None:
    """Let a language model propose edits for a turn with unused words or a doubt."""
    if turn.agent.fallback:
        turn.agent.fallback(turn)


@_each
def confirm_doubts(turn: TurnState) -> None:
    """Ask about a new value that the tracker is unsure of, and leave the state as it was meanwhile."""
    if (belief := turn.belief) is None or turn.is_confirmed or not turn.agent.guides or belief.act == "undo":
        return
    is_again = turn.before.doubted is not None and turn.before.doubted.state == belief.state
    if is_again and _says_it_again(turn, belief):
        return
    is_unclear = is_again or _is_another_strange_value(turn)
    if doubted := _new_values(turn, belief) if is_unclear else doubted_slots(turn, belief):
        table = doubted[0].partition(".")[0]
        search = turn.nlg.many(turn.schema.domain(table), belief.state[table])
        turn.answer_doubt(turn.nlg.say("unsure", search=search), belief)


def doubted_slots(turn: TurnState, belief: Belief) -> list[str]:
    """Return each `domain.slot` whose new value the tracker is unsure of."""
    probabilities = {key: belief.probability_of(key) for key in _new_values(turn, belief) if belief.act != "undo"}
    return [key for key, it in probabilities.items() if it is not None and it < SURE_ENOUGH]


@_each
def leave_out_full(turn: TurnState) -> None:
    """Keep to the rows that are free, if the user has a day in mind."""
    if turn.form and turn.answered_by:
        turn.form.narrow(turn.after.belief, is_answered=True)
    elif turn.form and turn.belief:
        turn.belief, turn.database = turn.form.narrow(turn.belief, is_answered=False)


def respond(turns: Sequence[TurnState]) -> None:
    """Have the responder query the database and reply."""
    if not (open_turns := [(turn, turn.belief) for turn in turns if turn.belief and not turn.answered_by]):
        return
    responder = turns[0].agent.responder
    situations = [Situation(it.turns, belief, it.database, it.before.response.memory) for it, belief in open_turns]
    if isinstance(responder, EndToEnd) and not turns[0].agent.is_live:  # Live, ZSDG also runs its own query.
        responses = responder.respond_batch(situations)
    else:
        responses = [responder.respond(*situation) if responder else Response("") for situation in situations]
    for (turn, belief), response in zip(open_turns, responses, strict=True):
        said, response = response.reply if response.gist is None else response.gist, replace(response, gist=None)
        turn.after, turn.answered_by = ConversationState(turn.turns, belief, response, said), "responder"


@_each
def continue_form(turn: TurnState) -> None:
    """Let the form policy go on from what the search found, and take its memory and any booking."""
    if (form := turn.form) is None:
        return
    policy, after = form.policy, turn.after
    if after.doubted:
        turn.after = replace(after, notes=policy.state)
        return
    sentences = [after.response.reply]
    if turn.answered_by == "unreadable":
        sentences = form.after_unreadable(after.response.reply)
    elif turn.was_tracked and after.belief.act == "undo" and (sentences := policy.undo()):
        turn.answer_alone("form", "")
    elif turn.was_tracked:
        sentences = form.after_search(
            after.response.reply, after.belief, PolicyState.model_validate(after.response.memory)
        )
    response, said = replace(turn.after.response, reply=turn.nlg.reply(sentences), template=None), after.said_to_tracker
    if policy.booking or policy.state.has_the_floor or not turn.was_tracked:
        response, said = (
            replace(response, memory=form.with_row(PolicyState.model_validate(response.memory)).settled()),
            "",
        )
    turn.after = replace(turn.after, response=response, said_to_tracker=said, notes=policy.state)
    turn.booking, turn.database = policy.booking, form.shown


STAGES: tuple[Stage, ...] = (
    open_form,
    read_intent,
    read_form,
    resolve_references,
    track,
    ground_words,
    join_intent,
    consult_fallback,
    confirm_doubts,
    leave_out_full,
    respond,
    continue_form,
)


def _new_values(turn: TurnState, belief: Belief) -> list[str]:
    held = flatten(turn.before.belief.state)
    return [key for key, value in flatten(belief.state).items() if value != held.get(key)]


def _hear_form(turn: TurnState, form: MessageSlots) -> None:
    if sentences := form.before_search():
        turn.answer_alone("form", turn.nlg.reply(sentences))
    else:
        turn.reword(form.rest)


def _is_in_faq(turn: TurnState) -> bool:
    found = find_faq(turn.heard.user, turn.agent.wording.faq, turn.schema.language, ())
    return found is not None and found.is_exact


def _track_alone(turn: TurnState) -> None:
    try:
        turn.believe(turn.agent.tracker.track(turn.schema, turn.turns, for_tracker(turn.before.belief)))
    except UnreadableError:
        if turn.agent.is_live:
            turn.answer_alone("unreadable", _languages_read(turn))
        else:
            turn.belief = replace(turn.before.belief.standing(), unparsable=True)
    except SlotwiseError as error:
        if not turn.origin:
            raise
        raise SlotwiseError(f"{turn.origin}: {error}") from error


def _languages_read(turn: TurnState) -> str:
    """Name the domain's language. If the model cannot read even that, name English and warn the owner."""
    language = turn.nlg.word("language")
    try:
        turn.agent.tracker.track(turn.schema, (Turn("", language),), Belief())
    except UnreadableError as error:
        _log.warning("%s", error)
        language = turn.nlg.word("english")
    return turn.nlg.say("languages", language=language)


def _is_a_value(words: str, turn: TurnState) -> bool:
    """As "second" may be, in answer to "Which class?", and as "Number 7" is, if a row has that name."""
    last, cues = turn.before.response, Cues(words, turn.schema.language)
    domain = turn.schema.domain(last.domain or "")
    asked = [it for it in domain.slots if f"{domain.name}.{it.name}" == last.memory.get("asked")]
    if asked and not any(map(cues.has, ("row_words", "row_nouns", [domain.spoken_name, *domain.synonyms]))):
        has_numbers = asked[0].type == "number" or any(map(str.isdigit, "".join(map(str, asked[0].values))))
        if has_numbers or not cues.has("numbering"):
            return True
    return any(turn.database.count(domain.name, {slot.name: words}) for slot in domain.slots if slot.names_row)


def _is_another_strange_value(turn: TurnState) -> bool:
    """After one doubt, a message with none of the table's words is doubted too, however sure the tracker is."""
    return bool(turn.before.doubted) and not turn.finder.mentions(turn.heard.user, turn.now)


def _says_it_again(turn: TurnState, belief: Belief) -> bool:
    """Saying a doubted value again confirms it. Nonsense does not, even if the tracker then copies the value."""
    message, values = turn.message(), [str(value) for value in flatten(belief.state).values()]
    return not message.strange_words() or message.has(values) or bool(turn.finder.mentions(message.text, turn.now))
