"""Words that are none of a table's values: they are sought inside its cells, left as small talk, or reported."""

import pytest

from slotwise import Assistant
from slotwise.dialogue import Belief, Schema, Span, Tracker
from slotwise.language.tagging import Request
from slotwise.systems import Model, load_model

GUITARS = """\
name,brand,designer,players,price,wifi,description
Harbor Falcon Deluxe,Harbor,Ada Quill,Ben Orlo; Cora Vance,£900,no,A hollow body with a rosewood neck and a warm tone
Harbor Falcon Junior,Harbor,Ben Orlo,Cora Vance,£400,no,A short scale and a maple neck make it easy on small hands
Harbor Kestrel 12,Harbor,Ada Quill,Dev Rao; Ben Orlo,£1200,yes,Twelve strings that ring out over any band in the land
Tamsin Kestrel Bass,Tamsin,Ben Orlo,Dev Rao,£700,no,Built for jazz clubs with a rosewood neck and flat strings
Tamsin Osprey,Tamsin,Eli Stroud,Cora Vance; Dev Rao,£300,yes,A light travelling body that folds into an overhead locker
Tamsin Merlin's Harp,Tamsin,Eli Stroud,Dev Rao,£2500,no,Carved by hand from a single piece of very old walnut
"""
DOMAIN = 'contact = "the shop"\n[tables.guitar]\nfile = "guitars.csv"\n'


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guitars")
    (folder / "guitars.csv").write_text(GUITARS, encoding="utf-8")
    (folder / "domain.toml").write_text(DOMAIN, encoding="utf-8")
    return Assistant(folder, load_model(None))


def play(bot, lines):
    """Each turn is taken by a conversation that has only the last one's saved text."""
    saved = None
    for line in lines.split(" / "):
        chat = bot.conversation(saved)
        answer, saved = chat.say(line), chat.saved()
    return answer


def prices(answer):
    return sorted(row["price"] for row in answer.rows)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("falcon", [400, 900]),
        ("any kestrels?", [700, 1200]),
        ("kestral", [700, 1200]),
        ("merlins", [2500]),
        ("harbor kestrel", [1200]),
        ("something with rosewood", [700, 900]),
        ("falcon or osprey", [300, 400, 900]),
        ("a Harbor but no falcons", [1200]),
        ("Ben Orlo, as designer or player", [400, 700, 900, 1200]),
        ("designed by Ben Orlo", [400, 700]),
        ("designed by Stroud or Quill / just Quill", [900, 1200]),
        ("a guitar that is hollow", [900]),
        ("falcon / under 500", [400]),
        ("falcon / with rosewood", [900]),
        ("falcon / kestrel", [700, 1200]),
        ("falcon / a kestrel would be fine too", [400, 700, 900, 1200]),
        ("with rosewood / walnut instead", [2500]),
        ("a Harbor with rosewood / never mind the rosewood", [400, 900, 1200]),
        ("a Harbor / falcon / with maple / undo", [400, 900]),
        ("a Harbor / falcon / thanks / undo", [400, 900, 1200]),
        ("falcon / start over / a Tamsin", [300, 700, 2500]),
        ("zither / under 500", [300, 400]),
        ("Tamsin Osprey / show me guitars over 1000", [1200, 2500]),
        ("a Harbor / tell me about Tamsin Osprey", [300]),
        ("I sold my Harbor last year and my knee is bad, so show me a kestrel", [700, 1200]),
        ("a Tamsin under 2k / make it 3", [300, 700, 2500]),
    ],
)
def test_words_are_found_and_kept_across_turns(bot, lines, expected):
    answer = play(bot, lines)
    assert (prices(answer), answer.unused, answer.unsure) == (expected, [], False)


@pytest.mark.parametrize("line", ["zither", "a Harbor Condor", "anything about pirates?"])
def test_a_name_that_no_cell_has_finds_nothing_and_gets_no_greeting(bot, line):
    answer = play(bot, line)
    assert (answer.matches, answer.unused) == (0, [])
    assert line.split()[-1].strip("?").lower() in answer.reply
    assert not answer.reply.startswith(("Hello", "Hi there", "Welcome"))


@pytest.mark.parametrize(
    ("lines", "unused", "matches"),
    [
        ("a Purple Harbor", "Purple", 3),
        ("a falcon with a tremolo arm", "tremolo arm", 2),
        ("a Tamsin, walnut free", "walnut free", 3),
        ("a Harbor / it must have a warranty", "warranty", 3),
        ("a Harbor / with wheelchair access", "wheelchair access", 3),
    ],
)
def test_what_the_table_lacks_is_reported_and_the_rest_is_used(bot, lines, unused, matches):
    answer = play(bot, lines)
    assert (answer.unused, answer.matches) == ([unused], matches)
    assert f'I can\'t search by "{unused}"' in answer.reply


@pytest.mark.parametrize(
    ("line", "unused"),
    [("Can I bring my dog?", "dog"), ("how much is the warranty?", "warranty"), ("is it waterproof?", "waterproof")],
)
def test_a_question_never_gets_another_columns_value(bot, line, unused):
    answer = play(bot, f"Tamsin Osprey / {line}")
    assert (answer.unused, answer.requests, answer.state) == ([unused], [], {"guitar": {"name": "Tamsin Osprey"}})
    assert "I don't have that" in answer.reply
    assert "the shop" in answer.reply
    assert "wifi" not in answer.reply
    assert "300" not in answer.reply


def test_a_question_about_words_in_a_description_gets_that_cell(bot):
    answer = play(bot, "Harbor Falcon Junior / does it have a rosewood neck?")
    assert (answer.matches, answer.requests) == (1, ["guitar.description"])
    assert "maple" in answer.reply


class Idle(Tracker):
    """It reads any language, and finds nothing."""

    def track_batch(self, contexts):
        assert not any(it.previous.state for it in contexts), "it was shown words inside cells"
        return [Belief(domain=it.schema.domains[0].name) for it in contexts]


@pytest.mark.parametrize(
    ("lines", "expected", "unused"),
    [
        ("有没有牛肉的", [28, 32], []),
        ("我想吃牛肉 / 不要红烧的", [32], []),
        ("牛肉或者豆腐都行", [12, 18, 28, 32], []),
        ("来点豆腐，要有包间的", [12, 18], ["包间"]),
    ],
)
def test_chinese(tmp_path, lines, expected, unused):
    (tmp_path / "dish.csv").write_text(
        "名称,price\n红烧牛肉面,28\n番茄牛肉饭,32\n麻婆豆腐,18\n豆腐脑,12\n", encoding="utf-8"
    )
    (tmp_path / "domain.toml").write_text('language = "zh"\n[tables.dish]\nfile = "dish.csv"\n', encoding="utf-8")
    answer = play(Assistant(tmp_path, Model(Idle(), Schema(()))), lines)
    assert (prices(answer), answer.unused) == (expected, unused)


@pytest.mark.parametrize(
    ("text", "sought"),
    [
        ("hi, I'm looking for a waterproof tent please", ["waterproof", "tent"]),
        ("my boiler exploded and the plumber is useless, so I need a heater", ["heater"]),
        ("hang on, kettle's boiling", []),
        ("she'll want a shell", ["shell"]),
        ('one called "the best"', ["the", "best"]),
    ],
)
def test_only_the_words_of_a_request_are_sought(text, sought):
    assert [it.word.text for it in Request(text, "en").tags if it.kind == "content" and not it.is_aside] == sought


@pytest.mark.parametrize("header", ["cost", "dealer_cost"])
def test_what_the_seller_paid_is_never_given_for_the_price(header):
    rows = [{"name": name, "price": price, header: 7} for name, price in (("Astra", 10), ("Bora", 20), ("Corsa", 60))]
    rows[0][header] = 4
    chat = Assistant(rows).conversation()
    for line, price in (("what does Bora cost?", "20"), ("what is the cost?", "20")):
        assert f"the price is {price}" in chat.say(line).reply
    assert "the average price is 30" in Assistant(rows).conversation().say("average cost?").reply


TREES = [
    {"name": name, "kind": kind, "soil": soil, "year": year}
    for name, kind, soil, year in [
        ("Ashby", "pear", "clay", 1990),
        ("Bram", "pear", "chalk", 2004),
        ("Cox", "plum", "clay", 2011),
        ("Dray", "plum", "chalk", 2015),
        ("Elm", "quince", "clay", 2004),
    ]
]


class Mistaken(Tracker):
    """It reads every message as the same constraints and requests, and finds a year's digits."""

    def __init__(self, constraints, requests):
        self.constraints, self.requests = constraints, requests

    def track(self, schema, turns, previous):
        table, at = schema.domains[0].name, turns[-1].user.find("2004")
        return Belief(
            {table: self.constraints} if self.constraints else {},
            requests=tuple(f"{table}.{it}" for it in self.requests),
            domain=table,
            spans={f"{table}.year": Span(0, "user", at, at + 4)} if at >= 0 else {},
        )


NO_PEAR, NO_CLAY = {"kind": {"none_of": ["pear"]}}, {"soil": {"none_of": ["clay"]}}


@pytest.mark.parametrize(
    ("line", "misread", "requests", "names"),
    [
        ("a pear but no clay", NO_PEAR | NO_CLAY, [], ["Bram"]),
        ("pear, not on clay", NO_PEAR | NO_CLAY, [], ["Bram"]),
        ("pear", NO_PEAR, [], ["Ashby", "Bram"]),
        ("no pear, and no clay", NO_PEAR | NO_CLAY, [], ["Dray"]),
        ("I loathe pear, and no clay", NO_PEAR | NO_CLAY, [], ["Dray"]),
        ("since 2004", {"year": 2004}, [], ["Bram", "Cox", "Dray", "Elm"]),
        ("before 2004", {"year": 2004}, [], ["Ashby"]),
        ("from 2004", {"year": 2004}, [], ["Bram", "Elm"]),
        ("how many plums are there", {}, ["kind"], ["Cox", "Dray"]),
    ],
)
def test_plain_words_overrule_a_mistaken_tracker(line, misread, requests, names):
    answer = Assistant(TREES, Model(Mistaken(misread, requests), Schema(()))).conversation().say(line)
    assert (sorted(row["name"] for row in answer.rows), answer.requests) == (names, [])
