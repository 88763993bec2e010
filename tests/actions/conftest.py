import pytest

from slotwise import Assistant
from slotwise.systems import load_model

INNS = """\
id,name,area,stars,rooms,margin
A1,Alder House,north,3,1,SECRET-30
A2,Birch Lodge,north,4,2,SECRET-50
A3,Cedar Inn,south,2,ask,SECRET-20
"""
DOMAIN = """\
name = "inns"
contact = "the desk"

[tables.inn]
file = "inns.csv"
key = "id"
columns.rooms.use = "hidden"
columns.margin.use = "hidden"

[actions.booking]
verbs = ["book", "reserve"]
slots.date = { type = "date" }
slots.nights = { type = "number", max = 14 }
slots.name = { type = "name" }
slots.email = { type = "email" }
capacity = { per_day = "rooms", date = "date", until = "nights" }
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "inns.csv").write_text(INNS)
    (tmp_path / "domain.toml").write_text(DOMAIN)
    return tmp_path


@pytest.fixture(scope="session")
def packaged():
    return load_model(None)


@pytest.fixture
def open_inns(folder, packaged):
    def opened(more="", now="2027-01-04T10:00"):
        (folder / "domain.toml").write_text(DOMAIN + more)
        return Assistant(folder, packaged, now=now, store=folder / "store.sqlite")

    return opened
