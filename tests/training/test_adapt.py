import json
import re

import pytest
from typer.testing import CliRunner

from slotwise import Assistant, SlotwiseError
from slotwise.cli.main import app

KITES = "name,colour,extras\nSwift,red,tail; bag\nComet,blue,bag; reel; tail\nDart,green,reel\nLark,red,reel; bag\n"


def adapt(folder, states, *more):
    (folder / "kites.csv").write_text(KITES)
    dialogues = ({"id": str(at), "turns": [{"user": "the house special", "state": it}]} for at, it in enumerate(states))
    (folder / "real.jsonl").write_text("\n".join(map(json.dumps, dialogues)))
    arguments = ["adapt", folder / "kites.csv", "--dialogues", folder / "real.jsonl", "--out", folder / "model", *more]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_phrase_that_was_missed_is_understood_after_adapting(tmp_path):
    state = {"kites": {"colour": "green"}}
    settings = ["--simulated", 4, *(f"--set=training.{it}" for it in ("batch_size=3", "epochs=3", "choose_from=1"))]
    report = adapt(tmp_path, [state] * 20, *settings)
    assert re.search(r"4 held-out real dialogues: 0.0 before, 100.0 after", report)
    assert Assistant(tmp_path / "kites.csv", tmp_path / "model").conversation().say("the house special").state == state
    assert {path.name for path in tmp_path.iterdir()} == {"kites.csv", "real.jsonl", "model"}


def test_dialogues_about_another_table_are_refused_at_once(tmp_path):
    with pytest.raises(SlotwiseError, match=r"real.jsonl, dialogue '0': unknown slot 'boats.hull'"):
        adapt(tmp_path, [{"boats": {"hull": "oak"}}])
