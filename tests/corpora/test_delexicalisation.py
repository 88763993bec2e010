from collections.abc import Sequence

import pytest

from slotwise.corpora import Delexicaliser, load_corpus, read_dialogues, write_dialogues
from slotwise.corpora.readers.multiwoz_schema import build_schema
from slotwise.dialogue import Dialogue, DialogueAct, Domain, Labels, Schema, Slot, Turn

TABLES = {
    "attraction": [
        {"name": "the place", "type": "museum", "area": "west", "entrancefee": "free", "address": "mill way, elm road"}
    ],
    "hotel": [
        {"name": "the otterburn guest house", "type": "guesthouse", "area": "north", "pricerange": "moderate"},
        {
            "name": "saint olave's lodge",
            "area": "centre",
            "phone": "01632960999",
            "address": "12 Quince Street Old Town",
        },
    ],
    "train": [
        {"departure": "wexby", "destination": "harrowgate low road", "day": "monday"},
        {"departure": "harrowgate low road", "destination": "wexby", "day": "friday"},
    ],
}
HOTEL, TRAIN = {"hotel": {"area": "north"}}, {"train": {"departure": "wexby"}}
TAXI = {"taxi": {"destination": "saint olave's lodge"}}
MUSEUM = {"attraction": {"type": "museum"}}


@pytest.fixture(scope="module")
def delexicalise():
    return Delexicaliser(build_schema(TABLES, ()), TABLES)


def dialogue(*exchanges: tuple[str, dict, str]) -> Dialogue:
    turns = tuple(Turn("", user) for user, _, _ in exchanges)
    return Dialogue("d", turns, tuple(Labels(state, response=reply) for _, state, reply in exchanges))


def written(acts: Sequence[DialogueAct]) -> str:
    return ", ".join(f"{act.act} {act.slot}".strip() for act in acts)


@pytest.mark.parametrize(
    ("state", "reply", "expected"),
    [
        (HOTEL, "Try Otterburn or St Olaves Lodge hotel.", "try [name] or [name]."),
        (HOTEL, "Oterburn Guesthouse is moderately priced.", "[name] is [pricerange]ly priced."),
        (HOTEL, "I know two northern guest houses with 4 stars.", "i know [choice] [area] [type]s with [stars] stars."),
        (HOTEL, "That one has free parking.", "that one has free parking."),
        (HOTEL, "It is at 12 Quince St, ZZ1 4QT: 01632 960123.", "it is at [address], [postcode]: [phone]."),
        (HOTEL, "3 nights, 2 people, code 7QK2ZZ9A.", "[bookstay] nights, [bookpeople] people, code [ref]."),
        (MUSEUM, "The Place is free: Mill Way, Elm Road.", "[name] is [entrancefee]: [address]."),
        (MUSEUM, "It is the place to be.", "it is the place to be."),
        (TRAIN, "TR0001 gets in at 9:50, leaving at 9:05.", "[trainid] gets in at [arriveby], leaving at [leaveat]."),
        (TRAIN, "Wexby to Harrowgate on Friday.", "[departure] to [destination] on [day]."),
        (TRAIN, "It takes 45 minutes and costs 4.40 GBP.", "it takes [duration] and costs [price]."),
        (TRAIN, "Ring 01632960999.", "ring [phone]."),
        (TRAIN, "Enjoy your time in Wexby!", "enjoy your time in wexby!"),
        (TAXI, "A grey Skoda will reach Saint Olave's Lodge.", "a [type] will reach [destination]."),
        (HOTEL, "Ring [name] on [phone].", "ring [name] on [phone]."),
    ],
)
def test_values_become_their_slots(delexicalise, state, reply, expected):
    assert delexicalise(dialogue(("", state, reply))).labels[0].response == expected


@pytest.mark.parametrize(
    ("state", "reply", "acts"),
    [
        (HOTEL, "I know 5. Which part of town?", "inform hotel.choice, request hotel.area"),
        (HOTEL, "Shall I book Otterburn?", "inform hotel.name, offerbook hotel"),
        (HOTEL, "How many nights shall I book?", "request hotel.bookstay"),
        (HOTEL, "Your code is 7QK2ZZ9A. Anything else?", "inform hotel.ref, book hotel, reqmore"),
        (TRAIN, "Sadly I found nothing. Goodbye.", "nooffer train, bye"),
        (TRAIN, "When must you arrive?", "request train.arriveby"),
    ],
)
def test_acts_are_derived(delexicalise, state, reply, acts):
    assert written(delexicalise(dialogue(("", state, reply))).labels[0].response_acts) == acts


def test_the_domain_follows_the_talk(delexicalise):
    both = HOTEL | TRAIN
    talk = dialogue(("", HOTEL, "Yes."), ("", both, "Yes."), ("Fine.", both, "Yes."), ("And the hotel?", both, "Yes."))
    assert [labels.domain for labels in delexicalise(talk).labels] == ["hotel", "train", "train", "hotel"]


def test_given_acts_stay_and_an_unknown_reply_stays_unknown(delexicalise, tmp_path):
    given = Labels(HOTEL, response="Try Otterburn.", response_acts=(DialogueAct("praise", "hotel.name"),))
    write_dialogues(tmp_path / "own.jsonl", [Dialogue("d", (Turn("", "a"), Turn("b", "c")), (given, Labels(HOTEL)))])
    first, second = delexicalise(next(read_dialogues(tmp_path / "own.jsonl"))).labels
    assert (first.response, written(first.response_acts)) == ("try [name].", "praise hotel.name")
    assert second == Labels(HOTEL)


def test_any_schema_with_tables():
    slots = (
        Slot("Model", names_row=True),
        Slot("colour"),
        Slot("rent", type="number", unit=("£", "")),
        Slot("gears", type="number"),
    )
    rows = [{"Model": "Swift Tourer", "colour": "teal", "rent": 18, "gears": 7}]
    talk = dialogue(("", {}, "I have 7 bikes. The teal Swift Tourer has 7 gears, at £18."))
    labels = Delexicaliser(Schema((Domain("bike", slots),)), {"bike": rows})(talk).labels[0]
    assert labels.response == "i have [choice] bikes. the [colour] [Model] has [gears] gears, at £[rent]."


def test_multiwoz_gives_its_tables_and_the_acts_of_its_replies(lay_out, multiwoz_files):
    multiwoz_files["attraction_db.json"] = [{"name": "Maze", "entrance fee": "?", "id": "3"}, {"name": "Folly"}]
    multiwoz_files["train_db.json"] = [{"trainID": "TR1", "leaveAt": "5:00"}]
    multiwoz_files["data.json"]["D.json"]["log"][1]["dialog_act"] = {
        "Booking-Request": [["Day", "?"]],
        "Booking-Inform": [["none", "none"]],
        "Train-Inform": [["Time", "9 minutes"]],
        "general-bye": [["none", "none"]],
    }
    corpus = load_corpus(lay_out(multiwoz_files))
    assert corpus.tables["attraction"] == [{"name": name, "entrancefee": None} for name in ("Maze", "Folly")]
    assert corpus.tables["train"] == [{"leaveat": "05:00", "trainid": "TR1"}]
    acts = corpus.split("dev")[0].labels[0].response_acts
    assert written(acts) == "request hotel.bookday, offerbook hotel, inform train.duration, bye"
    assert corpus.split("train")[0].labels[0].response_acts is None
