import os
from functools import cache
from itertools import count

import pytest

from slotwise import Assistant


@pytest.fixture
def folder(tmp_path, write_inns):
    return write_inns(tmp_path)


@pytest.fixture
def open_inns(folder, packaged):
    def opened(more="", now="2027-01-04T10:00"):
        (folder / "domain.toml").write_text(declared + more)
        return Assistant(folder, packaged, now=now, store=folder / "store.sqlite")

    declared = (folder / "domain.toml").read_text()
    return opened


PLACES = "id,name,area,stars\nP1,Quince Yard,north,3\nP2,Sloe Mill,south,4\nP3,The Sunday Kitchen,south,2\n"
CHINESE_PLACES = "id,名称,区域\nP1,梅园,东区\nP2,松涛阁,西区\n"
ACTIONS = {
    "stay": """
        slots.date = { type = "date" }
        slots.nights = { type = "number", max = 21 }
        slots.guests = { type = "number", max = 12 }
        slots.name = { type = "name" }
        slots.email = { type = "email" }
        capacity = { per_day = 1000, date = "date", until = "nights" }
    """,
    "hire": """
        slots.arrival = { type = "date" }
        slots.departure = { type = "date" }
        slots.adults = { type = "number" }
        slots.children = { type = "number", min = 0 }
        slots.bed = { type = "choice", values = ["twin", "double", "small double"] }
    """,
    "meal": """
        slots.date = { type = "date" }
        slots.time = { type = "time" }
        slots.people = { type = "number", max = 20 }
        slots.name = { type = "name" }
        slots.phone = { type = "phone" }
        slots.note = { type = "text" }
    """,
    "order": """
        slots.quantity = { type = "number" }
    """,
    "show": """
        slots.date = { type = "date" }
        slots.seats = { type = "number" }
        capacity = { per_day = 50, date = "date", takes = "seats" }
    """,
    "late": """
        slots.date = { type = "date" }
        slots.time = { type = "time", min = "19:00", max = "02:00" }
    """,
    "住宿": """
        slots.date = { type = "date", label = "日期" }
        slots.nights = { type = "number", label = "晚数" }
        slots.guests = { type = "number", label = "人数" }
        slots.name = { type = "name" }
        slots.phone = { type = "phone" }
    """,
    "用餐": """
        slots.date = { type = "date", label = "日期" }
        slots.time = { type = "time", label = "时间" }
        slots.people = { type = "number", label = "人数" }
        slots.note = { type = "text", label = "备注" }
    """,
}


@pytest.fixture(scope="session")
def places(tmp_path_factory, packaged):
    """A function from one of `ACTIONS` to its assistant. Today is Wednesday 3 March 2027."""

    @cache
    def opened(kind, table=""):
        folder, is_english = tmp_path_factory.mktemp("places"), kind.isascii()
        (folder / "places.csv").write_text(PLACES if is_english else CHINESE_PLACES, encoding="utf-8")
        top, verbs = (
            ("", '["book", "reserve"]') if is_english else ('language = "zh"', '["预订", "订"]\nlabel = "预订"')
        )
        (folder / "domain.toml").write_text(
            f'name = "places"\n{top}\n[tables.place]\nfile = "places.csv"\nkey = "id"\n{table}\n'
            f"[actions.booking]\nverbs = {verbs}\n{ACTIONS[kind]}",
            encoding="utf-8",
        )
        return Assistant(folder, packaged, now="2027-03-03T12:00", store=folder / "store.sqlite")

    return opened


class Business:
    """An assistant with a store of its own. Today is Wednesday 3 March 2027, and it is ten past twelve."""

    def __init__(self, folder, model, store, rows, action, table, top, now):
        self.folder, self._saves = folder, count(1)
        self._head = f'name = "business"\n{top}\n[tables.place]\nfile = "rows.csv"\nkey = "id"\n{table}\n'
        self.save(rows, action)
        self.bot = Assistant(folder, model, now=now, store=store)

    def save(self, rows=None, action=None):
        """Write the table or the action, which then look old enough to be read again."""
        for name, text in (("rows.csv", rows), ("domain.toml", action and f"{self._head}[actions.booking]\n{action}")):
            if text:
                (self.folder / name).write_text(text, encoding="utf-8")
                os.utime(self.folder / name, (next(self._saves),) * 2)

    def talk(self, *lines, **moment):
        """Return the last answer of a new conversation, which is saved and restored between its turns."""
        self._saved = None
        return self.go_on(*lines, **moment)

    def go_on(self, *lines, **moment):
        for line in lines:
            chat = self.bot.conversation(self._saved)
            answer, self._saved = chat.say(line, **moment), chat.saved()
            print(f"> {line}\n{answer.reply}")
        return answer

    def book(self, *lines, **moment):
        booking = self.talk(*lines, "Ida Voss", "yes", **moment).booking
        assert booking
        return booking


@pytest.fixture
def business(tmp_path, packaged):
    """A function from a table's text and an action's lines to a `Business`."""
    opened = []

    def open_one(rows, action, table="", top="", now="2027-03-03T12:10", store=tmp_path / "store.sqlite"):
        opened.append(Business(tmp_path, packaged, store, rows, action, table, top, now))
        return opened[-1]

    yield open_one
    for it in opened:
        it.bot.store.close()
