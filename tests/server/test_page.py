"""The owner's page and the report, in Chromium."""

import re
import threading
from datetime import date, timedelta

from playwright.sync_api import expect
from typer.testing import CliRunner

from slotwise import Assistant
from slotwise.cli.main import app
from slotwise.metrics import PredictedTurn, Prediction, write_predictions

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"width": 360, "height": 640}


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def talk(server, *lines):
    id_ = server.start_talking()
    return id_, [server.say(id_, line).body for line in lines][-1]


def test_the_state_stands_beside_the_chat_and_survives_a_reload(page, say, town, check_access):
    page.goto(town.url)
    for line in ("🙂 a place to stay in the north", "under £100", "it must have parking"):
        say(line)
    for _ in range(2):
        expect(page.locator("#state mark")).to_have_text(["north", "100", "parking"])
        expect(page.locator("#state .slot").nth(1)).to_contain_text(re.compile(r"hotel.price is under 100\d+%"))
        expect(page.locator("#sql")).to_contain_text("WHERE area = 'north' AND price < 100")
        expect(page.locator("#rows tbody tr").first).to_contain_text("north")
        page.reload()
    say(f"what about {'w' * 90}")
    page.set_viewport_size(PHONE)
    check_access()
    page.get_by_role("button", name="New chat").press("Enter")
    expect(page.locator("#state")).to_have_text("No constraints yet.")


def test_signing_in_forgives_a_paste_and_says_when_a_token_is_wrong(page, town, admin):
    talk(town, "a hotel with a zorblat")
    page.goto(f"{town.url}/#review")
    expect(page.get_by_label("Token")).to_be_focused()
    expect(page.locator("#why")).to_contain_text("needs a token")
    for wrong in ("not-the-token", "пароль"):
        page.keyboard.type(f"{wrong}\n")
        expect(page.locator("#why")).to_contain_text("is wrong")
        page.reload()
        expect(page.get_by_label("Token")).to_be_focused()
    page.keyboard.type(f" “{admin}”\u200b\n")
    expect(page.locator("main")).to_contain_text("zorblat")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_focused()
    expect(page.locator("main")).not_to_contain_text("zorblat")


def test_the_api_docs_need_no_other_host(page, town):
    page.goto(f"{town.url}/docs")
    expect(page.get_by_text("Send A Message", exact=True)).to_be_visible()


def test_an_owner_finds_cancels_deletes_erases_and_teaches(page, location, start, admin, write_shop, tmp_path):
    with start(tmp_path, write_shop(tmp_path), "--store", location) as server:
        note = f"{MARKUP} {'long ' * 60}{'w' * 200}"
        _, ada = talk(server, "book Alder Lodge tomorrow for 3 nights", "Ada Marsh", note, "yes")
        talk(server, "book Elm Lodge tomorrow for 1 night", "Bo Chen", "none", "yes")
        talk(server, "a lodge by the gasworks")
        talk(server, "do you allow ferrets?")
        reference, rows = ada["booking"]["reference"], page.locator("#bookings-view tbody tr")

        page.goto(f"{server.url}/#token={admin}")
        page.get_by_role("link", name="Bookings").click()
        expect(rows).to_contain_text(["Bo Chen", "Ada Marsh"])
        assert admin not in page.url
        press(page, "Guest")
        expect(rows).to_contain_text(["Ada Marsh", "Bo Chen"])
        page.get_by_role("textbox", name="Day").fill(
            str(date.fromisoformat(ada["booking"]["details"]["date"]) + timedelta(2))
        )
        expect(rows).to_have_count(1)
        expect(page.get_by_role("button", name=f"Cancel {reference}")).to_be_in_viewport(ratio=1)
        press(page, f"Cancel {reference}")
        press(page.get_by_role("dialog", name="Ada Marsh"), "Cancel the booking")
        expect(rows).to_contain_text(["cancelled"])

        page.get_by_role("link", name=reference).click()
        opened, listed = (
            page.get_by_role("region", name="Open conversation"),
            page.locator("#conversations-view .entries b"),
        )
        expect(opened).to_contain_text(MARKUP)
        assert page.locator("img").count() == 0
        press(opened, "Erase this person")
        press(page, "Find what is stored")
        press(page.get_by_role("dialog", name="Erase 1 conversation and 1 booking?"), "Erase")
        expect(listed).to_have_count(3)
        page.get_by_role("searchbox").fill("CHEN")
        expect(listed).to_have_text(["book Elm Lodge tomorrow for 1 night"])
        listed.click()
        press(opened, "Delete")
        press(page.get_by_role("dialog"), "Delete")
        expect(listed).to_have_count(0)
        assert [it["details"]["name"] for it in server.call("GET", "/admin/bookings", token=admin).body] == ["Bo Chen"]

        page.get_by_role("link", name="Missed").click()
        for kind, label, text in [("Unused words", "Value", "South"), ("Unanswered questions", "Answer", "Gladly.")]:
            page.get_by_role("region", name=kind).get_by_role("button", name="Teach").click()
            page.get_by_role("dialog").get_by_label(label, exact=True).fill(text)
            press(page, "Add to the domain file")
            expect(page.get_by_role("dialog")).to_contain_text("It is understood now.")
            press(page, "Close")
            expect(page.get_by_role("region", name=kind)).to_contain_text("understood now")
        assert talk(server, "a lodge by the gasworks")[1]["state"] == {"lodge": {"area": "south"}}
        assert talk(server, "ferrets?")[1]["reply"] == "Gladly."


def test_each_view_can_be_read_on_a_phone(page, start, admin, write_shop, check_access, tmp_path):
    with start(tmp_path, write_shop(tmp_path)) as server:
        id_, _ = talk(server, "by the gasworks", "book Elm Lodge tomorrow for 1 night", "Bo", "w" * 300, "yes")
        page.set_viewport_size(PHONE)
        page.goto(f"{server.url}/#token={admin}")
        for view, shown in [("bookings", "td a"), ("conversations", ".entries"), (f"review/{id_}", ".turns")]:
            page.goto(f"{server.url}/#{view}")
            expect(page.locator(shown).last).to_be_visible()
            check_access()
        page.get_by_role("link", name="Missed").click()
        page.get_by_role("button", name="Teach").click()
        expect(page.get_by_role("dialog")).to_be_visible()
        check_access()


def test_a_correction_reaches_later_turns_and_withdrawing_it_does_too(page, town, admin):
    id_, _ = talk(town, "a place to stay in the north", "with parking", "under £100")
    page.goto(f"{town.url}/#token={admin}")
    page.goto(f"{town.url}/#review/{id_}")
    turns, form = page.locator(".turns > li"), page.locator(".turns form")

    def saved():
        turns = town.call("GET", f"/admin/conversations/{id_}", token=admin).body["turns"]
        return [it["correction"] and it["correction"]["hotel"] for it in turns]

    press(turns.first, "Correct")
    form.get_by_label("Value").first.fill("nroth")
    press(form, "Save")
    expect(form.get_by_role("alert")).to_contain_text("Did you mean 'north'?")
    form.get_by_label("Value").first.fill("East")
    press(form, "Save")
    expect(turns.last).to_contain_text("hotel.area is east")
    press(turns.last, "Correct")
    form.locator("[aria-label='Yes or no']:visible").select_option("no")
    press(form, "Save")
    expect(turns.last).to_contain_text("hotel.parking is no")
    assert saved() == [{"area": "east"}, None, {"area": "east", "parking": False, "price": {"lt": 100}}]
    press(turns.first, "Withdraw")
    expect(turns).to_contain_text(["hotel.area is north"] * 3)
    assert saved() == [None, None, {"area": "north", "parking": False, "price": {"lt": 100}}]


def test_a_list_shows_each_conversation_once_whatever_the_connection_does(page, town, admin, relay_to):
    for number in range(45):
        talk(town, f"thanks quux{number:02}")
    with relay_to(town) as relay:
        page.goto(f"{relay.url}/#token={admin}")
        page.get_by_role("link", name="Review").click()
        entries, search, seen = page.locator("#review-view .entries b"), page.get_by_role("searchbox"), []
        search.fill("quux")
        for first in (1, 21, 41):
            expect(page.locator("#review-view .pager")).to_contain_text(re.compile(rf"^{first}–\d+ of 45"))
            seen += entries.all_inner_texts()
            if first < 41:
                page.get_by_role("button", name="Next").dblclick()
        assert len(set(seen)) == len(seen) == 45

        relay.faults = {r".*quux0&": (released := threading.Event()), r".*quux2&": "lose the reply"}
        with page.expect_request(re.compile("quux0&")):
            search.fill("quux0")
        search.fill("quux11")
        expect(entries).to_have_count(1)
        with page.expect_response(re.compile("quux0&")):
            released.set()
        search.fill("quux2")
        expect(page.locator("#problem")).to_contain_text("could not be reached")
        expect(entries).to_have_text(["thanks quux11"])


def test_a_missed_phrase_is_corrected_and_understood_after_adapting(page, start, admin, packaged, tmp_path):
    from slotwise.training.adapting import adapt  # Only this test needs PyTorch.

    phrase, meant = "I need a restaurant up by the gasworks", {"restaurant": {"area": "east"}}
    assert Assistant("town", packaged).conversation().say(phrase).state != meant
    with start(tmp_path) as server:
        talk(server, phrase)
        page.goto(f"{server.url}/#token={admin}")
        page.get_by_role("link", name="Review").click()
        page.get_by_role("link", name=phrase).click()
        press(page, "Correct")
        form = page.get_by_role("form", name=phrase)
        press(form, "Add a constraint")
        while form.get_by_role("listitem").count() > 1:
            form.get_by_role("button", name="Remove").first.click()
        form.get_by_label("Column").select_option("restaurant.area")
        form.get_by_label("Value").fill("East")
        page.keyboard.press("Enter")
        expect(page.locator("#news")).to_have_text("Saved.")
        with page.expect_download() as download:
            press(page, "Export corrections")
        download.value.save_as(corrections := tmp_path / "corrections.jsonl")
    overrides = ["training.batch_size=8", "training.epochs=2"]
    adapt("town", tmp_path / "model", dialogues=corrections, simulated=20, overrides=overrides)
    assert Assistant("town", tmp_path / "model").conversation().say(phrase).state == meant


def test_words_and_ranges_are_shown_and_can_be_corrected(page, town, admin):
    id_, _ = talk(town, "a hotel called zither with a price under 60 or over 150")
    page.goto(f"{town.url}/#token={admin}")
    page.goto(f"{town.url}/#review/{id_}")
    expect(page.get_by_text("is in one of the ranges < 60, > 150")).to_be_visible()
    for name in ("Correct", "Add a constraint"):
        press(page, name)
    page.get_by_label("Column").last.select_option("hotel.*")
    page.get_by_label("Relation").last.select_option("lacks")
    page.get_by_label("Value").last.fill("Mill")
    page.keyboard.press("Enter")
    expect(page.locator("#news")).to_have_text("Saved.")
    (reviewed,) = town.call("GET", f"/admin/conversations/{id_}", token=admin).body["turns"]
    assert reviewed["correction"]["hotel"]["*"]["lacks"] == ["mill"]
    assert reviewed["correction"]["hotel"]["price"] == {"ranges": [{"lt": 60}, {"gt": 150}]}


def test_the_report_filters_by_a_slot_and_a_kind_of_one_error(page, write_corpus, tmp_path):
    gold = {"area": "north", "food": "thai"}
    folder = write_corpus(lambda _: [{"user": "thai in the north area", "state": {"cafe": gold}}], train=1, test=2)
    guesses = [{"food": "greek"}, {"area": "south"}]  # Each misses one slot, and has the other wrong.
    predictions = [Prediction(f"test{at}", (PredictedTurn({"cafe": it}),)) for at, it in enumerate(guesses)]
    write_predictions(file := tmp_path / "guesses.jsonl", predictions)
    CliRunner().invoke(app, ["report", str(folder), str(file), "--out", str(out := tmp_path / "page.html")])
    page.set_content(out.read_text())
    page.locator("#kind").select_option("not updated")
    expect(shown := page.locator("summary:visible")).to_have_count(2)
    page.locator("#words").fill("area")
    expect(shown).to_have_text([re.compile("test0")])
    page.locator("#words").fill("")
    page.locator("#slot").select_option("cafe.food")
    expect(shown).to_have_text([re.compile("test1")])
