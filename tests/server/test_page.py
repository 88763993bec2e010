"""The page and the widget, in headless Chromium."""

import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from slotwise import Assistant

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    if (program := shutil.which("chromium") or shutil.which("google-chrome")) is None:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """It fails the test if a script fails, or if anything is fetched from another machine."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("request", lambda it: re.match(r"(blob:)?http://127\.0\.0\.1:|data:", it.url) or faults.append(it.url))
        yield page
        assert faults == []


def say(page, text):
    lines = page.get_by_role("log").get_by_role("listitem")
    expect(lines.first).to_be_visible()
    count = lines.count()
    page.keyboard.type(f"{text}\n")
    expect(lines).to_have_count(count + 2)
    return lines.last


def test_the_state_stands_beside_the_chat_and_survives_a_reload(page, town):
    page.goto(town.url)
    say(page, "🙂 a place to stay in the north")
    say(page, "under £100")
    for _ in range(2):
        expect(page.locator("#state mark")).to_have_text(["north", "100"])
        expect(page.locator("#state .slot").last).to_contain_text(re.compile(r"hotel.price is under 100\d+%"))
        expect(page.locator("#sql")).to_contain_text("WHERE area = 'north' AND price < 100")
        expect(page.locator("#rows tbody tr").first).to_contain_text("north")
        page.reload()
    page.get_by_role("button", name="New").press("Enter")
    expect(page.locator("#state")).to_have_text("No constraints yet.")


def test_it_fits_a_phone_and_asks_for_the_token_when_it_is_needed(page, town, admin):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(town.url)
    say(page, f"a hotel with parking {'w' * 90}")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="Review").press("Enter")
    expect(page.get_by_label("Token")).to_be_focused()
    page.keyboard.type(f"{admin}\n")
    expect(page.locator("#turns form").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_api_docs_need_no_other_host(page, town):
    page.goto(f"{town.url}/docs")
    expect(page.get_by_text("Send A Message", exact=True)).to_be_visible()


def test_text_stays_text_and_a_booking_can_be_cancelled(page, start, admin, write_inns, tmp_path):
    table = write_inns(tmp_path, 'slots.note = { type = "text" }') / "inns.csv"
    table.write_text(table.read_text().replace("south", MARKUP))
    with start(tmp_path, tmp_path) as server:
        page.goto(f"{server.url}/#token={admin}")
        say(page, MARKUP)
        expect(page.locator("#rows")).to_contain_text(MARKUP)
        assert admin not in page.url
        page.get_by_role("button", name="New").click()
        expect(page.get_by_role("listitem")).to_have_count(1)
        for line in ("book Alder House tomorrow for 1 night", "Al", "al@example.org", MARKUP, "yes"):
            say(page, line)
        for view in ("Review", "Bookings"):
            page.get_by_role("link", name=view).click()
            expect(page.get_by_role("region", name=view, exact=True)).to_contain_text(MARKUP)
        assert page.locator("img").count() == 0
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#booked")).to_contain_text("cancelled")


def test_a_missed_phrase_is_corrected_and_understood_after_adapting(page, start, admin, packaged, tmp_path):
    from slotwise.training.adapting import adapt  # Only this test needs PyTorch.

    phrase, meant = "I need a restaurant up by the gasworks", {"restaurant": {"area": "east"}}
    assert Assistant("town", packaged).conversation().say(phrase).state != meant
    with start(tmp_path) as server:
        page.goto(f"{server.url}/#token={admin}")
        say(page, phrase)
        page.get_by_role("link", name="Review").click()
        form = page.get_by_role("form", name=phrase)
        form.get_by_role("button", name="Add a constraint").click()
        while form.get_by_role("listitem").count() > 1:
            form.get_by_role("button", name="Remove").first.click()
        form.get_by_label("Column").select_option("restaurant.area")
        form.get_by_label("Value").fill("East")
        page.keyboard.press("Enter")
        expect(form.get_by_role("status")).to_have_text("Saved.")
        with page.expect_download() as download:
            page.get_by_role("button", name="Export corrections").click()
        download.value.save_as(corrections := tmp_path / "corrections.jsonl")
    overrides = ["training.batch_size=8", "training.epochs=2"]
    adapt("town", tmp_path / "model", dialogues=corrections, simulated=20, overrides=overrides)
    assert Assistant("town", tmp_path / "model").conversation().say(phrase).state == meant


def test_words_and_ranges_are_shown_and_can_be_corrected(page, start, admin, tmp_path):
    phrase = "a hotel called zither with a price under 60 or over 150"
    with start(tmp_path) as server:
        page.goto(f"{server.url}/#token={admin}")
        say(page, phrase)
        expect(page.get_by_text("is in one of the ranges < 60, > 150")).to_be_visible()
        page.get_by_role("link", name="Review").click()
        form = page.get_by_role("form", name=phrase)
        form.get_by_role("button", name="Add a constraint").click()
        form.get_by_label("Column").last.select_option("hotel.*")
        form.get_by_label("Relation").last.select_option("lacks")
        form.get_by_label("Value").last.fill("Mill")
        page.keyboard.press("Enter")
        expect(form.get_by_role("status")).to_have_text("Saved.")
        (reviewed,) = server.call("GET", "/admin/review?corrected=true", token=admin).body
    assert reviewed["correction"]["hotel"]["*"]["lacks"] == ["mill"]
    assert reviewed["correction"]["hotel"]["price"] == {"ranges": [{"lt": 60}, {"gt": 150}]}


def test_a_site_embeds_the_widget_with_one_tag(page, start, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        origin = f"http://127.0.0.1:{site.server_port}"
        with start(tmp_path, "--anonymous", "--allow-origin", origin) as server:
            policy = f'<meta http-equiv="Content-Security-Policy" content="default-src {server.url}">'
            (tmp_path / "index.html").write_text(
                f'{policy}<script src="{server.url}/widget.js" data-title="Ask us"></script>'
            )
            page.goto(origin)
            page.get_by_role("button", name="Ask us").press("Enter")
            expect(say(page, "a Thai restaurant")).to_contain_text("Thai")
            say(page, MARKUP)
            page.keyboard.press("Escape")
            expect(page.get_by_role("button", name="Ask us")).to_be_focused()
            # With one turn to a page, this conversation is as long as any.
            page.route(re.compile(r"\?after="), lambda route: route.continue_(url=f"{route.request.url}&limit=1"))
            page.reload()
            page.get_by_role("button", name="Ask us").click()
            expect(page.get_by_role("log")).to_contain_text(MARKUP)
        page.keyboard.type("in the centre\n")
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        expect(page.get_by_label("Your message")).to_have_value("in the centre")
        site.shutdown()
