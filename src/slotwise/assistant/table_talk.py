"""One turn of the table assistant: the tracker and the policy, with what stands between them and the user."""

from dataclasses import replace
from datetime import datetime
from functools import cached_property

from slotwise.actions import Clerk, Desk
from slotwise.actions.message import Cell, Message
from slotwise.assistant.evidence import chance_of
from slotwise.assistant.progress import Progress
from slotwise.assistant.unreadable import languages_read
from slotwise.dialogue import Belief, Database, Tracker, Turn, flatten
from slotwise.errors import UnreadableError
from slotwise.language.cues import Cues
from slotwise.policy import Manner, TablePolicy
from slotwise.policy.memory import Recall
from slotwise.policy.wording import Voice
from slotwise.systems.mentions import MentionFinder

SURE_ENOUGH = 0.5
"""A new value that the tracker gives less than this is asked about."""


class TableTalk:
    def __init__(self, tracker: Tracker, database: Database, manner: Manner, desk: Desk | None) -> None:
        self._tracker, self._database, self._manner, self._desk = tracker, database, manner, desk
        self._policy = TablePolicy(manner)

    def step(self, before: Progress, text: str, now: datetime, rejection: Exception | None = None) -> Progress:
        """It writes nothing. If the booking that it proposes is turned down, take the step again with the reason."""
        voice = Voice(self._database.schema.language, f"{len(before.turns)} {text}", self._manner)
        if self._desk is None:
            return self._search(before, text, now, voice)
        message = Message(text, self._database.schema.language, now, self._cells_in(text))
        clerk = Clerk(self._desk, voice, before.notes, message, rejection)
        recall = Recall.model_validate(before.response.memory)
        if sentences := clerk.hear(recall):
            after = before.answered("")
        elif (after := self._search(before, clerk.rest, now, voice)).doubted:
            return replace(after, notes=clerk.notes, recorded=None)
        elif after.turns is before.turns:
            sentences = clerk.follow_unread(after.response.reply)
        elif after.belief.act == "undo" and (sentences := clerk.undo()):
            after = before.answered("")
        else:
            searched = Recall.model_validate(after.response.memory)
            sentences = clerk.follow(after.response.reply, after.belief, recall, searched)
        response, said = replace(after.response, reply=voice.reply(sentences), template=None), after.said_to_tracker
        if clerk.recorded or (clerk.notes.draft and clerk.notes.draft.asked) or after.turns is before.turns:
            response, said = replace(response, memory=Recall.model_validate(response.memory).settled()), ""
        return replace(after, response=response, said_to_tracker=said, notes=clerk.notes, recorded=clerk.recorded)

    @cached_property
    def _finder(self) -> MentionFinder:
        return MentionFinder(self._database.schema, cache_size=0)

    def _cells_in(self, text: str) -> list[Cell]:
        return [
            Cell(value, slot.names_row, start, end, is_whole=origin == "exact")
            for (kind, number, value), origin, start, end, _ in self._finder.mentions(text, None)
            if kind == "value" and isinstance(value, str) and (slot := self._finder.slots[number]).type == "string"
        ]

    def _search(self, before: Progress, text: str, now: datetime, voice: Voice) -> Progress:
        cues, place = Message(text, self._database.schema.language, now), None
        if before.belief.state and cues.is_just("cancel") and not self._cells_in(text):
            text = voice.word("restart")
        if (
            before.response.domain
            and (found := cues.place())
            and not self._is_a_value(text[found[1] : found[2]], before)
        ):
            place, text = found[0], f"{text[: found[1]]}{voice.word('that_one')}{text[found[2] :]}"
        turns = (*before.turns, Turn(before.said_to_tracker, text, now=now))

        def unchanged(reply: str, doubted: Belief | None) -> Progress:
            response = replace(before.response, reply=reply, template=None)
            return Progress(turns, before.belief.standing(), response, reply, doubted)

        if before.doubted and cues.is_only("no"):
            return unchanged(voice.say("left_alone"), None)
        if before.doubted and cues.is_yes():
            belief = before.doubted
        else:
            try:
                belief = replace(self._tracker.track(self._database.schema, turns, before.belief), place=place)
            except UnreadableError:
                return before.answered(languages_read(self._tracker, self._database.schema, voice))
            is_again = before.doubted is not None and before.doubted.state == belief.state
            if not (is_again and self._says_it(cues, belief)) and (name := _in_doubt(belief, before.belief, is_again)):
                search = voice.many(self._database.schema.domain(name), belief.state[name])
                return unchanged(voice.say("unsure", search=search), belief)
        response = self._policy.respond(turns, belief, self._database, before.response.memory)
        return Progress(turns, belief, response, response.reply)

    def _says_it(self, message: Message, belief: Belief) -> bool:
        """Saying a doubted value again confirms it. Nonsense does not, even if the tracker then copies the value."""
        values = [str(value) for value in flatten(belief.state).values()]
        return (
            not message.strange_words() or message.has(values) or bool(self._finder.mentions(message.text, message.now))
        )

    def _is_a_value(self, words: str, before: Progress) -> bool:
        """As "second" may be, in answer to "Which class?", and as "Number 7" is, if a row has that name."""
        domain = self._database.schema.domain(before.response.domain or "")
        if before.response.memory.get("asked") and not Cues(words, self._database.schema.language).has("row_words"):
            return True
        return any(self._database.count(domain.name, {slot.name: words}) for slot in domain.slots if slot.names_row)


def _in_doubt(belief: Belief, previous: Belief, is_all_doubted: bool) -> str | None:
    """The table of a new value that the tracker is unsure of, or of any new value."""
    held = flatten(previous.state)
    for key, value in flatten(belief.state).items():
        chance = chance_of(belief, key)
        is_doubted = is_all_doubted or (chance is not None and chance < SURE_ENOUGH)
        if value != held.get(key) and is_doubted and belief.act != "undo":
            return key.partition(".")[0]
    return None
