import pytest
from typer.testing import CliRunner

from slotwise.cli.main import app
from slotwise.corpora import read_dialogues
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


def test_a_schema_without_rows_is_refused(tmp_path):
    schema = tmp_path / "schema.json"
    slot = '{"name": "size", "description": "", "is_categorical": false, "possible_values": []}'
    schema.write_text(f'[{{"service_name": "Kites_1", "description": "", "slots": [{slot}], "intents": []}}]')
    assert "has no rows" in str(run(schema, "--out", tmp_path / "out.jsonl").exception)
