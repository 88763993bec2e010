"""The English corpora of people's sentences, and SGD-X."""

import bz2
import json

import pytest

from slotwise import SlotwiseError
from slotwise.corpora import load_corpus
from slotwise.corpora.readers.sentences import Tag, checked_relation, places_of, tagged_labels
from slotwise.dialogue import Domain, Schema, Slot
from slotwise.systems.shared.augmentation import Augmentation, augment
from slotwise.systems.shared.base import TrainingData

PAGES = [(page, number) for page in range(100, 160) for number in (1, 2)]


def labelled(corpus, *splits):
    """Each sentence's labels by its text."""
    return {it.turns[0].user: it.labels[0] for split in splits or corpus.splits for it in corpus.split(split)}


def test_a_wording_is_not_found_inside_a_word_or_a_number():
    assert places_of("5", "15, 5.5, 2,5, 5th or 5.") == [(21, 22)]
    assert places_of("art", "Art in a cart") == [(0, 3)]
    assert places_of("5", "评分5分") == [(2, 3)]


@pytest.mark.parametrize(
    ("relation", "text", "expected"),
    [
        ("gt", "at least 7", "gte"),
        ("gte", "over 7", "gt"),
        ("gt", "a lower score than 7", None),
        ("lt", "no higher score than 7", "lte"),
        ("is", "more than 7", None),
        ("lt", "beneath, say, 7", "lt"),
    ],
)
def test_words_correct_or_refute_a_query(relation, text, expected):
    assert checked_relation(relation, text, (len(text) - 1, len(text))) == expected


def test_two_tags_of_a_slot_are_a_choice_only_if_a_conjunction_joins_them():
    either = tagged_labels("hat", "red or blue", [Tag("colour", 0, 4), Tag("colour", 7, 11)])
    assert (either.state, either.spans) == ({"hat": {"colour": {"any_of": ["red", "blue"]}}}, {"hat.colour": (0, 3)})
    assert tagged_labels("alarm", "today at nine", [Tag("time", 0, 5), Tag("time", 9, 13)]) is None


@pytest.fixture
def wikisql(lay_out, data_home):
    def question(text, select, where, *values, table="1-5-1"):
        variables = {f"var{number}": value for number, value in enumerate(values)}
        conditions = " AND ".join(f"TABLEalias0.{it[:-2]}_FIELD {it[-1]} var{n}" for n, it in enumerate(where))
        return {
            "sentences": [{"original": text, "question-split": "train", "table-id": table, "variables": variables}],
            "sql": [f"SELECT {select}_FIELD FROM TABLE AS TABLEalias0 WHERE {conditions} ;"],
            "variables": [],
        }

    crew, boat = "TABLEalias0.CREW", "TABLEalias0.BOAT"
    questions = [
        question("Which boat is from St. Ives, UK?", boat, ["HOME_PORT ="], "St. Ives, UK"),
        question("Largest crew over 2 and under 1,200?", f"MAX {crew}", ["CREW >", "CREW <"], "2", "1200"),
        question("What crew has Tern?", f"MAX {crew}", ["BOAT ="], "tern"),
        question("How many crew has Tern?", f"COUNT {crew}", ["BOAT ="], "tern"),
        question("Which boat has a crew of 4?", boat, ["CREW <"], "4"),
        question("Which boat has more than 4 crew?", boat, ["CREW <"], "4"),
        question("What crew has the gull?", crew, ["BOAT ="], "tern"),
        question("What crew has Tern, elsewhere?", crew, ["BOAT ="], "tern", table="1-0-0"),
        *(question("Crew of Puffin?", crew, ["BOAT ="], "puffin", table=f"2-{page}-{n}") for page, n in PAGES),
    ]
    table = "boat#home port#crew\ntern#st ives , uk#4\npuffin#oban ( north )#1200\nskua#-#-\n"
    names = ["1-5-1", *(f"2-{page}-{n}" for page, n in PAGES)]
    folder = lay_out({f"tables/{name}.html.csv": table for name in names}, "people/wikisql")
    (folder / "wikisql.json.bz2").write_bytes(bz2.compress(json.dumps(questions).encode()))
    return load_corpus("wikisql")


def test_wikisql_types_its_columns_and_keeps_the_questions_that_agree_with_their_queries(wikisql):
    _, port, crew = wikisql.schema.domain("1-5-1").slots
    assert (port.values, crew.type, crew.range) == (("st. ives, uk", "oban (north)"), "number", (4, 1200))
    found = {text: it for text, it in labelled(wikisql).items() if it.domain == "1-5-1"}
    assert {text: (it.state["1-5-1"], it.requests, it.order) for text, it in found.items()} == {
        "Which boat is from St. Ives, UK?": ({"home port": "st. ives, uk"}, ("1-5-1.boat",), ""),
        "Largest crew over 2 and under 1,200?": ({"crew": {"gt": 2, "lt": 1200}}, ("1-5-1.crew",), "-1-5-1.crew"),
        "What crew has Tern?": ({"boat": "tern"}, ("1-5-1.crew",), ""),
        "How many crew has Tern?": ({"boat": "tern"}, None, ""),
    }
    assert found["What crew has Tern?"].spans == {"1-5-1.boat": (14, 18)}


def test_wikisql_holds_out_whole_pages(wikisql):
    train, dev = ({it.domains[0].split("-")[1] for it in wikisql.split(split)} for split in ("train", "dev"))
    assert train.isdisjoint(dev)


def test_snips(lay_out):
    def file(intent, *parts):
        data = [{"text": it} if isinstance(it, str) else {"text": it[0], "entity": it[1]} for it in parts]
        return {f"engines/{intent}/train_{intent}_full.json": {intent: [{"data": data}]}}

    playlist = file("AddToPlaylist", "put it on ", ("my", "playlist_owner"), " ", ("Slow Sunday ", "playlist"))
    corpus = load_corpus(lay_out(playlist | file("GetWeather", "fog in ", ("Oban", "city"))))
    labels = labelled(corpus, "train")["put it on my Slow Sunday"]
    assert labels.state == {"AddToPlaylist": {"playlist": "Slow Sunday"}}
    assert labels.spans == {"AddToPlaylist.playlist": (13, 24)}
    assert list(labelled(corpus, "dev")) == ["fog in Oban"]
    assert not any(slot.values for slot in corpus.schema.slots.values())


def test_topv2_keeps_outer_slots_in_the_users_spelling(lay_out):
    lines = [
        "domain\tutterance\tsemantic_parse",
        "navigation\tTo Jo's house at 9:30?\t[IN:GET_DIRECTIONS To [SL:DESTINATION [IN:GET_LOCATION_HOME "
        "[SL:CONTACT Jo ] 's house ] ] [SL:DATE_TIME_ARRIVAL at 9 : 30 ] ? ]",
        "navigation\tIs Oban pretty\t[IN:UNSUPPORTED_NAVIGATION Is Oban pretty ]",
        "navigation\tGo by Oban\t[IN:GET_DIRECTIONS Go by [SL:WAYPOINT Oban ] ]",
    ]
    found = labelled(load_corpus(lay_out({"navigation_eval.tsv": "\n".join(lines)})))
    assert [it.state for it in found.values()] == [
        {"navigation": {"destination": "Jo's house", "arrival time": "9:30"}}
    ]


def test_queryner_joins_tags_to_text_and_refuses_files_that_do_not_match(lay_out):
    def files(*tokens):
        return {
            "offset-splits/dev.jsonl": {"labels": ["B-color", "O", "B-core_product_type", "I-core_product_type"]},
            "with_text/data/raw/validation.json": {"examples": [{"tokens": tokens}]},
        }

    (labels,) = labelled(load_corpus(lay_out(files("teal", "-", "tea", "cosy")))).values()
    assert labels.state == {"product": {"color": "teal", "product type": "tea cosy"}}
    with pytest.raises(SlotwiseError, match=r"dev\.jsonl: not in the corpus's format"):
        load_corpus(lay_out(files("cosy"), "short")).split("dev")


def test_polyais_two_corpora_share_a_folder(lay_out, data_home):
    answer = {
        "userInput": {"text": "6 please"},
        "context": {"requestedSlots": ["people"]},
        "labels": [{"slot": "people", "valueSpan": {"endIndex": 1}}],
    }
    fold = [{"text": "2 kids", "slots": {"kids": {"span": [0, 1]}}}, {"text": "hello"}]
    files = {
        "span_extraction/restaurant8k/train_0.json": [answer, {"userInput": {"text": "Somewhere in Oban"}}],
        "nlupp/data/ontology.json": {"slots": {"kids": {"domain": ["hotels"]}, "date": {"domain": ["general"]}}},
        **{f"nlupp/data/{domain}/fold{n}.json": fold for domain in ("banking", "hotels") for n in range(20)},
    }
    lay_out(files, "people/polyai")
    asked, other = load_corpus("restaurants8k").split("train")
    assert asked.turns[0].system == "What is the number of people?"
    assert (asked.labels[0].state, other.labels[0].state) == ({"booking": {"number of people": "6"}}, {})
    nlupp = load_corpus("nlupp")
    assert list(nlupp.schema.slots) == ["banking.date", "hotels.children", "hotels.date"]
    assert [it.labels[0].state for it in nlupp.split("dev")] == [{}, {}, *[{"hotels": {"children": "2"}}, {}] * 2]


def schema2qa(lay_out, text, query):
    """The labels of a sentence, read beside one that is always kept."""
    book = "@org.schema.Book . Book ( )"
    lines = f"0\tany book\t{book} ;\n1\t{text}\t{query.replace('BOOK', book)} ;\n"
    found = labelled(load_corpus(lay_out({"books/human-paraphrase.tsv": lines})))
    return [(text, labels) for text, labels in found.items() if text != "any book"]


def test_schema2qa_fills_placeholders_and_takes_strictness_from_the_words(lay_out):
    query = (
        "[ isbn ] of sort ( aggregateRating . ratingValue desc of BOOK filter numberOfPages <= NUMBER_0 "
        "&& ! contains~ ( award , QUOTED_STRING_0 ) ) [ 1 ]"
    )
    ((text, labels),) = schema2qa(lay_out, "isbn of the best book under NUMBER_0 pages with no QUOTED_STRING_0", query)
    pages, awards = (text[slice(*labels.spans[f"book.{slot}"])] for slot in ("pages", "awards"))
    assert labels.state["book"]["pages"] == {"lt": int(pages)}
    assert [it.lower() for it in labels.state["book"]["awards"]["none_of"]] == [awards.lower()]
    assert (labels.requests, labels.order) == (("book.isbn",), "-book.rating")


def test_schema2qa_reads_a_choice(lay_out):
    query = "BOOK filter ( bookFormat == enum Paperback || bookFormat == enum GraphicNovel )"
    ((_, labels),) = schema2qa(lay_out, "a paperback or graphic novel", query)
    assert labels.state == {"book": {"format": {"any_of": ["paperback", "graphic novel"]}}}


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("books of 3 pages and 5 pages", "numberOfPages == 3 && numberOfPages == 5"),
        ("books of at least 12 pages", "numberOfPages >= 11"),
        ("books of under 12 pages", "numberOfPages >= 12"),
        ("books that won QUOTED_STRING_0", "! contains~ ( award , QUOTED_STRING_0 )"),
        ("books with 2 awards", "count ( award ) == 2"),
    ],
)
def test_schema2qa_leaves_out(lay_out, text, condition):
    assert schema2qa(lay_out, text, f"BOOK filter {condition}") == []


def test_sgd_x_rewords_every_version_but_the_first(lay_out, data_home):
    def data(name):
        return TrainingData(Schema((Domain(name, (Slot("town", "Where", values=("Oban",)),)),)), [])

    config = Augmentation(schemas=6, sgd_x=True)
    with pytest.raises(SlotwiseError, match="SGD-X is not in"):
        list(augment(data("Boats_1"), config, 0))
    services = {
        n: {"service_name": f"Boats_1{n}", "slots": [{"name": f"port_{n}", "description": "Port"}]} for n in "12345"
    }
    lay_out({f"sgd_x/data/v{n}/train/schema.json": [it] for n, it in services.items()}, "people/sgd_x")
    own, *others = (version.schema.slots["Boats_1.town"] for version in augment(data("Boats_1"), config, 0))
    assert (own.spoken_name, own.description) == ("town", "Where")
    assert sorted(it.spoken_name for it in others) == [f"port {n}" for n in "12345"]
    assert {(it.description, it.values) for it in others} == {("Port", ("Oban",))}
    with pytest.raises(SlotwiseError, match="only for SGD"):
        list(augment(data("hotel"), config, 0))
