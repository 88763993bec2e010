import sqlite3
from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.dialogue import Order
from slotwise.tables import SqlDatabase, Table
from slotwise.tables.statement import statement

KIND = 'the "kind" :of %s'
KINDS = ["box", "o'dell", "x'); DROP TABLE t; --", "100%", ":sled"]
ROWS = [
    {"name": f"Kite {at}", KIND: KINDS[at % 5] if at % 7 else None, "order": at * 7 % 31 or None} for at in range(30)
]
DATABASE = SqlDatabase([Table.from_rows("my kites", ROWS)])

kinds, numbers = st.sampled_from(KINDS), st.integers(0, 31)
lists = st.dictionaries(st.sampled_from(["any_of", "none_of"]), st.lists(kinds, min_size=1, max_size=3))
bounds = st.dictionaries(st.sampled_from(["gt", "gte", "lt", "lte"]), numbers)
constraints = st.fixed_dictionaries({}, optional={KIND: kinds | lists | st.just("dontcare"), "order": numbers | bounds})


@settings(derandomize=True, deadline=None)
@given(constraints, st.booleans())
def test_the_statement_selects_what_the_database_does(wanted, descending):
    order = Order("my kites.order", descending)
    with closing(sqlite3.connect(":memory:")) as real:
        real.execute('CREATE TABLE "my kites" (name, "the ""kind"" :of %s", "order")')
        real.executemany('INSERT INTO "my kites" VALUES (?, ?, ?)', [tuple(row.values()) for row in ROWS])
        selected = real.execute(statement(DATABASE.schema.domains[0], wanted, order)).fetchall()
    assert selected == [tuple(row.values()) for row in DATABASE.rows("my kites", wanted, order=order, limit=99)]
