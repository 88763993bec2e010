import json
import re

import pytest
from typer.testing import CliRunner

from slotwise.cli.main import app
from slotwise.corpora import load_corpus, read_dialogues, read_seeds
from slotwise.domains import load_domain
from slotwise.simulation import simulate


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "kites.csv"
    rows = (f"Kite {letter},{['red', 'blue', 'green'][at % 3]},{10 + 3 * at}" for at, letter in enumerate("ABCDEFGHJK"))
    path.write_text("\n".join(["name,colour,price", *rows]))
    return path


def run(*arguments):
    return CliRunner().invoke(app, ["simulate", *map(str, arguments)])


def test_the_file_reads_back_as_the_dialogues_that_were_simulated(table, tmp_path):
    out = tmp_path / "kites.jsonl"
    assert run(table, "--count", 6, "--seed", 3, "--out", out).exit_code == 0
    assert list(read_dialogues(out)) == list(simulate(load_domain(table).database, 6, seed=3))


def test_nothing_is_overwritten(table):
    before = table.read_text()
    assert "never overwritten" in str(run(table, "--out", table).exception)
    assert table.read_text() == before


def test_a_schema_without_rows_gets_made_up_ones(tmp_path):
    schema, out = tmp_path / "schema.json", tmp_path / "out.jsonl"
    slots = [
        {"name": "size", "description": "", "is_categorical": True, "possible_values": ["small", "huge"]},
        {"name": "maker", "description": "", "is_categorical": False, "possible_values": []},
    ]
    intent = {"name": "Find", "required_slots": ["size", "maker"], "optional_slots": {}, "result_slots": []}
    schema.write_text(json.dumps([{"service_name": "Kites_1", "description": "", "slots": slots, "intents": [intent]}]))
    assert run(schema, "--count", 30, "--set", "unknown_value=0", "--out", out).exit_code == 0
    slots = load_corpus(out).schema.slots
    assert set(slots["Kites_1.size"].values) == {"small", "huge"}
    assert len(slots["Kites_1.maker"].values) > 2


def test_rates_are_set_by_name(table, tmp_path):
    out = tmp_path / "kites.jsonl"
    assert run(table, "--count", 9, "--set", "recognition_errors=0.4", "--out", out).exit_code == 0
    assert all(turn.asr for dialogue in read_dialogues(out) for turn in dialogue.turns)


@pytest.mark.parametrize(
    ("setting", "message"),
    [("hesitate=1", "Choose from: .*hesitation"), ("typos=30", "typos: .*equal to 1"), ("typos", "typos: .*number")],
)
def test_a_wrong_rate_is_refused_before_anything_is_written(table, tmp_path, setting, message):
    assert re.search(message, str(run(table, "--set", setting, "--out", tmp_path / "out.jsonl").exception))
    assert not (tmp_path / "out.jsonl").exists()


def test_spoken_dialogues_come_with_seed_responses(table, tmp_path):
    out, seeds = tmp_path / "kites.jsonl", tmp_path / "seeds.tsv"
    assert "needs --spoken" in str(run(table, "--out", out, "--seed-responses", seeds).exception)
    assert run(table, "--count", 3, "--spoken", "--out", out, "--seed-responses", seeds).exit_code == 0
    found = read_seeds(seeds)
    assert len(found) == 100
    assert {(seed.domain, seed.speaker) for seed in found} == {("kites", "system"), ("kites", "user")}
    assert "request #slot1" in {seed.annotation for seed in found if seed.speaker == "system"}
