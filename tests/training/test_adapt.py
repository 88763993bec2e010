import json
import re
from contextlib import nullcontext

import pytest
from typer.testing import CliRunner

from slotwise import Assistant, SlotwiseError, load, training
from slotwise.cli.main import app
from slotwise.systems.saved import find_model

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


def test_with_nothing_to_learn_the_packaged_model_is_saved_for_the_domain(tmp_path, packaged):
    (table := tmp_path / "kites.csv").write_text(KITES)
    out = tmp_path / "models" / "kites"
    report = CliRunner().invoke(app, ["adapt", str(table), "--out", str(out)], catch_exceptions=False).stdout
    assert "nothing to learn" in report
    assert find_model(out) == out  # It can be trained further.
    assert "kites.colour" in load(out).schema.slots
    replies = {Assistant(table, model).conversation().say("a red one").reply for model in (out, packaged)}
    assert len(replies) == 1


@pytest.mark.parametrize("wish", ["count", "setting", "phrasebook", "language"])
def test_it_trains_when_asked_to_or_when_there_is_something_to_learn(tmp_path, wish):
    (tmp_path / "kites.csv").write_text(KITES)
    (tmp_path / "words.toml").write_text('[tables.kites]\nnouns = "flier"\n')
    line = {"phrasebook": 'phrasebook = "words.toml"', "language": 'language = "zh"'}.get(wish, "")
    (domain := tmp_path / "domain.toml").write_text(f'{line}\n[tables.kites]\nfile = "kites.csv"\n')
    options = {"count": {"simulated": 5}, "setting": {"overrides": {"training.epochs": 2}}}.get(wish, {})

    def stop(stage):
        raise InterruptedError(stage)

    # The packaged model reads Chinese, so that language alone gives it nothing to learn.
    with nullcontext() if wish == "language" else pytest.raises(InterruptedError, match="Simulating"):
        assert training.adapt(domain, tmp_path / "model", on_stage=stop, **options) == []


def test_dialogues_about_another_table_are_refused_at_once(tmp_path):
    with pytest.raises(SlotwiseError, match=r"real.jsonl, dialogue '0': unknown slot 'boats.hull'"):
        adapt(tmp_path, [{"boats": {"hull": "oak"}}])
