import os
import subprocess
import sys
from itertools import count

import pytest

from slotwise import Assistant
from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn


@pytest.fixture
def worker(location, packaged, write_inns, tmp_path):
    """A function that gives one more assistant on the same store, as another process would have."""
    opened = []

    def open_one(domain=None, more=""):
        domain = domain or write_inns(tmp_path, more, top='webhook = "$HOOK"')
        opened.append(Assistant(domain, packaged, now="2027-01-04T10:00", store=location))
        return opened[-1]

    yield open_one
    for bot in opened:
        bot.store.close()


@pytest.fixture(scope="session")
def talk():
    """A function that stores a conversation, and gives its id."""

    def stored(bot, *lines):
        id_ = Records(bot.store).start()
        for line in lines:
            take_turn(bot, id_, line)
        return id_

    return stored


@pytest.fixture
def edit(tmp_path):
    """A function that replaces texts in the domain's files, which then look old enough to be read again."""
    times = count(1)

    def edited(replacements):
        for file in (tmp_path / "domain.toml", tmp_path / "inns.csv"):
            text = file.read_text()
            for old, new in replacements.items():
                text = text.replace(old, new)
            file.write_text(text)
            os.utime(file, (next(times),) * 2)

    return edited


@pytest.fixture(scope="session")
def bytes_of():
    """A function that gives all of an SQLite store's files. Reading them in this process would drop its locks."""
    script = "import glob, sys; [sys.stdout.buffer.write(open(it, 'rb').read()) for it in glob.glob(sys.argv[1])]"
    return lambda pattern: subprocess.check_output([sys.executable, "-S", "-c", script, str(pattern)])
