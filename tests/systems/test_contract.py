"""What every system must do."""

import json
import shutil

import pytest

from slotwise.corpora import load_corpus
from slotwise.dialogue import Belief
from slotwise.errors import SlotwiseError
from slotwise.pipeline import evaluate, track_dialogues
from slotwise.systems import load_model
from slotwise.systems.registry import SYSTEMS, part
from slotwise.systems.saved import read_manifest


@pytest.fixture(params=SYSTEMS)
def folder(request, trained):
    return trained(request.param)


@pytest.fixture
def corpus(folder):
    return load_corpus(json.loads((folder / "training.json").read_text())["config"]["corpus"])


def in_training(folder):
    system, config = read_manifest(folder)
    return part(system, "learner")(config, [], folder).tracker()


def test_it_fits_a_tiny_set(folder, corpus):
    tracker = load_model(folder).tracker
    protocol, criteria = "zsdg", ["bleu", "entity_f1", "act_f1"]
    if getattr(tracker, "tracks_state", True):
        protocol, criteria = "strict", ["joint_goal_accuracy", "request_accuracy"]
    metrics = evaluate(tracker, corpus, "train", protocol=protocol)[0].metrics
    assert min(metrics[name] for name in criteria) > 98


def test_the_saved_model_predicts_as_the_trained_network_does(folder, corpus):
    assert load_model(folder).schema == corpus.schema
    assert evaluate(load_model(folder).tracker, corpus, "dev")[1] == evaluate(in_training(folder), corpus, "dev")[1]


@pytest.mark.parametrize("load", [lambda folder: load_model(folder).tracker, in_training], ids=["saved", "training"])
def test_batched_equals_one_at_a_time(folder, corpus, load):
    tracker, dialogues = load(folder), corpus.split("dev")
    together = list(track_dialogues(tracker, corpus.schema, dialogues))
    assert together == list(track_dialogues(tracker, corpus.schema, dialogues, batch_size=1))


def test_another_process_can_continue_from_the_beliefs_json(folder, corpus):
    turns, tracker = corpus.split("dev")[0].turns, load_model(folder).tracker
    kept = passed_on = Belief()
    for length in range(1, len(turns) + 1):
        kept = tracker.track(corpus.schema, turns[:length], kept)
        stranger = load_model(folder).tracker
        passed_on = stranger.track(corpus.schema, turns[:length], Belief.from_json(passed_on.to_json()))
        assert passed_on == kept


def test_a_model_that_lacks_a_file_is_refused_or_does_not_need_it(folder, corpus, tmp_path):
    expected = evaluate(load_model(folder).tracker, corpus, "dev")[1]
    refusals = {}
    for file in folder.iterdir():
        copy = shutil.copytree(folder, tmp_path / file.name, ignore=shutil.ignore_patterns(file.name))
        try:
            assert evaluate(load_model(copy).tracker, corpus, "dev")[1] == expected
        except SlotwiseError as error:
            refusals[file.name] = str(error).replace(str(copy), "")
    assert {"model.json", "schema.json"} < set(refusals)
    assert all(name in message for name, message in refusals.items())


def test_whoever_can_read_the_manifest_can_read_the_weights(folder):
    assert {file.stat().st_mode for file in folder.iterdir()} == {(folder / "model.json").stat().st_mode}


def test_it_opens_without_checksums_as_format_1_did(folder, corpus, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "older")
    manifest = json.loads((copy / "model.json").read_text())
    assert set(manifest.pop("checksums")) == {file.name for file in copy.iterdir()} - {"model.json", "training.json"}
    (copy / "model.json").write_text(json.dumps({**manifest, "format_version": 1}))
    assert load_model(copy).schema == corpus.schema


def test_a_newer_format_is_refused(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "newer")
    manifest = json.loads((copy / "model.json").read_text())
    (copy / "model.json").write_text(json.dumps({**manifest, "format_version": 99}))
    with pytest.raises(SlotwiseError, match=r"format 99.*Upgrade"):
        load_model(copy)


def test_a_mistyped_folder_is_not_sought_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    with pytest.raises(SlotwiseError, match="runs/modle: no such model folder"):
        load_model("runs/modle")
