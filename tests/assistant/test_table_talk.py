"""The table assistant with the packaged tracker."""

import json
import os
from dataclasses import replace

import pytest

from slotwise import Assistant, SlotwiseError
from slotwise.dialogue import Tracker
from slotwise.systems import Model, load_model

LAPTOPS = """\
name,brand,price,storage,ports,margin
Aster,Nimbus,£450,256 GB,hdmi; ethernet,SECRET-1
Briar,Nimbus,£900,1 TB,thunderbolt; hdmi; ethernet,SECRET-2
Clover,Orbit,£700,512 GB,thunderbolt,SECRET-3
Dahlia,Orbit,£1500,2 TB,hdmi; thunderbolt,SECRET-4
"""
DOMAIN = 'contact = "the shop"\n[tables.laptop]\nfile = "laptops.csv"\ncolumns.margin.use = "hidden"\n'


def save(path, text):
    """As though a while ago, since a file that was only just written is left to settle."""
    path.write_text(text, encoding="utf-8")
    os.utime(path, (len(text), len(text)))


@pytest.fixture(scope="module")
def packaged():
    return load_model(None)


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "laptops.csv", LAPTOPS)
    save(tmp_path / "domain.toml", DOMAIN)
    return tmp_path


@pytest.fixture
def chat(folder, packaged):
    return Assistant(folder, packaged).conversation()


def names(rows):
    return [row["name"] for row in rows]


@pytest.mark.parametrize(
    ("lines", "found"),
    [
        (["one with hdmi and thunderbolt"], ["Briar", "Dahlia"]),
        (["one with hdmi", "it needs ethernet"], ["Aster", "Briar"]),
        (["one with ethernet", "thunderbolt instead"], ["Briar", "Clover", "Dahlia"]),
        (["I want ethernet or thunderbolt", "not hdmi"], ["Clover"]),
        (["at least 1 TB of storage"], ["Briar", "Dahlia"]),
    ],
)
def test_lists_and_units(chat, lines, found):
    assert names([chat.say(line) for line in lines][-1].rows) == found


@pytest.mark.parametrize(
    "pointing", ["the second one", "option 2", "the last one", "the 2nd one", "the second laptop", "the second item"]
)
def test_a_row_is_pointed_at_by_its_place(chat, pointing):
    before = chat.say("a Nimbus laptop")
    assert "Aster (£450, storage 256 GB, hdmi/ethernet) and Briar (£900," in before.reply
    after = chat.say(f"what is the price of {pointing}?")
    assert "£900" in after.reply
    assert after.state == before.state
    assert "only 2" in chat.say("the third one").reply


def test_with_no_match_the_nearest_rows_are_offered_apart(chat):
    answer = chat.say("an Orbit under £600")
    assert (answer.matches, answer.rows, names(answer.nearest)) == (0, [], ["Clover", "Dahlia"])
    assert "Clover and Dahlia" in answer.reply
    assert "512 GB" in chat.say("how much storage does the first one have?").reply


def test_what_it_cannot_answer_gets_the_owners_contact(chat):
    assert "the shop" not in chat.say("tell me about Aster").reply
    assert "the shop" in chat.say("do you deliver on foot?").reply


class Unsure(Tracker):
    def __init__(self, tracker):
        self.tracker = tracker

    def track_batch(self, contexts):
        beliefs = self.tracker.track_batch(contexts)
        return [replace(belief, distributions={"laptop.brand": [("Orbit", 0.4)]}) for belief in beliefs]


@pytest.mark.parametrize(("answer", "state"), [("yes", {"laptop": {"brand": "Orbit"}}), ("no", {})])
def test_when_unsure_it_asks_and_the_state_waits(folder, packaged, answer, state):
    chat = Assistant(folder, Model(Unsure(packaged.tracker), packaged.schema)).conversation()
    asked = chat.say("an Orbit laptop")
    assert asked.reply.endswith("laptops from Orbit?")
    assert asked.state == {}
    assert chat.say(answer).state == state


def test_a_hidden_column_never_shows(folder, packaged):
    """The user's own words come back as unused, just as they do if there is no such column."""
    lines = ("tell me about Aster", "what is its margin?", "the lowest margin", "one with secret in it")
    bot = Assistant(folder, packaged)
    said = [it.to_dict() for it in map(bot.conversation().say, lines)]
    assert "SECRET" not in json.dumps(said)
    for text in (repr(bot.schema), bot.greeting):
        assert "SECRET" not in text
        assert "margin" not in text
    save(folder / "laptops.csv", "".join(f"{line.rpartition(',')[0]}\n" for line in LAPTOPS.splitlines()))
    save(folder / "domain.toml", DOMAIN.replace('columns.margin.use = "hidden"', ""))
    assert [it.to_dict() for it in map(Assistant(folder, packaged).conversation().say, lines)] == said


def test_a_value_that_was_just_added_is_understood_and_the_offer_stays(folder, chat):
    chat.say("a Nimbus laptop")
    header, rows = LAPTOPS.split("\n", 1)
    save(folder / "laptops.csv", f"{header}\nAzalea,Nimbus,£1,1 GB,hdmi,\nElder,Quokka,£300,128 GB,hdmi,\n{rows}")
    assert "£450" in chat.say("how much does it cost?").reply
    assert names(chat.say("a Quokka instead").rows) == ["Elder"]


@pytest.mark.parametrize("name", ["Clover", "Crocus"], ids=["the same schema", "a new value"])
def test_without_auto_refresh_no_turn_reads_or_indexes_a_saved_table(folder, monkeypatch, name):
    rows = ["name,brand", "Aster,Nimbus", *(f"{it},Orbit" for it in ("Briar", "Clover", "Dahlia", "Elder", "Fern"))]
    save(table := folder / "few.csv", "\n".join(rows))
    bot = Assistant(table, auto_refresh=False)

    def matches():
        return bot.conversation().say("a Nimbus").matches

    assert matches() == 1
    save(table, table.read_text().replace("Clover,Orbit", f"{name},Nimbus"))
    assert matches() == 1
    bot.refresh()
    monkeypatch.setattr("slotwise.language.mentions.Lexicon", None)  # Making another would fail.
    assert matches() == 2


def test_a_broken_or_half_written_file_leaves_the_last_good_one(folder, chat, caplog):
    (folder / "laptops.csv").write_text("\n".join(LAPTOPS.splitlines()[:2]), encoding="utf-8")
    os.utime(folder / "laptops.csv")
    assert chat.standing("").matches == 4
    save(folder / "laptops.csv", f'{LAPTOPS}"Elder,Quokka')
    assert [chat.say("hello").matches, chat.say("hello").matches] == [4, 4]
    assert caplog.text.count("quote is never closed") == 1


def test_hiding_a_column_takes_effect_at_once(folder, chat):
    chat.say("a Nimbus laptop")
    save(folder / "domain.toml", f'{DOMAIN}columns.brand.use = "hidden"\n')
    answer = chat.say("hello")
    assert "cleared the search" in answer.reply
    assert "Nimbus" not in json.dumps(answer.to_dict())


def test_the_owners_wording_is_used(folder, chat):
    wording = 'columns.brand = { constraint = "built by {value}", fact = "{value} built {it}" }'
    save(folder / "domain.toml", f'{DOMAIN}{wording}\n[replies]\noffer = "Fancy {{row}}?"\n')
    reply = chat.say("a Nimbus laptop").reply
    assert "laptops built by Nimbus" in reply
    assert "Fancy Aster?" in reply
    assert "Nimbus built Aster" in chat.say("what brand is it?").reply


@pytest.mark.parametrize(("zone", "day"), [("Asia/Tokyo", "2027-01-06"), ("America/Chicago", "2027-01-05")])
def test_tomorrow_is_reckoned_in_the_domains_time_zone(tmp_path, packaged, zone, day):
    save(tmp_path / "concerts.csv", "name,date\nBrass,2027-01-05\nChoir,2027-01-06\nDuet,2027-01-07\n")
    save(tmp_path / "domain.toml", f'timezone = "{zone}"\n[tables.concert]\nfile = "concerts.csv"')
    chat = Assistant(tmp_path, packaged, now="2027-01-04T20:00Z").conversation()
    assert chat.say("a concert tomorrow").state == {"concert": {"date": day}}
    with pytest.raises(SlotwiseError, match="no time zone"):
        Assistant(tmp_path, packaged, timezone="Mars/Olympus")
