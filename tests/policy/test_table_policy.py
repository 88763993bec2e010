import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.dialogue import ACTS, Belief, Order, Turn
from slotwise.policy import TablePolicy
from slotwise.tables import SqlDatabase, Table

HEADERS = ("name", "food", "area", "price", "garden", "phone")
CAFES = [
    ("Alder", "Thai", "north", "£12.50", "yes", "01632 960001"),
    ("Birch", "Thai", "north", "£9", "no", ""),
    ("Cedar", "Greek", "north", "£1,200", "no", "01632 960003"),
    ("Damson", "Greek", "south", "£15", "no", "01632 960004"),
    ("Elm", "Polish", "north", "£18", "no", "01632 960005"),
    ("Fir", "Polish", "north", "ask us", "no", "01632 960006"),
]
CAFE = Table.from_rows("cafe", [dict(zip(HEADERS, row, strict=True)) for row in CAFES])
INN = Table.from_rows("inn", [{"name": "Yew", "stars": 1, "phone": "01632 960009"}, {"name": "Oak", "stars": 4}])
ONE_TABLE, TWO_TABLES = SqlDatabase([CAFE]), SqlDatabase([CAFE, INN])


class Talk:
    """Plays the tracker's part, and passes the memory through JSON as a server would."""

    def __init__(self, database=ONE_TABLE):
        self.database, self.turns, self.state, self.memory = database, [], {}, {}

    def __call__(self, state=None, **belief):
        self.state = self.state if state is None else state
        self.turns.append(Turn("", "..."))
        response = TablePolicy().respond(self.turns, Belief(self.state, **belief), self.database, self.memory)
        self.memory, self.domain = json.loads(json.dumps(response.memory)), response.domain
        self.template = response.template
        return response.reply

    @property
    def offered(self):
        return self.memory.get("offered") and self.memory["offered"]["name"]


def cafe(**constraints):
    return {"cafe": constraints}


def test_it_greets_and_asks_what_narrows_most():
    talk = Talk()
    reply = talk()
    assert "a cafe by food, area, price or garden" in reply
    assert "Thai, Greek or Polish" in reply
    assert (talk.memory["asked"], talk.offered) == ("cafe.food", None)


def test_naming_a_table_with_a_thank_you_starts_its_search():
    talk = Talk(TWO_TABLES)
    talk()
    talk(domain="cafe", act="thanks")
    assert talk.memory["asked"] == "cafe.food"


def test_no_question_is_asked_more_than_twice():
    talk, asked = Talk(), []
    while not talk.offered:
        talk()
        asked.append(talk.memory["asked"])
    assert asked == ["cafe.food"] * 2 + ["cafe.area"] * 2 + ["cafe.garden"] * 2 + [None]


def test_nor_is_the_question_of_which_table():
    talk = Talk(TWO_TABLES)
    assert [talk().endswith("?") for _ in range(4)] == [True, True, False, False]


@pytest.mark.parametrize(
    ("constraints", "closest"),
    [
        ({"price": {"lt": 9}}, "Birch, Alder and Damson"),
        ({"price": {"gt": 1200}}, "Cedar, Elm and Damson"),
        ({"food": "Greek", "price": 20}, "is Damson"),
        ({"area": "south", "food": "Thai"}, "is Damson"),
    ],
)
def test_with_no_match_it_names_the_closest_rows(constraints, closest):
    assert Talk()(cafe(**constraints)).endswith(f"{closest}.")


def test_it_says_what_it_understood_and_offers_once_few_are_left():
    talk = Talk()
    reply = talk(cafe(food="Thai", price={"lt": 20}))
    assert "cafes serving Thai food, costing under £20" in reply
    assert "Alder" in reply
    assert "£12.50" in reply
    assert (talk.memory["asked"], talk.offered) == (None, "Alder")


def test_another_goes_through_the_rows_and_says_when_they_run_out():
    talk = Talk()
    talk(cafe(food="Thai"))
    assert "Birch" in talk(act="deny")
    reply = talk(act="another")
    assert "2" in reply
    assert "Alder" not in reply
    assert talk.offered == "Birch"


def test_questions_are_answered_from_the_row_on_offer():
    talk = Talk()
    assert "01632 960001" in talk(requests=("cafe.phone",))
    assert "phone number is not listed" in talk(act="another", requests=("cafe.phone",))
    assert "Birch has no garden" in talk(requests=("cafe.garden",))
    assert "the price is ask us" in talk(cafe(name="fir"), requests=("cafe.price",)).lower()


def test_a_new_constraint_wins_over_the_act():
    talk = Talk()
    talk(cafe(food="Thai"))
    talk(cafe(food="Greek"), act="another")
    assert talk.offered == "Cedar"


def test_a_question_with_a_constraint_stays_with_the_row_that_fits_it():
    talk = Talk()
    talk(requests=("cafe.area",))
    talk(act="another")
    talk(cafe(area="north"), requests=("cafe.area",))
    assert talk.offered == "Birch"


def test_an_ordering_is_offered_at_once():
    talk = Talk()
    assert "£1,200" in talk(order=Order("cafe.price", descending=True))
    assert talk.offered == "Cedar"


def test_no_after_thanks_does_not_turn_the_offer_down():
    talk = Talk()
    talk(cafe(food="Thai"))
    assert "Alder" in talk(act="affirm")
    talk(act="thanks")
    assert "Birch" not in talk(act="deny")
    assert talk.offered == "Alder"


def test_no_match_names_the_failing_constraint_and_what_is_left_without_it():
    talk = Talk()
    reply = talk(cafe(food="Danish", area="north"))
    assert "none serving Danish food" in reply
    assert "5 cafes in the north" in reply
    assert talk.offered is None


def test_of_constraints_that_clash_the_newest_is_blamed():
    talk = Talk()
    talk(cafe(area="south"))
    assert "one cafe in the south" in talk(cafe(food="Thai", area="south"))


def test_a_named_row_outweighs_older_constraints_and_is_answered_about():
    talk = Talk()
    talk(cafe(food="Thai"))
    reply = talk(cafe(food="Thai", name="Damson"), requests=("cafe.phone",))
    assert "Damson serves Greek food and the phone number is 01632 960004" in reply
    assert talk.offered == "Damson"


def test_naming_a_match_does_not_repeat_the_search():
    talk = Talk()
    talk(cafe(food="Thai"))
    reply = talk(cafe(food="Thai", name="Birch"))
    assert ("Birch" in reply, "cafes" in reply, talk.offered) == (True, False, "Birch")


def test_the_template_has_a_placeholder_for_each_value_and_count():
    talk = Talk()
    talk(cafe(food="Thai"), requests=("cafe.phone",))
    assert re.findall(r"\[(\w+)]", talk.template) == ["food", "choice", "name", "area", "price", "phone"]
    talk(act="another", requests=("cafe.phone",))
    assert "[phone]" not in talk.template  # Birch has none.


@pytest.mark.parametrize(
    ("constraints", "words"),
    [
        ({"hull": "fibreglass"}, "boats whose hull is fibreglass."),
        ({"hull": {"none_of": ["steel"]}, "sails": "red"}, "whose sails are red and whose hull is not steel."),
        ({"made in": "Wales", "hull": "fibreglass"}, "boats made in Wales, whose hull is fibreglass."),
        ({"cabin": False, "engine": True}, "boats with engine and no cabin."),
    ],
)
def test_columns_that_the_phrasebook_does_not_know_are_worded(constraints, words):
    headers = ("name", "hull", "sails", "made in", "cabin", "engine")
    boats = [("Tern", "fibreglass", "red", "Wales", "no", "yes"), ("Gull", "steel", "white", "Peru", "yes", "no")]
    table = Table.from_rows("boat", [dict(zip(headers, row, strict=True)) for row in boats])
    assert words in Talk(SqlDatabase([table]))({"boat": constraints})


def test_undo_and_restart_follow_the_tracker():
    talk = Talk()
    assert "nothing" in talk(act="undo")
    talk(cafe(food="Thai"))
    talk(cafe(food="Greek"))
    assert "Thai" in talk(cafe(food="Thai"), act="undo")
    talk({}, act="restart")
    assert (talk.memory["asked"], talk.offered) == ("cafe.food", None)


def test_several_tables_each_keep_their_offer():
    talk = Talk(TWO_TABLES)
    assert "a cafe or an inn" in talk()
    assert talk.domain is None
    talk(cafe(food="Greek"))
    assert "inns with 1 star." in talk({**talk.state, "inn": {"stars": 1}})
    assert "01632 960009" in talk(requests=("cafe.phone",))
    assert "food" in talk(requests=("cafe.food",))
    assert "01632 960003" in talk(domain="cafe", requests=("cafe.phone",))


@pytest.mark.parametrize(
    ("constraints", "words"),
    [
        ({"food": {"any_of": ["Thai", "Greek"]}}, "serving Thai or Greek food"),
        ({"area": {"none_of": ["south"]}}, "not in the south"),
        ({"price": {"lte": 18, "gt": 9}}, "costing over £9 and at most £18"),
        ({"garden": {"none_of": [True]}}, "with no garden"),
        ({"food": "{row}"}, "serving {row} food"),
    ],
)
def test_every_kind_of_value_is_put_into_words(constraints, words):
    assert words in Talk()(cafe(**constraints))


CONSTRAINTS = {
    "food": st.sampled_from(["thai", "Danish", "dontcare", {"none_of": ["Greek"]}]),
    "price": st.sampled_from([9, {"gt": 14}, "cheap"]),
    "garden": st.booleans(),
}
BELIEFS = st.fixed_dictionaries(
    {
        "state": st.none()
        | st.just({})
        | st.fixed_dictionaries({"cafe": st.fixed_dictionaries({}, optional=CONSTRAINTS)}),
        "act": st.sampled_from([None, *ACTS]),
        "domain": st.sampled_from([None, "cafe", "inn"]),
        "requests": st.sampled_from([(), ("cafe.price",), ("inn.name", "inn.stars")]),
        "order": st.sampled_from([None, Order("cafe.price"), Order("inn.name")]),
    }
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(BELIEFS, max_size=6))
def test_any_beliefs_get_a_reply_and_any_offer_is_a_match_if_there_is_one(beliefs):
    talk = Talk(TWO_TABLES)
    for belief in beliefs:
        reply = talk(**belief)
        assert reply.endswith((".", "?", "!"))
        assert "None" not in reply
        assert re.fullmatch(".+".join(map(re.escape, re.split(r"\[\w+]", talk.template))), reply)
        assert not re.search(r"[\d\ufdd0-\ufdd2]|Thai|Alder", talk.template)
        if talk.offered:
            matches = TWO_TABLES.rows(talk.domain, talk.state.get(talk.domain, {}), limit=9)
            assert talk.memory["offered"] in (matches or TWO_TABLES.rows(talk.domain, {}, limit=9))
