"""Who may do what, and what is refused."""

import json
import re
import stat
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import pytest
from typer.testing import CliRunner

from slotwise.cli.main import app
from slotwise.server.guard import MAX_BODY_BYTES, MAX_IN_FLIGHT
from slotwise.server.settings import Settings, client_of
from slotwise.store import Store

CHAT = "chat-token-for-this-run"
SITE = "https://shop.example"


@pytest.fixture(scope="module")
def public(start, tmp_path_factory):
    """Anonymous chat behind a proxy. The domain file does not list `margin`."""
    folder = tmp_path_factory.mktemp("public")
    (folder / "kites.csv").write_text("name,colour,margin\nSwift,red,SECRET-1\nComet,blue,SECRET-2\n")
    (folder / "domain.toml").write_text('[tables.kite]\nfile = "kites.csv"\ncolumns = { name = {}, colour = {} }')
    options = ("--anonymous", "--rate", 12, "--allow-host", "chat.example", "--allow-origin", f"{SITE}:443/")
    with start(folder, folder, *options, SLOTWISE_CHAT_TOKEN=CHAT) as server:
        yield server


def visitor(server, address):
    """Calls as the proxy passes them on."""
    return lambda *call, **headers: server.call(*call, headers={"X-Forwarded-For": address, **headers})


def operations(server, prefix=""):
    for path, methods in server.call("GET", "/openapi.json").body["paths"].items():
        if path.startswith(prefix):
            yield from ((method.upper(), re.sub(r"\{\w+\}", "1", path)) for method in methods)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 201),
        ({"Host": "[::1]"}, 201),
        ({"Host": "rebound.example"}, 400),
        ({"Host": "localhost.rebound.example"}, 400),
        ({"Host": "["}, 400),
        ({"X-Forwarded-For": "192.0.2.1"}, 400),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_by_default_it_answers_only_this_machines_own_callers(town, headers, status):
    reply = town.call("POST", "/conversations", headers=headers)
    assert reply.status == status
    assert "Access-Control-Allow-Origin" not in reply.headers


def test_administration_always_needs_its_own_token(town, public, admin):
    calls = list(operations(town, "/admin"))
    assert len(calls) >= 10
    for server, token, status in [(town, None, 401), (public, None, 401), (public, CHAT, 403), (public, "é" * 20, 401)]:
        assert {server.call(*call, token=token).status for call in calls} == {status}
    assert public.call("GET", "/admin/conversations", token=admin).status == 200


def test_behind_a_proxy_everything_but_health_needs_a_token(start, tmp_path):
    with start(tmp_path, "--allow-host", "chat.example", SLOTWISE_CHAT_TOKEN=CHAT, SLOTWISE_ADMIN_TOKEN="") as server:
        assert {path for method, path in operations(server) if server.call(method, path).status != 401} == {
            "/health",
            "/webhooks/rest/",
        }
        assert server.call("POST", "/conversations", token=CHAT, headers={"Host": "chat.example"}).status == 201
        assert (
            server.call("POST", f"/webhooks/rest/webhook?token={CHAT}", {"sender": "a", "message": "hi"}).status == 200
        )
        made = tmp_path / "slotwise" / "admin-token"
        assert server.call("GET", "/admin/bookings", token=made.read_text()).status == 200
        assert stat.S_IMODE(made.stat().st_mode) == 0o600
        assert made.read_text() not in server.log.read_text()


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["--host", "0.0.0.0"], {}, "Set SLOTWISE_CHAT_TOKEN"),
        (["--allow-host", "chat.example"], {}, "Set SLOTWISE_CHAT_TOKEN"),
        (["--allow-origin", "*"], {}, "no origin"),
        (["--allow-host", "https://chat.example"], {}, "no host name"),
        ([], {"SLOTWISE_ADMIN_TOKEN": "short"}, "16 or more"),
        ([], {"SLOTWISE_ADMIN_TOKEN": CHAT, "SLOTWISE_CHAT_TOKEN": CHAT}, "differ"),
        (["kites.csv", "--anonymous"], {"SLOTWISE_ADMIN_TOKEN": CHAT}, "slotwise init"),
    ],
)
def test_it_refuses_to_start_unsafely(arguments, variables, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kites.csv").write_text("name,colour\nSwift,red\n")
    environment = {"SLOTWISE_ADMIN_TOKEN": "", "SLOTWISE_CHAT_TOKEN": "", "XDG_DATA_HOME": str(tmp_path), **variables}
    error = CliRunner().invoke(app, ["serve", *arguments, "--port", "0"], env=environment).exception
    assert cause in str(error)
    assert CHAT not in str(error)


def test_on_another_address_it_answers_to_addresses_and_to_the_names_given():
    settings = Settings(host="0.0.0.0", allow_host=("Chat.Example",), anonymous=True)
    assert all(map(settings.answers_to, ["192.0.2.7:8000", "CHAT.example", "localhost"]))
    assert not any(map(settings.answers_to, ["other.example", ""]))


def test_the_public_sees_listed_columns_and_no_sql(public):
    call = visitor(public, "192.0.2.1")
    started = call("POST", "/conversations").body
    path = f"/conversations/{started['id']}"
    turns = [call("POST", f"{path}/messages", {"text": text}).body for text in ("a red kite", "what is its margin?")]
    assert turns[0]["rows"] == [{"name": "Swift", "colour": "red"}]
    assert not re.search("SECRET|SELECT", json.dumps([started, turns, call("GET", path).body]))
    assert "SELECT" in public.call("GET", path, token=CHAT).body["turns"][0]["insight"]["sql"]
    assert call("POST", f"{path}/messages", {"text": "hi", "now": "2001-01-01T00:00"}).status == 403
    assert call("POST", f"{path}/messages", {"text": "hi", "timezone": "Etc/GMT+12"}).status == 403
    assert {call(*it).status for it in [("GET", "/schema"), ("GET", "/metrics"), ("POST", "/track")]} == {401}


def test_the_public_reaches_only_conversations_that_it_was_issued(public):
    call, hook = visitor(public, "192.0.2.2"), "/webhooks/rest/webhook"
    assert public.call("POST", hook, {"sender": "ada", "message": "a red kite"}, CHAT).status == 200
    assert (
        call("POST", hook, {"sender": "ada", "message": "hello"}).status
        == call("GET", "/conversations/ada").status
        == 404
    )
    assert call("POST", hook, {"sender": call("POST", "/conversations").body["id"], "message": "hello"}).status == 200


def test_each_anonymous_client_has_a_rate(public):
    replies = [visitor(public, f"2001:db8::{number}")("POST", "/conversations") for number in range(16)]
    assert [reply.status for reply in replies[:12]] == [201] * 12
    assert (replies[-1].status, replies[-1].headers["Retry-After"]) == (429, "60")
    assert visitor(public, "192.0.2.3")("POST", "/conversations").status == 201
    assert client_of("::ffff:192.0.2.3") == "192.0.2.3"


def test_only_the_site_that_was_named_may_call(public):
    call = visitor(public, "192.0.2.4")
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "idempotency-key"}
    assert call("OPTIONS", "/conversations", Origin=SITE, **asking).headers["Access-Control-Allow-Origin"] == SITE
    assert call("POST", "/conversations", Origin=SITE).headers["Access-Control-Allow-Origin"] == SITE
    assert call("POST", "/conversations", Origin=f"{SITE}.other.example").status == 403


def test_an_oversized_body_is_refused_before_it_is_read(town):
    assert town.call("POST", "/track", headers={"Content-Length": str(10**9)}).status == 413
    assert town.call("POST", "/track", iter([b" " * MAX_BODY_BYTES, b" "])).status == 413


def test_overload_is_refused_while_the_rest_wait(start, tmp_path):
    with (
        start(tmp_path, "--store", path := tmp_path / "store.sqlite") as server,
        ThreadPoolExecutor(MAX_IN_FLIGHT + 1) as pool,
    ):
        with closing(Store(path)) as store, store.writing():
            calls = [pool.submit(server.call, "POST", "/conversations") for _ in range(MAX_IN_FLIGHT + 1)]
            first = next(as_completed(calls)).result()
        assert (first.status, first.headers["Retry-After"]) == (503, "1")
        assert [call.result().status for call in calls].count(201) == MAX_IN_FLIGHT


def test_the_log_holds_no_message_and_no_id(town):
    id_ = town.start_talking()
    town.say(id_, "my secret is zorblat")
    town.call("POST", f"/conversations/{id_}/messages", {"text": ["zorblat"]})
    assert not re.search(f"zorblat|{id_}", town.log.read_text() + town.call("GET", "/metrics").body)
