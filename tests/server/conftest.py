import http.client
import re
import shutil
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect, sync_playwright

SHOP = """\
# The owner's own note.
name = "lodges"

[tables.lodge]
file = "lodges.csv"
key = "id"
columns = { id = {}, name = {}, area = {}, price = {}, parking = {}, photo = {}, website = {} }

[actions.booking]
verbs = ["book"]
slots.date = { type = "date" }
slots.nights = { type = "number", max = 14 }
slots.name = { type = "name" }
slots.note = { type = "text" }
capacity = { per_day = 50, date = "date", until = "nights" }
"""
TREES = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Hazel", "Juniper", "Larch", "Maple", "Oak", "Rowan"]


@pytest.fixture(scope="session")
def start(servers):
    return servers["Server"]


@pytest.fixture(scope="session")
def admin(servers):
    return servers["ADMIN"]


@pytest.fixture(scope="session")
def town(start, tmp_path_factory):
    """As `slotwise serve` starts it, with no options."""
    with start(tmp_path_factory.mktemp("town")) as server:
        yield server


@pytest.fixture(scope="session")
def write_shop():
    """A function that writes a domain with pictures, links and bookings. Birch Lodge's addresses are not the web's."""

    def write(folder, site="http://127.0.0.1"):
        lines = ["id,name,area,price,parking,photo,website,margin"]
        for at, tree in enumerate(TREES):
            links = f"{site}/{tree}.svg,{site}/{tree}" if at != 1 else "data:image/png;x.png,javascript:alert(1)"
            cells = f"{'south' if at % 4 == 3 else 'north'},£{60 + 10 * at},{'no' if at % 3 == 2 else 'yes'}"
            lines.append(f"L{at},{tree} Lodge,{cells},{links},SECRET-{at}")
        (folder / "lodges.csv").write_text("\n".join(lines), encoding="utf-8")
        (folder / "domain.toml").write_text(SHOP)
        return folder

    return write


class Local(ThreadingHTTPServer):
    """A web server of the tests' own. `answer` gives a status, headers and a body, or None to cut the connection."""

    def __init__(self, answer):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if answered := answer(self):
                    with suppress(OSError):  # The browser may have given up.
                        self.send_response_only(answered[0])
                        for name, value in answered[1].items():
                            self.send_header(name, value)
                        self.end_headers()
                        self.wfile.write(answered[2])

            do_GET = do_POST = do_PUT = do_DELETE = do_OPTIONS = respond  # noqa: N815

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Relay(Local):
    """It stands between a browser and a server. `faults` maps a pattern of "METHOD /path" to what goes wrong.

    That is a status, "lose the request", "lose the reply", or an event for which the request waits.
    """

    def __init__(self, server):
        self.faults, self._server = {}, server
        super().__init__(self._pass_on)

    def _pass_on(self, request):
        line = f"{request.command} {request.path}"
        fault = next((it for pattern, it in list(self.faults.items()) if re.match(pattern, line)), None)
        if isinstance(fault, int):
            return fault, {"Access-Control-Allow-Origin": "*"}, b'{"detail": "Not now."}'
        if isinstance(fault, threading.Event):
            fault.wait(60)
        if fault == "lose the request":
            return None
        with closing(http.client.HTTPConnection("127.0.0.1", self._server.port)) as connection:
            connection.request(request.command, request.path, request.body, dict(request.headers))
            response = connection.getresponse()
            headers = {name: value for name, value in response.getheaders() if name != "transfer-encoding"}
            answered = response.status, headers, response.read()
        return None if fault == "lose the reply" else answered


@pytest.fixture(scope="session")
def relay_to():
    return Relay


@pytest.fixture(scope="module")
def site():
    """Another site. Its page is the HTML in its address."""

    def answer(request):
        if request.path.endswith(".svg"):
            return 200, {"Content-Type": "image/svg+xml"}, b'<svg xmlns="http://www.w3.org/2000/svg" width="9"/>'
        return 200, {"Content-Type": "text/html"}, unquote(request.path.partition("?")[2]).encode()

    with Local(answer) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """It can look up no host name. It lasts only for a module, since Playwright keeps an event loop running."""
    if (program := shutil.which("chromium") or shutil.which("google-chrome")) is None:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[rules])


@pytest.fixture
def page(browser):
    """It fails the test if a script fails, or if anything is asked of another machine, which is blocked."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        elsewhere = re.compile(r"^https?://(?!127\.0\.0\.1:)")
        context.route(elsewhere, lambda route: (faults.append(route.request.url), route.abort()))
        yield page
        assert faults == []


@pytest.fixture
def say(page):
    """A function that types a message into the focused field, and gives the line that answers it."""

    def typed(text):
        answers = page.get_by_role("log").locator(".assistant")
        expect(answers.first).to_be_visible()
        count = answers.count()
        page.keyboard.insert_text(text)
        page.keyboard.press("Enter")
        expect(answers).to_have_count(count + 1)
        return answers.last

    return typed


@pytest.fixture
def check_access(page):
    """A function that holds what is on the screen to WCAG 2.2 AA, as far as axe can tell, in both themes."""
    from axe_playwright_python.sync_playwright import Axe

    def check():
        tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
        for theme, rules in (("dark", ["color-contrast"]), ("light", tags)):
            page.emulate_media(color_scheme=theme)
            results = Axe().run(page, options={"runOnly": rules, "resultTypes": ["violations"]})
            assert not results.violations_count, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return check
