"""What Chinese ranges ask of a slot. The packaged model reads only English, which test_ranges.py covers."""

from datetime import datetime

import pytest

from slotwise.dialogue import Domain, Schema, Slot, revise
from slotwise.language.slot_quantities import QuantityFinder
from slotwise.systems.ranker.constraints import ConstraintReader

DATE, PRICE = Slot("日期", type="date"), Slot("价格", type="number", unit=("", "元"))


@pytest.mark.parametrize(
    ("slot", "text", "expected"),
    [
        (DATE, "下个月的课", {"gte": "2027-10-01", "lte": "2027-10-31"}),
        (DATE, "十月以后的", {"gt": "2027-10-31"}),
        (DATE, "十一月之前", {"lt": "2027-11-01"}),
        (DATE, "从十月四日到九日", {"gte": "2027-10-04", "lte": "2027-10-09"}),
        (PRICE, "两到三千元", {"gte": 2000, "lte": 3000}),
        (PRICE, "五百元左右", {"gte": 450, "lte": 550}),
        (PRICE, "大约八百", {"gte": 720, "lte": 880}),
    ],
)
def test_a_range_gives_its_bounds(slot, text, expected):
    options, _ = QuantityFinder(Schema((Domain("课程", (slot,)),), "zh")).find(text, datetime(2027, 9, 16))
    assert revise(None, ConstraintReader(text, "zh", [slot], {}).edits(options)) == expected
