"""Which of the last reply's offers a message takes: "the second one", "10:30", "Dr Chen", "the later one", "yes"."""

from collections.abc import Sequence
from typing import NamedTuple

from slotwise.policy.form.availability.question import Question
from slotwise.policy.form.draft import Opening


class Choice(NamedTuple):
    opening: Opening
    is_by_place: bool = False
    """The message's "second" or "2" is then no date and no count."""


def choice_of(question: Question, offers: Sequence[Opening]) -> Choice | None:
    """Return the one that is meant, if just one is."""
    message, filled = question.message, question.filled
    names = {it.name for it in offers} & set(message.rows)
    if not offers or len(names) > 1 or not question.names_only(next(iter(names), "")):
        return None
    named = [it for it in offers if it.name in names] or offers
    said = {name: value for name, value in filled.values.items() if name in offers[0].details}
    fitting = [it for it in named if said.items() <= it.details.items()]
    if question.place and not (said and fitting):
        places = _each_name(named) if len({it.name for it in named}) > 1 else named
        is_listed = question.place <= len(places)
        return Choice(places[question.place - (question.place > 0)], is_by_place=True) if is_listed else None
    if message.has("the_next") and not (said or filled.doubts) and (refused := question.held(offers[0].details)):
        later = (it for it in named if list(map(str, it.details.values())) > refused)
        if opening := next(later, None):
            return Choice(opening)
    if (window := filled.when.window) and message.has("pronouns") and not (filled.when.days or question.end):
        within = [it for it in fitting if window[0] <= question.time_of(it) <= window[1]]  # "The evening one."
        return Choice(within[0]) if len(within) == 1 and not question.is_of_cut_list else None
    # "The latest on Sunday" and "the soonest" may be none of those that were offered.
    is_wider = filled.when.days or filled.when.window or message.has("soonest") or (question.end and said)
    if filled.doubts or is_wider or not fitting:
        return None
    if question.end or message.has("any_time"):
        ordered = sorted(fitting, key=lambda it: list(map(str, it.details.values())))
        return Choice(ordered[-1 if question.end == "last" else 0])
    is_taken = said or names or question.is_yes or question.goes_on_with(fitting[0])
    return Choice(fitting[0]) if len(fitting) == 1 and is_taken else None


def _each_name(offers: Sequence[Opening]) -> list[Opening]:
    """Where several rows were offered, "the second one" is a row. Each has the details that its offers share."""
    shared: dict[str, Opening] = {}
    for it in offers:
        first = shared.setdefault(it.name, it.model_copy())
        first.details = {slot: value for slot, value in first.details.items() if it.details.get(slot) == value}
    return list(shared.values())
