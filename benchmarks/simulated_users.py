"""Simulated users talk to the assistant, in wording and about tables that training never saw.

    python benchmarks/simulated_users.py [MODEL] [--databases N] [--seed N] [--misses]

A user succeeds if the talk ends on a row that meets all their constraints. Those whose last constraints no row meets,
or who end with none, are not counted. Each is played twice: once noticing nothing, and once reading the reply, which
says what was understood, and putting a wrong column right at most once in each turn.
"""

import tomllib
from datetime import datetime
from pathlib import Path
from random import Random
from typing import Annotated

import typer
from play_conversations import selections

from slotwise.dialogue import DONTCARE, Edit, Turn, edits_between, flatten, nest
from slotwise.pipeline import Agent, ConversationState, TurnState, run_turn
from slotwise.policy import TablePolicy, order_for
from slotwise.simulation import Behaviour, made_up_databases, read_phrasebooks
from slotwise.simulation.constraints import UserConstraint
from slotwise.simulation.dialogues import MAX_TURNS, moment_for
from slotwise.simulation.moves import next_move
from slotwise.simulation.phrases import Phrasebook, rules_of
from slotwise.simulation.responders import Reply, policy_reply
from slotwise.simulation.topics import read_topics
from slotwise.simulation.user import NOT_UNDOABLE, User
from slotwise.systems import load_model

HELD_OUT = Path(__file__).with_name("held_out")
USERS_EACH = 8


class Talk:
    def __init__(self, tracker, database, book, name):
        self.database, self.book = database, book
        self.user = User(database, read_topics(database, book), Behaviour(), Random(name))
        self.agent, self.state = Agent(tracker, TablePolicy(), is_live=True), ConversationState()
        self.now = moment_for(self.user.topics, self.user.rng)

    def run(self, corrects):
        user = self.user
        for _ in range(MAX_TURNS):
            before, reply = dict(user.state), self.reply()
            user.begin_turn(self.book, self.now, reply.asked)
            if not (sentence := next_move(user, reply)):
                break
            self.say(sentence)
            is_plain_change = user.state != before and not user.speaker.used & NOT_UNDOABLE
            user.undoable = before if is_plain_change and not user.ordering else None
            if corrects:
                self.put_right()
            if user.gone:
                break

    def reply(self):
        response = self.state.response
        if response.domain != self.user.topic.name:
            return Reply(response.reply)
        return policy_reply(response, self.state.belief, self.database)

    def say(self, sentence):
        text, _ = self.user.utter(sentence)
        heard = Turn(self.state.said_to_tracker, text, now=self.now or datetime(2026, 3, 4))
        run_turn([turn := TurnState(self.agent, self.database.schema, self.database, self.state, heard)])
        self.state = turn.after

    def misread(self, belief):
        heard, meant = (selections(self.database, it) for it in (belief.state, nest(self.user.state)))
        keys = sorted(key for key in heard | meant if heard.get(key) != meant.get(key))
        return [key for key in keys if key in self.user.topic.columns]

    def put_right(self):
        user = self.user
        if self.state.doubted:
            user.undoable = None
            self.say(user.say("deny" if self.misread(self.state.doubted) else "affirm"))
        for key in self.misread(self.state.belief):
            user.undoable = None
            user.begin_turn(self.book, self.now, None)
            column, meant = user.topic.columns[key], user.state.get(key, DONTCARE)
            heard = flatten(self.state.belief.state).get(key)
            if meant == DONTCARE or (isinstance(heard, dict) and isinstance(meant, dict)):
                self.say(user.say("drop", slot=user.speaker.name(column)))
            if meant != DONTCARE:
                edits = edits_between(None, meant, column.slot.comparison) or [Edit("is", meant)]
                self.say(user.say("more", [UserConstraint(column, tuple(edits))], named=len(user.topics) > 1))
            if self.state.doubted:
                self.say(user.say("deny" if key in self.misread(self.state.doubted) else "affirm"))

    def outcome(self):
        """None for a user who is not counted."""
        name, constraints, belief = self.user.topic.name, self.user.constraints(), self.state.belief
        fitting = self.database.rows(name, constraints, limit=1000)
        if not fitting or not selections(self.database, {name: constraints}):
            return None
        listed = self.database.rows(name, belief.state.get(name, {}), order=order_for(name, belief), limit=1)
        return bool(listed) and (self.reply().offered or listed[0]) in fitting


def main(model: Annotated[str, typer.Argument()] = "default", databases: int = 60, seed: int = 0, misses: bool = False):
    tracker, packaged = load_model(model).tracker, read_phrasebooks("en")
    held_out = dict(rules_of(tomllib.loads((HELD_OUT / "wording.toml").read_text(encoding="utf-8"))["say"]))
    book = Phrasebook(packaged | {"say": packaged["say"] | held_out})
    for corrects, title in ((False, "Users who notice nothing"), (True, "Users who put mistakes right")):
        outcomes = []
        for number, database in enumerate(made_up_databases(databases, seed=seed, specs=HELD_OUT / "tables")):
            for user in range(USERS_EACH):
                talk = Talk(tracker, database, book, f"{seed} {number} {user}")
                talk.run(corrects)
                outcomes.append(talk.outcome())
                if misses and corrects and outcomes[-1] is False:
                    print([it.user for it in talk.state.turns], talk.user.state, talk.state.belief.state, sep="\n  ")
        right, counted = outcomes.count(True), len(outcomes) - outcomes.count(None)
        print(f"{title}: {right} of {counted} ({right / counted:.1%}), with {outcomes.count(None)} not counted")


if __name__ == "__main__":
    typer.run(main)
