import pytest

from slotwise.simulation import made_up_databases, simulate, subjects
from slotwise.tables import SqlDatabase, Table


@pytest.fixture(scope="session")
def every_subject():
    """A database led by each subject, with a few dialogues about it."""
    databases = made_up_databases(len(subjects()), seed=0)
    return [(database, list(simulate(database, 4, seed=0))) for database in databases]


@pytest.fixture(scope="session")
def seaside():
    """Two tables that the simulator has no wording for."""
    shores = ["Saltmere", "Gullhaven", "Dunwick", "Kelpford"]
    huts = [
        {
            "name": f"Hut {letter}",
            "shore": shores[at % 4],
            "colour": ["red", "blue", "green"][at % 3],
            "price": f"£{40 + 7 * at}",
            "bunks": 2 + at % 5,
            "has_stove": at % 2 == 0,
            "phone": f"01632 9600{at:02}",
        }
        for at, letter in enumerate("ABCDEFGHJKLMNPQRSTUV")
    ]
    boats = [
        {
            "name": f"Skiff {letter}",
            "shore": shores[at % 4],
            "sails": f"{7 + at % 12:02}:30",
            "date": f"2031-05-{1 + at % 9:02}",
        }
        for at, letter in enumerate("ABCDEFGHJKLMNPQRSTUV")
    ]
    return SqlDatabase([Table.from_rows("huts", huts), Table.from_rows("boats", boats)])
