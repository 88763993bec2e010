"""Messages in a script that the packaged model cannot read."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from slotwise import Assistant
from slotwise.cli.main import app

THAI = {"restaurant": {"food": "Thai"}}


@pytest.mark.parametrize("text", ["есть ли парковка?", "有停车场吗", "هل يوجد موقف", "มีที่จอดรถไหม"])
def test_the_reply_names_the_language_and_the_search_stays(packaged, caplog, text):
    chat = Assistant("town", packaged).conversation()
    chat.say("a Thai restaurant")
    turn = chat.say(text)
    assert (turn.reply, turn.state) == ("Sorry, I can only read English.", THAI)
    assert chat.say("in the centre").state["restaurant"].keys() == {"food", "area"}
    assert not caplog.text


def test_the_owner_is_warned_if_the_model_cannot_read_the_domains_own_language(tmp_path, caplog):
    shutil.unpack_archive(Path(__file__).parents[1] / "formats" / "1" / "ranker.zip", tmp_path)
    assert Assistant("hotels_zh", tmp_path).conversation().say("有停车场吗").reply == "抱歉，我只能读懂英文。"
    assert "model.encoder" in caplog.text


def test_track_marks_the_turn_and_goes_on(tmp_path):
    turns = [{"system": "", "user": text} for text in ("a Thai restaurant", "спасибо", "what is its address?")]
    (path := tmp_path / "talks.jsonl").write_text(json.dumps({"id": "1", "turns": turns}))
    result = CliRunner().invoke(app, ["track", "town", str(path)])
    assert '"unparsable": 1' in result.stderr
    tracked = json.loads(result.stdout)["turns"]
    assert [(turn["state"], turn.get("unparsable")) for turn in tracked] == [(THAI, None), (THAI, True), (THAI, None)]
