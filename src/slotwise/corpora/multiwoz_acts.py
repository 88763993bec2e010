"""The dialogue acts of MultiWOZ's `data.json`, such as `{"Hotel-Request": [["Post", "?"]]}`, in the schema's names."""

from collections.abc import Iterable, Mapping, Sequence

from slotwise.corpora.multiwoz_schema import DOMAINS, REQUESTABLE
from slotwise.dialogue import DialogueAct, State

_Acts = Mapping[str, Sequence[Sequence[str]]]

_SLOTS = {
    "addr": "address",
    "arrive": "arriveby",
    "car": "type",
    "depart": "departure",
    "dest": "destination",
    "fee": "entrancefee",
    "id": "trainid",
    "leave": "leaveat",
    "open": "openhours",
    "people": "bookpeople",
    "post": "postcode",
    "price": "pricerange",
    "stay": "bookstay",
    "ticket": "price",
    "time": "duration",
}
_VENUE_SLOTS = {**_SLOTS, "day": "bookday", "time": "booktime"}
# The acts about booking either of these are filed under "Booking", and do not say which.
_BOOKED_VENUES = ("hotel", "restaurant")


def requests_in(acts: _Acts) -> tuple[str, ...]:
    asked = {_key(domain, slot) for domain in DOMAINS for slot, _ in acts.get(f"{domain.title()}-Request", ())}
    return tuple(sorted(asked & REQUESTABLE))


def booking_domain(act_names: Iterable[str], before: State, state: State) -> str | None:
    """Which of hotel and restaurant a turn is about, if its acts or its change of state show it."""
    named = [name.lower().partition("-")[0] for name in act_names]
    changed = [domain for domain in state if state[domain] != before.get(domain)]
    return next((domain for domain in (*named, *changed) if domain in _BOOKED_VENUES), None)


def response_acts_in(acts: _Acts, venue: str) -> tuple[DialogueAct, ...]:
    """A reply's acts, with those about a booking put under the domain `venue`."""
    found = []
    for name, pairs in acts.items():
        filed_under, _, act = name.lower().partition("-")
        domain = {"booking": venue, "general": ""}.get(filed_under, filed_under)
        # Booking-Inform offers to book, which a train's acts call OfferBook.
        act = "offerbook" if (filed_under, act) == ("booking", "inform") else act
        found += [DialogueAct(act, _key(domain, slot) if domain and slot != "none" else domain) for slot, _ in pairs]
    return tuple(dict.fromkeys(found))


def _key(domain: str, slot: str) -> str:
    names = _VENUE_SLOTS if domain in _BOOKED_VENUES else _SLOTS
    return f"{domain}.{names.get(slot.lower(), slot.lower())}"
