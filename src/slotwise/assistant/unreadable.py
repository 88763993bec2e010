"""The reply to a message in a script that the model cannot read."""

import logging

from slotwise.dialogue import Belief, Schema, Tracker, Turn
from slotwise.errors import UnreadableError
from slotwise.policy.wording import Voice

_log = logging.getLogger("slotwise")


def languages_read(tracker: Tracker, schema: Schema, voice: Voice) -> str:
    """Name the domain's language. If the model cannot read even that, name English and warn the owner."""
    try:
        tracker.track(schema, (Turn("", voice.word("language")),), Belief())
    except UnreadableError as error:
        _log.warning("%s", error)
        return voice.say("languages", language=voice.word("english"))
    return voice.say("languages", language=voice.word("language"))
