"""What the owner's page asks of the store and the domain file, on both stores."""

import tomllib
from datetime import UTC, date, datetime, timedelta

import pytest

from slotwise import Assistant, SlotwiseError
from slotwise.assistant import finding, missed, review, teaching
from slotwise.assistant.booked import find_bookings
from slotwise.assistant.finding import Filter
from slotwise.assistant.plausibility import refuse_implausible
from slotwise.assistant.records import Records
from slotwise.assistant.search import given_setting
from slotwise.assistant.taking import take_turn
from slotwise.domains import load_domain
from slotwise.domains.file import read_domain_file

TOWN = load_domain("town").schema


@pytest.fixture
def bot(write_shop, packaged, location, tmp_path):
    assistant = Assistant(write_shop(tmp_path), packaged, store=location, now="2027-03-01T10:00", listed_only=True)
    yield assistant
    assistant.store.close()


def talk(bot, *lines):
    id_ = Records(bot.store).start()
    return id_, [take_turn(bot, id_, line) for line in lines][-1]


def test_conversations_and_bookings_are_found(bot, tmp_path):
    zoe, booked = talk(bot, "book Oak Lodge on 5 March for 2 nights", "ZOË Ash", "100% vegan", "yes")
    al, other = talk(bot, "book Elm Lodge on 7 March for 1 night", "Al Reed", "none", "yes")
    browsing, _ = talk(bot, "in the north", "by the gasworks")
    Records(bot.store).start()
    reference, soon = booked.booking.reference, datetime.now(UTC) + timedelta(minutes=5)
    bot.ledger.cancel(other.booking.reference)

    def found(**parts):
        return [it.id for it in finding.latest(bot.store, Filter(empty=False, **parts), 9).conversations]

    assert found() == found(until=soon) == [browsing, al, zoe]
    assert found(words="zoë OAK") == found(words=reference.lower()) == found(words="%") == found(words=zoe) == [zoe]
    assert found(words="oak reed") == found(words="_") == found(words="SECRET") == found(since=soon) == []
    last = finding.latest(bot.store, Filter(), 1, 3)
    assert (last.total, last.conversations[0].references) == (4, [reference])
    assert finding.latest(bot.store, Filter(), 1, 9).total == 4

    def to_review(corrected):
        return [it.id for it in finding.least_sure(bot.store, Filter(words="north"), corrected, 9).conversations]

    assert (to_review(False), to_review(True)) == ([browsing], [])
    review.correct(bot.store, browsing, 1, {})
    assert (to_review(False), to_review(True)) == ([], [browsing])

    def guests(**parts):
        page = find_bookings(bot.store, read_domain_file(tmp_path / "domain.toml").actions, limit=9, **parts)
        return [(it.guest, it.conversation) for it in page.bookings]

    assert guests(sort="day") == guests(sort="-guest") == guests()[::-1] == [("ZOË Ash", zoe), ("Al Reed", al)]
    assert guests(day=date(2027, 3, 6)) == guests(status="confirmed") == guests(words="zoë oak") == [("ZOË Ash", zoe)]
    Records(bot.store).delete(al)
    assert guests(day=date(2027, 3, 7)) == [("Al Reed", None)]


def test_removing_a_chip_is_not_exported_as_the_next_messages_meaning(bot):
    id_, _ = talk(bot, "in the north")
    take_turn(bot, id_, "/state {}", setting=given_setting(bot.schema, {}, None, None))
    review.correct(bot.store, id_, 3, take_turn(bot, id_, "under £100").state)
    (dialogue,) = review.corrected_dialogues(bot.store, bot.schema)
    assert dialogue.labels[-1].state == {"lodge": {"area": "north", "price": {"lt": 100}}}


def test_what_was_missed_is_counted_by_conversation(bot):
    talk(bot, "a lodge with a sauna", "a lodge with a sauna")
    talk(bot, "in the south", "with a Sauna", "under £50", "thanks")
    talk(bot, "a lodge with a helipad", "do you allow ferrets?")
    talk(bot, "book Elm Lodge tomorrow for 1 night", "Al Reed")
    talk(bot, "a lodge in the gasworks area", "under £50")
    found = missed.misses(bot, 30)
    assert [(it.text.lower(), it.count, it.is_understood_now) for it in found.words] == [
        ("sauna", 2, False),
        ("gasworks", 1, False),
        ("helipad", 1, False),
    ]
    assert [it.example for it in found.questions] == ["do you allow ferrets?"]
    assert [(it.text, it.count) for it in found.searches] == [("lodges in the south, costing under £50", 1)]


@pytest.mark.parametrize(
    ("constraint", "said", "cause"),
    [
        ({"area": "nroth"}, "in the nroth", "Did you mean 'north'"),
        ({"area": {"none_of": ["center"]}}, "not the center", "Did you mean 'centre'"),
        ({"type": "yurt"}, "a hotel", "did not say it"),
        ({"price": {"gt": 120, "lt": 80}}, "", "over 120 and under 80"),
        ({"price": {"ranges": [{"gte": 80, "lt": 80}]}}, "", "at least 80 and under 80"),
        ({"stars": {"any_of": [2], "gte": 3}}, "", "within those limits"),
        ({"area": {"any_of": ["north"], "none_of": ["north"]}}, "", "is and is not 'north'"),
        ({"type": "yurt", "price": {"gte": 80, "lte": 80}, "area": "dontcare"}, "a Yurt", None),
    ],
)
def test_a_correction_that_nobody_can_have_meant_is_refused(constraint, said, cause):
    try:
        refusal = refuse_implausible(TOWN, {"hotel": constraint}, [said], {})
    except SlotwiseError as error:
        refusal = str(error)
    assert cause in refusal if cause else refusal is None


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "layout",
    [
        '[tables.hotel]\nfile = "h.csv"',
        '[tables.hotel]\nfile = "h.csv"\ncolumns.area.label = "part"\nkey = "name"\ncolumns.stars.use = "shown"\n',
        '[tables.hotel]\nfile = "h.csv"\ncolumns = { name = {}, area = { label = "part" } }\n',
        '[tables.hotel]\nfile = "h.csv"\n[tables.hotel.columns]\narea = { type = "string" }  # Kept.\n',
        '[tables.hotel]\nfile = "h.csv"\n[tables.hotel.columns]\narea.synonyms.north = "top"\narea.label = "part"\n',
        '[tables.hotel.columns.area.synonyms]\nnorth = [\n  "top",  # Kept.\n]\n[tables.hotel]\nfile = "h.csv"\n',
        'faq = [{ question = "Dogs?", answer = "Yes." }]\ntables.hotel.file = "h.csv"\n',
        '[[faq]]\nquestion = "Dogs?"\nanswer = "Yes."\n[tables.hotel]\nfile = "h.csv"\n',
    ],
)
def test_an_entry_joins_a_domain_file_however_it_is_written(layout, ending, tmp_path):
    (path := tmp_path / "domain.toml").write_text(f"# Kept.\n{layout}", newline=ending)
    path.chmod(0o640)
    before, words = read_domain_file(path), 'up "there"\\ ] # 北'
    entries = [
        teaching.synonym(TOWN, words, "hotel", "area", "North"),
        teaching.synonym(TOWN, "low end", "hotel", "area", "south"),
        teaching.synonym(TOWN, "digs", "hotel", None, None),
        teaching.faq_entry("Cats?", words),
    ]
    for entry in entries * 2:
        assert tomllib.loads(teaching.lines_for(entry, path))
        teaching.add_entry(entry, path)
    file, text = read_domain_file(path), path.read_bytes().decode()
    held = before.tables["hotel"].of("area").synonyms.get("north", ())
    assert file.tables["hotel"].of("area").synonyms == {"north": (*held, words), "south": ("low end",)}
    assert file.tables["hotel"].synonyms == (*TOWN.domain("hotel").synonyms, "digs")
    assert [it.answer for it in file.faq] == [*(it.answer for it in before.faq), words]
    assert text.count("# Kept.") == 1 + layout.count("# Kept.")
    assert (text.count(ending), path.stat().st_mode & 0o777) == (text.count("\n"), 0o640)


def test_nothing_is_taught_that_would_break_a_domain_or_change_a_built_in_one(town, admin):
    def teach(dry_run=False, **synonym):
        given = {"words": "uptown", "table": "hotel", "column": "area", "value": "north"} | synonym
        return town.call("POST", "/admin/entries", {"synonym": given, "dry_run": dry_run}, admin).body

    assert teach(dry_run=True) == {"toml": '[tables.hotel]\ncolumns.area.synonyms.north = ["uptown"]\n', "file": None}
    assert "slotwise init" in teach()["detail"]
    assert "no value 'nroth'" in teach(value="nroth")["detail"]
    assert "already means 'centre'" in teach(words="Downtown")["detail"]
    assert "unknown text column" in teach(column="stars")["detail"]
