"""The widget on another site, in Chromium, over connections that are slow, fail and are cut."""

import threading

import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
MESSAGES, READS = r"POST .*/messages", r"GET /conversations"


@pytest.fixture(scope="module")
def shop(start, write_shop, site, tmp_path_factory):
    folder = write_shop(tmp_path_factory.mktemp("shop"), site.url)
    with start(folder, folder, "--anonymous", "--rate", 10_000, "--allow-origin", site.url) as server:
        yield server


@pytest.fixture
def relay(relay_to, shop):
    with relay_to(shop) as running:
        yield running


@pytest.fixture
def visit(page, site, relay):
    """A function that opens the widget, on a page with a strict policy."""

    def opened(attributes=""):
        policy = f'<meta http-equiv="Content-Security-Policy" content="default-src {relay.url} {site.url}">'
        tag = f'<script src="{relay.url}/widget.js" data-title="Ask us" {attributes} defer></script>'
        page.goto(f'{site.url}/?<!doctype html><html lang="en"><title>Lodges</title>{policy}{tag}')
        page.get_by_role("button", name="Ask us").press("Enter")
        expect(page.get_by_role("log")).to_contain_text("lodge")

    return opened


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def reopen(page):
    page.reload()
    press(page, "Ask us")


def up_to_the_summary(say, name):
    for line in ("book Alder Lodge tomorrow for 1 night", name, "none"):
        say(line)


def test_a_visitor_browses_and_books_by_pressing(page, visit, say, site):
    visit()
    cards, log = page.get_by_role("list", name="Results").last, page.get_by_role("log")
    press(page, "A lodge in the north")
    expect(cards.get_by_role("listitem")).to_contain_text(["Alder Lodge", "Birch Lodge", "Cedar Lodge"])
    assert [it.get_attribute("href") for it in cards.get_by_role("link").all()] == [
        f"{site.url}/Alder",
        f"{site.url}/Cedar",
    ]
    expect(cards.locator("img")).to_have_count(2)
    expect(cards.locator("img").first).to_have_js_property("naturalWidth", 9)
    press(page, "See more")
    expect(cards).to_contain_text("Elm Lodge")
    say("under £100, cheapest first")
    press(page, "Remove: in the north")
    expect(page.get_by_role("group", name="Your search").get_by_role("button")).to_have_text(["costing under £100"])
    expect(log).to_contain_text("Remove: in the north")
    press(page, "Choose Birch Lodge")
    expect(cards.get_by_role("listitem")).to_have_count(1)
    for name in ("Choose Cedar Lodge", "Book it", "Tomorrow", "2"):
        press(page, name)
    expect(log).to_contain_text("What name")
    say("Ada Marsh")
    say(MARKUP)
    press(page, "Confirm")
    expect(log).to_contain_text("Your booking for Cedar Lodge is confirmed")
    told = log.inner_text()
    reopen(page)
    expect(log).to_have_text(told, use_inner_text=True)
    assert MARKUP in told


def test_after_a_lost_reply_to_yes_it_shows_the_booking_that_was_made(page, visit, say, relay, shop, admin):
    visit()
    up_to_the_summary(say, name := "Bo Chen")
    relay.faults = {MESSAGES: "lose the reply", READS: 503}
    press(page, "Confirm")
    expect(page.get_by_role("alert")).to_have_text("No answer came.")
    relay.faults = {MESSAGES: "lose the request"}
    expect(page.get_by_role("log")).to_contain_text("is confirmed")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert [it["details"]["name"] for it in shop.call("GET", "/admin/bookings", token=admin).body].count(name) == 1


@pytest.mark.parametrize("fault", ["lose the request", 503, 429])
def test_a_failed_message_waits_for_a_retry_through_typing_and_a_reload(page, visit, relay, fault):
    visit()
    relay.faults = {MESSAGES: fault}
    page.keyboard.type("in the south\nwith park")
    expect(page.get_by_role("alert")).to_have_count(1)
    expect(page.get_by_label("Your message")).to_have_value("with park")
    relay.faults = {}
    reopen(page)
    expect(page.locator(".user")).to_contain_text("in the south")
    press(page, "Retry")
    expect(page.get_by_role("button", name="Remove: in the south")).to_be_visible()
    expect(page.locator(".user")).to_have_text(["You: in the south"])


def test_a_hung_server_shows_a_wait_then_a_failure_and_then_what_it_did(page, visit, relay):
    page.clock.install()
    visit()
    relay.faults = {MESSAGES: (released := threading.Event())}
    with page.expect_request("**/messages"):
        page.keyboard.type("in the south\nyes\n")
    notes = page.locator(".status")
    expect(notes).to_have_text(["Sending…"] * 2)
    page.clock.run_for(6000)
    expect(notes.first).to_have_text("Still waiting for an answer…")
    page.clock.run_for(14_500)
    expect(notes).to_have_text(["No answer came.Retry", "Not sent.Retry"])
    released.set()
    expect(notes).to_have_text(["", "Not sent.Retry"])
    expect(page.get_by_role("log")).to_contain_text("Damson Lodge")


def test_a_reload_that_is_refused_keeps_the_chat_and_later_fills_its_gaps(page, visit, say, relay, shop):
    visit()
    say("in the south")
    id_ = page.evaluate("JSON.parse(Object.values(sessionStorage)[0]).id")
    shop.say(id_, "with parking")
    relay.faults = {READS: 429}
    reopen(page)
    expect(page.get_by_role("status")).to_contain_text("messages may be missing")
    expect(page.get_by_role("log")).to_contain_text("Damson Lodge")
    say("under £150")
    relay.faults = {}
    expect(page.locator(".user")).to_contain_text(["in the south", "with parking", "under £150"])
    expect(page.get_by_role("status")).to_have_count(1)
    expect(page.get_by_role("status")).to_be_empty()

    shop.call("DELETE", f"/conversations/{id_}")
    page.keyboard.type("in the north\n")
    expect(page.get_by_role("alert")).to_contain_text("has ended")
    press(page, "Retry")
    expect(page.get_by_role("group", name="Your search").get_by_role("button")).to_have_text(["in the north"])


def test_it_needs_no_storage_and_keeps_its_keys_from_the_site(page, visit, say):
    page.add_init_script("Object.defineProperty(window, 'sessionStorage', {get() { throw new Error('blocked') }})")
    visit()
    page.evaluate(
        """window.heard = [];
        for (const type of ["keydown", "keypress", "keyup", "input"]) for (const capture of [true, false])
          document.addEventListener(type, (event) => heard.push(type), capture)"""
    )
    page.keyboard.type("south")
    expect(say(" please")).to_contain_text("Damson Lodge")
    assert page.evaluate("heard") == []
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Ask us")).to_be_focused()


@pytest.mark.parametrize("colour", ["yellow", "rgb(20 20 90 / 40%)"])
def test_it_fits_a_phone_and_can_be_read_in_any_colour(page, visit, say, relay, check_access, colour):
    page.set_viewport_size({"width": 320, "height": 640})
    visit(f'data-colour="{colour}"')
    say("in the north")
    relay.faults = {MESSAGES: 503}
    page.keyboard.type(f"{'w' * 60}\n")
    expect(page.get_by_role("alert")).to_be_visible()
    assert page.get_by_role("dialog").bounding_box() == {"x": 0, "y": 0, "width": 320, "height": 640}
    assert page.get_by_role("log").evaluate("it => it.scrollWidth <= it.clientWidth")
    check_access()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="New chat")).to_be_focused()
