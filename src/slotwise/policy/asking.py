"""Helping the user on: the one question that a reply may ask, and what to try when nothing matches."""

from slotwise.dialogue import DONTCARE, Scalar, Slot
from slotwise.policy.nlg import TemplateNLG
from slotwise.policy.results import Results
from slotwise.policy.search import Question, satisfiable_part

_FEW_OPTIONS = 5
_EXAMPLES = 3


def question_about(nlg: TemplateNLG, question: Question, is_repeated: bool) -> list[str]:
    slot, tally = question
    sentences = [nlg.question(slot)]
    if slot.type == "boolean":
        return sentences
    if len(tally) <= _FEW_OPTIONS:
        sentences.append(nlg.say("options", values=_choice(nlg, slot, list(tally))))
    elif slot.type != "string":
        sentences.append(_range(nlg, "range", slot, list(tally)))
    elif is_repeated:
        sentences.append(nlg.say("examples", values=_choice(nlg, slot, list(tally)[:_EXAMPLES])))
    return sentences


def failing_constraints(results: Results) -> list[str]:
    kept = satisfiable_part(results.database, results.domain, results.constraints)
    return [slot for slot in results.constraints if slot not in kept]


def ways_out(nlg: TemplateNLG, results: Results, failing: list[str]) -> list[str]:
    """What matches without the failing constraints, and the values that would work."""
    database, domain, sentences = results.database, results.domain, []
    kept = {slot: value for slot, value in results.constraints.items() if slot not in failing}
    alone = [{slot: results.constraints[slot]} for slot in failing]
    absent = [it for it in alone if not database.count(domain.name, it)]
    if absent and any(value != DONTCARE for value in kept.values()):
        sentences.append(nlg.say("none_at_all", wish=nlg.either(nlg.constraints(domain, it) for it in absent)))
    found = nlg.counted(database.count(domain.name, kept), domain, kept)
    sentences.append(nlg.say("without_it", slots=nlg.both(results.labels(failing)), found=found))
    slot = results.slots[failing[0]]
    if slot.informable and slot.type != "boolean" and (values := list(database.tally(domain.name, kept, slot.name))):
        if slot.type == "string" or len(values) <= _EXAMPLES:
            sentences.append(nlg.say("instead", slot=slot.spoken_name, values=_choice(nlg, slot, values[:_EXAMPLES])))
        else:
            sentences.append(_range(nlg, "range_instead", slot, values))
    return sentences


def _choice(nlg: TemplateNLG, slot: Slot, values: list[Scalar]) -> str:
    return nlg.either(nlg.value(slot, value) for value in (values if slot.type == "string" else sorted(values)))


def _range(nlg: TemplateNLG, message: str, slot: Slot, values: list[Scalar]) -> str:
    low, high = (nlg.value(slot, value) for value in (min(values), max(values)))
    return nlg.say(message, slot=slot.spoken_name, low=low, high=high)
