"""A row as a card."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from pydantic import BaseModel

from slotwise.assistant.display.wording import wording
from slotwise.dialogue import Domain, Order, Row, Scalar, Schema, Slot
from slotwise.language.attributes import attributes_of
from slotwise.policy.nlg import TemplateNLG, is_named, is_worth_saying
from slotwise.policy.placeholders import capitalised
from slotwise.tables.headers import words
from slotwise.tables.lists import items_of

_DETAILS, _ITEMS = 4, 3
_LONGEST_DETAIL = 60  # Characters.
# The cell's first address. A comma ends it only where another follows, since addresses may hold commas.
_ADDRESS = re.compile(r"""\[?["']?((?:https?://|//|www\.)\w[^\s"<>|]*?)['\],;]*(?:[\s"|]|$|[,;]https?:)""", re.I)
_PICTURE = re.compile(r"\.(jpe?g|png|gif|webp|svg|avif)$|get_?image", re.IGNORECASE)


class Card(BaseModel):
    """A row that a reply names. Its `picture` and `link` are http or https addresses, or empty."""

    title: str
    price: str = ""
    details: list[tuple[str, str]] = []
    """A few of its cells, each after its column's label."""
    picture: str = ""
    link: str = ""
    payload: str = ""
    """The message that chooses it from the list."""


def cards_of(rows: Sequence[Row], schema: Schema, domain: Domain, order: Order | None) -> list[Card]:
    """Return a card for each row, all with the same columns."""
    nlg, book = TemplateNLG(schema.language), wording(schema.language)["words"]
    slots, price = _telling(rows, schema, domain, order), domain.price
    payloads = book["places"] if len(rows) > 1 else []
    return [
        Card(
            title=nlg.name(domain, row) if is_named(domain, row) else capitalised(nlg.one(domain)),
            price=nlg.cell(price, cell) if price and (cell := row[price.name]) is not None else "",
            details=[(it.spoken_name, _brief(nlg, it, cell)) for it in slots if (cell := row[it.name]) is not None],
            payload=payloads[place] if place < len(payloads) else "",
            **_addresses(row, domain, book["picture"]),
        )
        for place, row in enumerate(rows)
    ]


def _telling(rows: Sequence[Row], schema: Schema, domain: Domain, order: Order | None) -> list[Slot]:
    """What the rows are sorted by, and then what tells them apart: first times, and what customers choose by."""
    notable = attributes_of(schema)[domain.name].notable

    def rank(slot: Slot) -> tuple[bool, bool, bool, bool, int]:
        is_sorted_by = order is not None and order.slot == f"{domain.name}.{slot.name}"
        is_minor = slot.name not in notable and (slot.type == "number" or not slot.informable)
        is_alike = len({row[slot.name] for row in rows}) == 1
        place = notable.index(slot.name) if slot.name in notable else len(notable)
        return not is_sorted_by, is_minor, is_alike, slot.type != "time", place

    fitting = (
        slot
        for slot in domain.slots
        if slot.is_described and slot.role != "prose" and not slot.names_row and slot is not domain.price
        if any(is_worth_saying(row[slot.name]) for row in rows)
        if slot.multiple or all(len(str(row[slot.name])) <= _LONGEST_DETAIL for row in rows)
    )
    return sorted(fitting, key=rank)[:_DETAILS]


def _brief(nlg: TemplateNLG, slot: Slot, cell: Scalar) -> str:
    items = items_of(cell)[:_ITEMS] if slot.multiple else [cell]
    return nlg.word("comma").join(nlg.value(slot, item) for item in items)


def _addresses(row: Row, domain: Domain, picture_header: str) -> dict[str, str]:
    """The plainest header wins, as "url" does over "category url"."""
    found: dict[str, str] = {}
    for slot in sorted((it for it in domain.slots if it.role == "link"), key=lambda it: words(it.name).count(" ")):
        if address := web_address(str(row[slot.name])):
            is_picture = re.search(picture_header, slot.name) or _PICTURE.search(urlsplit(address).path)
            found.setdefault("picture" if is_picture else "link", address)
    return found


def web_address(cell: str) -> str:
    """Return the http or https address with which a cell starts, or ""."""
    if not (found := _ADDRESS.match(cell)):
        return ""
    address = found[1] if found[1].lower().startswith("http") else f"https://{found[1].removeprefix('//')}"
    try:
        return address if urlsplit(address).hostname else ""
    except ValueError:
        return ""
