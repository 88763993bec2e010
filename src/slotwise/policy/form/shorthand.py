"""Spelling out a wish to act that is put in short, so that the form and the search read the same words."""

import re

from slotwise.language.wordlists import word_lists
from slotwise.policy.form.message import Message
from slotwise.policy.form.policy import FormPolicy
from slotwise.policy.state import PolicyState


def spelt_out(message: Message, policy: FormPolicy, search: PolicyState) -> str:
    """Return its text, with "sign me up" as the verb "sign up" and, after a list, "the second" as "the second one"."""
    verbs = [verb for action in policy.bookings.actions.values() for verb in action.verbs]
    text, listed = message.text, search.searches.get(search.domain or "")
    # Once a row is chosen, "the second" is a day.
    is_choosing = not (message.whole_rows or policy.asked or (policy.state.draft and policy.state.draft.key))
    if is_choosing and listed and listed.named > 1 and (end := _end_of_bare_place(message, verbs)):
        text = f"{text[:end]} {min(message.phrases('place_noun'))}{text[end:]}"
    objects = "|".join(map(re.escape, message.phrases("verb_objects")))
    for verb, _, particle in (it.partition(" ") for it in verbs if " " in it and objects):
        text = re.sub(rf"(?i)\b({re.escape(verb)}) (?:{objects}) ({re.escape(particle)})\b", r"\1 \2", text)
    return text


def _end_of_bare_place(message: Message, verbs: list[str]) -> int | None:
    """Not "the 2nd", "the second of May" or "the first available"."""
    ordinals = word_lists(message.language).ordinals
    for start, end in message.spans(ordinals) if message.phrases("place_noun") and not message.place() else ():
        lead = message.skip_back("the", start)
        is_led = lead == 0 or message.follows([*verbs, *message.phrases("getting")], lead)
        is_bare = message.word_after(end) is None or message.end_after("after_place", end) is not None
        if lead < start and is_led and is_bare and message.text[start].isalpha():
            return end
    return None
