"""What a language model is told. The fixed parts come first, where a server can cache them."""

from collections.abc import Iterable, Sequence
from typing import Any

from slotwise.dialogue import Turn
from slotwise.systems.llm.columns import Shortlist, compact

NONE = "none"

Demonstration = tuple[str, dict[str, Any]]
"""A turn as the model reads it, and the right answer."""

_EDITS = (
    'Each edit has a slot, an op and a value. The op is "is" to set the value, "also" to add an alternative, "not" '
    'to exclude one, "lt", "lte", "gt" or "gte" for a bound, "dontcare" if anything will do, or "remove" to drop '
    "the constraint. The last two have the value null."
)
TRACKING = f"""\
You track what a user is searching for. Given the state so far and the newest exchange, answer in JSON with only the \
changes that the user's newest message makes. If it makes none, give no edits.
{_EDITS}
"requests" lists the slots whose value the user asks to be told. "order" is the slot to sort by, with a minus before \
it for descending, if this message asks for an order. "act" is what else the message does; "another" asks for a \
different row, and "select" chooses the one on offer. Each of those two is "{NONE}" otherwise."""
QUOTING = f'{TRACKING}\nIn each edit, "words" quotes the fewest words of the message that it stands for.'
FALLBACK = f"""\
A user is searching a table. The state holds what has been understood so far, but some words of the newest message \
were not. If those words clearly ask for something that one of the slots holds, answer in JSON with the edits that \
they stand for, and give the words with each. Otherwise give no edits. Never guess.
{_EDITS} Where they are allowed, "contains" and "lacks" seek words inside a cell."""

# A made-up table shows the format. Without it, a small model gives as many edits as it is allowed.
_BIKES = 'Slots:\ncolour: ["red","blue"]\nweight: number, from 7 kg to 20 kg\n'
_RED = {"slot": "colour", "op": "is", "value": "red"}
TRACKING_FORMAT: list[Demonstration] = [
    (
        f"{_BIKES}State: {{}}\nUser: a red bike, please",
        {"edits": [_RED], "requests": [], "order": NONE, "act": NONE},
    ),
    (
        'State: {"colour":"red"}\nSystem: How about the Swift?\nUser: how heavy is it?',
        {"edits": [], "requests": ["weight"], "order": NONE, "act": NONE},
    ),
]
FALLBACK_FORMAT: list[Demonstration] = [
    (
        f"{_BIKES}State: {{}}\nUser: a scarlet bike\nNot understood: scarlet",
        {"edits": [{**_RED, "words": "scarlet"}]},
    ),
    ('State: {"colour":"red"}\nUser: with a basket\nNot understood: basket', {"edits": []}),
]


def quoting(demonstrations: Sequence[Demonstration]) -> list[Demonstration]:
    """Return them with each edit quoting its value."""
    return [
        (shown, {**answer, "edits": [{**it, "words": str(it["value"] or "")} for it in answer["edits"]]})
        for shown, answer in demonstrations
    ]


def messages(
    instructions: str, demonstrations: Sequence[Demonstration], slots: Iterable[str], question: str
) -> list[dict[str, str]]:
    """Return a request's messages. `slots` has a line for each."""
    said = [("system", instructions)]
    for shown, answer in demonstrations:
        said += [("user", shown), ("assistant", compact(answer))]
    said.append(("user", "\n".join(["Slots:", *slots, question])))
    return [{"role": role, "content": content} for role, content in said]


def situation(turn: Turn, shown: Shortlist) -> str:
    """Return the part of a prompt that is the turn's own."""
    has_dates = turn.now and any(slot.type == "date" for slot in shown.slots.values())
    lines = {
        "Today": f"{turn.now:%A %Y-%m-%d}" if has_dates else "",
        "State": compact(shown.state),
        "Values that may be meant": compact(shown.likely) if shown.likely else "",
        "System": turn.system,
        "User": turn.user,
    }
    return "\n".join(f"{name}: {text}" for name, text in lines.items() if text)
