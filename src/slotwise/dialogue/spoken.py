"""Reading a spoken turn: its recognition hypotheses, and its acts in the vocabulary of the DSTC challenges."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from random import Random

from slotwise.dialogue.turns import DialogueAct, Labels, Turn

# The system's acts that ask "is this right?". DSTC2 has the first name, and WOZ and SGD the second.
CONFIRMING = ("expl-conf", "confirm")
IMPLICITLY_CONFIRMING = "impl-conf"
INFORMING = ("inform", "offer")

_NEGLIGIBLE = 0.02


def hypotheses(turn: Turn, most: int, temperature: float = 1) -> list[tuple[str, float]]:
    """What the user may have said, likeliest first, with weights that sum to one. A typed turn is certain.

    A temperature above one flattens the recogniser's probabilities, which are usually too sure.
    """
    merged: defaultdict[str, float] = defaultdict(float)
    for text, probability in turn.asr:
        merged[text] += probability
    weights = {text: probability ** (1 / temperature) for text, probability in merged.items() if probability > 0}
    best = sorted(weights.items(), key=lambda pair: -pair[1])[:most] or [(turn.user, 1.0)]
    kept = [(text, weight) for text, weight in best if weight >= _NEGLIGIBLE * best[0][1]]
    total = sum(weight for _, weight in kept)
    return [(text, weight / total) for text, weight in kept]


def as_typed(turn: Turn, text: str) -> Turn:
    """The turn as though the user had typed this."""
    return replace(turn, user=text, asr=(), slu=())


def drawn_text(turn: Turn, labels: Labels, transcript_rate: float, temperature: float, rng: Random) -> str:
    """For training: the transcript at that rate, and otherwise a hypothesis drawn by its weight."""
    if labels.transcript is not None and rng.random() < transcript_rate:
        return labels.transcript
    if not turn.asr:
        return turn.user
    texts, weights = zip(*hypotheses(turn, len(turn.asr), temperature), strict=True)
    return str(rng.choices(texts, weights)[0])


def confirmed(system_acts: Iterable[DialogueAct]) -> list[DialogueAct]:
    """The acts that put a value up for confirmation, explicitly or implicitly."""
    return [act for act in system_acts if act.act in (*CONFIRMING, IMPLICITLY_CONFIRMING)]


def with_slots_named(acts: Iterable[DialogueAct], system_acts: Iterable[DialogueAct]) -> list[DialogueAct]:
    """The user's acts, where a value with no slot ("any will do") goes to the slot that the system asked about."""
    asked = ["", *(slot for act, slot, _ in system_acts if act in ("request", "select", *CONFIRMING))][-1]
    return [act._replace(slot=asked) if act.value and not act.slot else act for act in acts]


def method_of(acts: Iterable[DialogueAct]) -> str:
    """How the user is searching, by DSTC2's definition."""
    said = {(act, slot.partition(".")[2]) for act, slot, _ in acts}
    kinds = {act for act, _ in said}
    if "reqalts" in kinds:
        return "byalternatives"
    if "bye" in kinds:
        return "finished"
    if "inform" in kinds:
        return "byname" if ("inform", "name") in said else "byconstraints"
    return "none"
