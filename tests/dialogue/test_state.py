import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.dialogue import (
    Belief,
    Domain,
    Edit,
    Order,
    Schema,
    Slot,
    Span,
    edits_between,
    flatten,
    nest,
    revise,
    revise_listed,
)

numbers = st.integers(0, 5)
edits = st.builds(Edit, st.sampled_from(["is", "also", "not", "gt", "gte", "lt", "lte"]), numbers)
comparisons = st.sampled_from(["eq", "gte", "lte"])
seeded = settings(derandomize=True, max_examples=300, deadline=None)


def built_by(history, comparison):
    value = None
    for edit in history:
        value = revise(value, [edit], comparison)
    return value


def unordered(value):
    if not isinstance(value, dict):
        return value
    return {name: set(part) if isinstance(part, list) else part for name, part in value.items()}


@pytest.mark.parametrize(
    ("old", "said", "new"),
    [
        (None, [("is", "thai")], "thai"),
        ("dontcare", [("also", "thai")], "thai"),
        ("thai", [("is", "greek")], "greek"),
        ("thai", [("also", "greek")], {"any_of": ["thai", "greek"]}),
        ("thai", [("is", "greek"), ("is", "polish")], {"any_of": ["greek", "polish"]}),
        ({"any_of": ["thai", "greek"]}, [("not", "thai")], "greek"),
        ("thai", [("not", "thai")], {"none_of": ["thai"]}),
        ({"none_of": ["thai"]}, [("not", "greek")], {"none_of": ["thai", "greek"]}),
        ({"none_of": ["thai"]}, [("also", "thai")], "thai"),
        ({"gt": 50}, [("lte", 80)], {"gt": 50, "lte": 80}),
        ({"gt": 50, "lte": 80}, [("lt", 70)], {"gt": 50, "lt": 70}),
        ({"gt": 50}, [("lt", 40)], {"lt": 40}),
        ({"gte": 50}, [("lte", 50)], {"gte": 50, "lte": 50}),
        (60, [("lt", 40)], {"lt": 40}),
        (True, [("is", False)], False),
        (None, [("is", 0)], 0),
    ],
)
def test_revise(old, said, new):
    assert revise(old, [Edit(*edit) for edit in said]) == new


def test_a_bare_value_means_the_slots_default_comparison():
    assert revise(None, [Edit("gte", "17:15")], "gte") == "17:15"
    assert revise("17:15", [Edit("lt", "19:00")], "gte") == {"gte": "17:15", "lt": "19:00"}


@seeded
@given(st.lists(edits, min_size=1, max_size=6), comparisons)
def test_a_value_never_contradicts_itself(history, comparison):
    value = built_by(history, comparison)
    parts = value if isinstance(value, dict) else {}
    assert value is not None
    assert not set(parts.get("any_of", [])) & set(parts.get("none_of", []))
    assert parts.get("gt", parts.get("gte", -1)) <= parts.get("lt", parts.get("lte", 6))


@seeded
@given(st.lists(edits, max_size=4), edits, comparisons)
def test_any_one_edit_can_be_recovered_from_the_values(history, edit, comparison):
    old = built_by(history, comparison)
    untouched = repr(old)
    new = revise(old, [edit], comparison)
    assert repr(old) == untouched
    if new != old:
        assert unordered(revise(old, edits_between(old, new, comparison), comparison)) == unordered(new)


def test_a_slots_name_may_have_a_dot_and_a_domains_may_not():
    state = {"parts": {"no. in stock": 3}}
    assert nest(flatten(state)) == state
    with pytest.raises(ValueError, match="has a dot"):
        Domain("parts.v2", ())


def test_a_belief_survives_json():
    belief = Belief(
        state={"hotel": {"stars": 4, "parking": True, "code": "4", "price": {"lt": 99.5}}},
        requests=("hotel.phone",),
        act="another",
        order=Order("hotel.price", descending=True),
        distributions={"hotel.stars": [(4, 0.9), (None, 0.1)]},
        spans={"hotel.stars": Span(0, "user", 2, 3)},
        notes={"draft": [1]},
    )
    assert repr(Belief.from_json(belief.to_json())) == repr(belief)


def test_a_schema_is_a_cache_key_that_follows_its_values():
    def schema(*values):
        return Schema((Domain("cafe", (Slot("food", values=values),)),))

    assert len({schema("thai"), schema("thai"), schema("thai", "greek")}) == 2


LISTED_TURNS = st.tuples(
    st.lists(st.builds(Edit, st.sampled_from(["is", "also", "not"]), numbers), min_size=1, max_size=3),
    st.fixed_dictionaries({"either": st.booleans(), "afresh": st.booleans()}),
)


@seeded
@given(st.lists(LISTED_TURNS, min_size=1, max_size=4))
def test_a_lists_constraints_follow_the_newest_words_and_never_contradict(turns):
    value = None
    for said, manner in turns:
        value = revise_listed(value, said, **manner)
        parts = value if isinstance(value, dict) else {"all_of": [value]}
        wanted, unwanted = {*parts.get("all_of", ()), *parts.get("any_of", ())}, set(parts.get("none_of", ()))
        added = {edit.value for edit in said if edit.relation != "not"}
        assert added <= wanted
        assert {edit.value for edit in said} - added <= unwanted
        assert wanted.isdisjoint(unwanted)
