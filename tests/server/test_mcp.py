"""The MCP server, through the SDK's client."""

import asyncio
import json
import os
import re
import sys

import pytest

from slotwise import Assistant
from slotwise.actions import Ledger
from slotwise.store import Store

mcp = pytest.importorskip("mcp")
from jsonschema import Draft202012Validator  # noqa: E402

from slotwise.server.mcp import create_server  # noqa: E402

STAY = {"row": {"id": "A1"}, "date": "2027-01-05", "nights": 2, "name": "Ada Byron", "email": "ada@example.org"}


@pytest.fixture
def inns(packaged, write_inns, tmp_path):
    return Assistant(write_inns(tmp_path), packaged, now="2027-01-04T10:00", store=tmp_path / "store.sqlite")


def talk(server, steps):
    async def connected():
        async with mcp.Client(create_server(server) if isinstance(server, Assistant) else server) as client:
            return await steps(client)

    return asyncio.run(connected())


async def result(client, tool, arguments):
    called = await client.call_tool(tool, arguments)
    assert not called.is_error, called.content
    assert json.loads(called.content[0].text) == called.structured_content
    return called.structured_content


async def refusal(client, tool, arguments):
    called = await client.call_tool(tool, arguments)
    assert called.is_error
    return called.content[0].text


def test_the_command_searches_and_books_once_over_stdio(write_inns, tmp_path):
    write_inns(tmp_path, more='callback = "rules.py:check"\n')
    (tmp_path / "rules.py").write_text("print('loaded')\ndef check(booking, row):\n    print('asked', flush=True)\n")
    store = tmp_path / "store.sqlite"
    arguments = ["-m", "slotwise", "mcp", str(tmp_path), "--now", "2027-01-04", "--store", str(store)]

    async def steps(client):
        tools = (await client.list_tools()).tools
        assert [it.name for it in tools] == ["search_inn", "ask", "prepare_booking", "confirm_booking"]
        assert [it.annotations.read_only_hint for it in tools] == [True, True, True, False]
        found = await result(client, "search_inn", {"stars": {"gte": 3}, "order_by": "stars", "descending": True})
        assert [row["name"] for row in found["rows"]] == ["Birch Lodge", "Alder House"]
        prepared = await result(client, "prepare_booking", STAY | {"row": found["rows"][0]})
        assert "Birch Lodge" in prepared["summary"]
        again = [result(client, "confirm_booking", {"token": prepared["token"]}) for _ in range(4)]
        bookings = await asyncio.gather(*again)
        assert not re.search("SECRET|margin", str([tools, found, prepared, bookings]))
        return bookings

    bookings = talk(mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)), steps)
    [recorded] = Ledger(Store(str(store))).bookings()
    assert [it["reference"] for it in bookings] == [recorded.reference] * 4
    assert (recorded.row_name, recorded.details["nights"]) == ("Birch Lodge", 2)


def test_awkward_headers_become_arguments_that_any_host_takes(packaged):
    rows = [
        {"Name": f"Café {n}", "Price (£)": 10 * n, "limit": n, "价格": n % 2, "Type": "ab"[n % 2]} for n in range(1, 9)
    ]

    async def steps(client):
        tool = (await client.list_tools()).tools[0]
        names = [tool.name, *tool.input_schema["properties"]]
        assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", it) for it in names), names
        Draft202012Validator.check_schema(tool.input_schema)
        asked = {"Price": {"ranges": [{"lt": 30}, {"gt": 60}]}, "limit": {"none_of": [8]}, "limit_2": 1.0, "Type": "b"}
        assert Draft202012Validator(tool.input_schema).is_valid(asked)
        assert not Draft202012Validator(tool.input_schema).is_valid({"Price": "cheap"})
        found = await result(client, tool.name, asked)
        assert (tool.name, found["matches"], found["rows"][0]["Name"]) == ("search_cafes_2027", 2, "Café 1")
        assert (await result(client, tool.name, {"Price (£)": 20, "Type": None}))["matches"] == 1
        assert "twice" in await refusal(client, tool.name, {"Price (£)": 20, "Price": 30})
        assert (await result(client, tool.name, {"any_column": {"contains": ["cafe 3"]}}))["matches"] == 1

    talk(Assistant(rows, packaged, name="cafés 2027"), steps)


def test_plain_words_go_on_in_their_own_conversation_and_book_nothing(inns):
    async def steps(client):
        first = await result(client, "ask", {"text": "an inn in the north"})
        going_on = {"conversation": first["conversation"]}
        assert (await result(client, "ask", {"text": "4 stars"}))["state"] == {"inn": {"stars": 4}}
        assert (await result(client, "ask", {"text": "4 stars", **going_on}))["state"]["inn"]["area"] == "north"
        for text in ("book it", "tomorrow", "2 nights", "Ada Byron", "ada@example.org", "yes"):
            await result(client, "ask", {"text": text, **going_on})

    talk(inns, steps)
    assert inns.ledger.bookings() == []


def test_a_mistake_is_a_result_that_names_its_remedy(inns):
    mistakes = [
        ("search_inn", {"margin": "SECRET-30"}, "unknown argument 'margin'. Choose from"),
        ("search_inn", {"order_by": "margin"}, "unknown column"),
        ("search_inn", {"order_by": 3}, "column's name"),
        ("search_inn", {"stars": "many"}, "is no number"),
        ("search_inn", {"limit": 10**6}, "0 to 100"),
        ("ask", {}, "missing"),
        ("ask", {"text": "a" * 1001}, "1,000 characters"),
        ("ask", {"text": "hi", "conversation": "0"}, "start again"),
        ("prepare_booking", STAY | {"row": {"area": "north"}}, "2 rows.*id"),
        ("prepare_booking", STAY | {"row": {"id": "A1", "name": "Cedar Inn"}}, "0 rows"),
        ("prepare_booking", STAY | {"row": {"margin": "SECRET-30"}}, "unknown column"),
        ("prepare_booking", STAY | {"row": "A1"}, "an object"),
        ("prepare_booking", STAY | {"date": "2027-01-03"}, "passed"),
        ("prepare_booking", STAY | {"date": "2027-02-30"}, "YYYY-MM-DD"),
        ("prepare_booking", STAY | {"nights": 15}, "1 to 14"),
        ("prepare_booking", STAY | {"nights": True}, "whole number"),
        ("prepare_booking", STAY | {"email": "ada at home"}, "e-mail"),
        ("prepare_booking", STAY | {"name": None}, "name: this is missing"),
        ("confirm_booking", {"token": "guess"}, "prepare it again"),
    ]

    async def steps(client):
        for tool, arguments, cause in mistakes:
            assert re.search(cause, await refusal(client, tool, arguments)), arguments
        with pytest.raises(mcp.MCPError, match="search_inn"):
            await client.call_tool("search_hotel", {})

    talk(inns, steps)


def test_the_last_room_goes_to_the_first_confirmation(inns):
    async def steps(client):
        first, second = [{"token": (await result(client, "prepare_booking", STAY))["token"]} for _ in range(2)]
        assert inns.ledger.bookings() == []
        reference = (await result(client, "confirm_booking", second))["reference"]
        assert "not available" in await refusal(client, "confirm_booking", first)
        assert "not available" in await refusal(client, "prepare_booking", STAY)
        inns.ledger.cancel(reference)
        assert (await result(client, "confirm_booking", second))["status"] == "cancelled"

    talk(inns, steps)
    assert len(inns.ledger.bookings()) == 1
