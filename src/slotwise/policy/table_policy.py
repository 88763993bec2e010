"""The table assistant's policy: show what matches, offer a row, answer questions about the rows."""

from collections.abc import Sequence

from slotwise.dialogue import Belief, Database, Memory, Responder, Response, Schema, Turn
from slotwise.language.attributes import attributes_of
from slotwise.policy.move import Move
from slotwise.policy.nlg import DEFAULT_WORDING, DelexicalisingNLG, NLGConfig, TemplateNLG
from slotwise.policy.results import order_for
from slotwise.policy.search import MAX_ASKS
from slotwise.policy.state import PolicyState


class TablePolicy(Responder):
    """The search policy. Every fact in its replies comes from a row or the state, and other words from a phrasebook."""

    def __init__(self, wording: NLGConfig = DEFAULT_WORDING) -> None:
        self._wording = wording

    def respond(self, turns: Sequence[Turn], belief: Belief, database: Database, memory: Memory) -> Response:
        nlg = DelexicalisingNLG(database.schema.language, f"{len(turns)} {turns[-1].user}", self._wording)
        sentences, state = search_reply(nlg, belief, database, PolicyState.model_validate(memory), len(turns) == 1)
        return nlg.response(sentences, state.model_dump(mode="json"), state.domain)


def search_reply(
    nlg: TemplateNLG, belief: Belief, database: Database, state: PolicyState, opening: bool
) -> tuple[list[str], PolicyState]:
    """Return the reply's sentences, and the next memory."""
    schema = database.schema
    doubts = list(map(nlg.not_used, belief.unused))
    intent = belief.intent and belief.intent.name
    is_answerable = belief.requests or belief.act in ("restart", "undo") or intent not in (None, "unclear")
    if any(it.reason == "unanswered" for it in belief.unused):
        doubts += nlg.referral()
    ordered = state.searches.get(belief.domain or "")
    is_reordered = order_for(belief.domain or "", belief) not in (None, ordered and ordered.order)
    if doubts and belief.state == state.state and not (is_answerable or is_reordered or belief.place):
        is_lost = not belief.state and all(it.reason in ("unknown", "unanswered") for it in belief.unused)
        return [*doubts, *([nlg.abilities(schema.domains)] if is_lost else [])], state
    state = PolicyState() if belief.act == "restart" else state
    emptied = belief.act == "restart" and not belief.state
    focus = state.focus(Belief() if emptied else belief, schema)

    sentences = []
    if belief.act == "restart":
        sentences.append(nlg.say("restarted"))
    elif belief.act == "undo":
        reordered = focus in state.searches and state.searches[focus].order != order_for(focus, belief)
        sentences.append(nlg.say("undone" if state.changed_domains(belief) or reordered else "nothing_to_undo"))

    if belief.intent and intent == "faq":
        sentences.append(nlg.faq(belief.intent.number or 0))
    if intent in ("faq", "help") and belief.state == state.state:
        sentences += help_with(nlg, schema, focus) if intent == "help" else []
        state = state.model_copy(update={"accepted": False})
    elif focus is not None:
        move = Move(nlg, database, schema.domain(focus), belief, state)
        sentences += move.sentences(opening)
        state = move.after
    elif belief.act in ("bye", "thanks"):
        sentences.append(nlg.say(belief.act))
    else:
        is_missed = not sentences and (intent == "unclear" or not (opening or intent))
        sentences += [] if sentences else [nlg.say("missed" if is_missed else "hello")]
        sentences += [nlg.abilities(schema.domains), *(nlg.referral() if is_missed else [])]
        sentences += [nlg.say("which_table")] if state.which_table_asked < MAX_ASKS else []
        state = state.model_copy(update={"which_table_asked": state.which_table_asked + 1})
    return [*doubts, *sentences], state.model_copy(update={"state": belief.state, "domain": focus})


def help_with(nlg: TemplateNLG, schema: Schema, focus: str | None) -> list[str]:
    """What can be found, and what else can be asked."""
    domain = schema.domain(focus) if focus else schema.domains[0]
    notable = attributes_of(schema)[domain.name].notable
    slots = sorted((it for it in domain.slots if it.name in notable), key=lambda it: notable.index(it.name))
    facets = [nlg.say("help_values", slots=nlg.plural(it)) for it in slots if it.informable and it.type == "string"]
    abilities = nlg.abilities(schema.domains)
    return [abilities, *map(nlg.aside, [nlg.say("help"), *facets[:1]]), *nlg.referral()]


def introduction(schema: Schema, wording: NLGConfig = DEFAULT_WORDING) -> str:
    """Return a greeting that says what can be found."""
    nlg = TemplateNLG(schema.language, wording=wording)
    return nlg.reply([nlg.say("hello"), nlg.abilities(schema.domains)])
