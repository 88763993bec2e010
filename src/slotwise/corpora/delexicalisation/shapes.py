"""Finding in a reply what is known by its shape: phone numbers, references, times, prices and bare numbers."""

from collections.abc import Iterator, Mapping

from slotwise.corpora.delexicalisation.cues import SlotCues, phrasebook, words
from slotwise.corpora.delexicalisation.mention import Mention
from slotwise.dialogue import Schema


class Shapes:
    def __init__(self, schema: Schema, cues: Mapping[str, SlotCues]) -> None:
        book = phrasebook()
        # A number slot's cells have no unit, so its placeholder must leave the unit standing.
        written = [key for key, slot in schema.slots.items() if slot.type != "number"]
        self._shapes = [
            (words(role["shape"]), keys, role.get("telling", False))
            for name, role in book["roles"].items()
            if "shape" in role and (keys := tuple(key for key in written if name in cues[key].roles))
        ]
        self._digits = {word: str(number) for number, word in enumerate(book["number_words"])}
        self._number = words(r"\d+(?:,\d{3})*(?:\.\d+)?", book["tens"], *self._digits)
        self._numeric = tuple(
            key
            for key, slot in schema.slots.items()
            if slot.type == "number" or not cues[key].roles.isdisjoint(("stars", "people", "nights"))
        )

    def find(self, text: str) -> Iterator[Mention]:
        for shape, keys, is_telling in self._shapes:
            for found in shape.finditer(text):
                yield Mention(*found.span(found.lastindex or 0), keys, found[found.lastindex or 0], is_telling)
        for found in self._number.finditer(text):
            digits = self._digits.get(found[0].lower(), found[0].replace(",", ""))
            yield Mention(*found.span(), self._numeric, digits, is_number=True)
