"""A visitor's and an owner's round in the system's own Firefox, which Playwright cannot drive."""

import shutil

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

# The last element that is shown, has this text or label, and is in the page or the widget.
FIND = """const [selector, text] = arguments;
const roots = [document, document.getElementById("slotwise-widget")?.shadowRoot].filter(Boolean);
return roots.flatMap((root) => [...root.querySelectorAll(selector)])
  .findLast((it) => it.checkVisibility() && (it.ariaLabel ?? it.textContent).includes(text))"""


@pytest.fixture
def firefox():
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("Firefox and geckodriver are not both installed")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # So that it reaches no other machine.
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield browser


def test_a_visitor_books_through_a_lost_reply_and_the_owner_runs_it(
    firefox, start, admin, write_shop, site, relay_to, tmp_path
):
    wait = WebDriverWait(firefox, 20, 0.05, [StaleElementReferenceException])

    def see(selector, text=""):
        return wait.until(lambda _: firefox.execute_script(FIND, selector, text), f"{selector}: {text}")

    def press(*names):
        for name in names:
            wait.until(lambda _, name=name: see("button, a", name).click() or True)

    def type_in(*keys):
        ActionChains(firefox).send_keys(*keys, Keys.ENTER).perform()

    options = ("--anonymous", "--rate", 1000, "--allow-origin", site.url)
    with start(tmp_path, write_shop(tmp_path, site.url), *options) as server, relay_to(server) as relay:
        firefox.get(f'{site.url}/?<!doctype html><script src="{relay.url}/widget.js" data-colour="gold"></script>')
        press("Chat", "A lodge in the north", "Remove: in the north")
        assert see(".user:nth-child(4) .bubble").value_of_css_property("color") == "rgb(0, 0, 0)"
        see(".assistant:nth-child(5)")
        type_in("near the gasworks")
        see(".assistant", "gasworks")
        type_in("in the south")
        see(".result", "Rowan Lodge")
        press("Choose Juniper Lodge", "Book it", "Tomorrow", "2")
        for question, answer in (("What name", "Ada Marsh"), ("note", "none")):
            see(".assistant", question)
            type_in(answer)
        see("button", "Confirm")
        relay.faults = {"POST .*/messages": "lose the reply"}
        press("Confirm")
        see(".assistant", "Juniper Lodge is confirmed")

        firefox.get(f"{server.url}/#token={admin}")
        press("Bookings", "Cancel", "Cancel the booking")
        see("td", "cancelled")
        press("its conversation", "Review it", "The rest is right")
        see("#news", "Saved.")
        press("Missed", "Teach")
        see("dialog input[list]").send_keys("south", Keys.ENTER)
        see("dialog b", "It is understood now.")
