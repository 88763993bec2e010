import json
import re
import shutil
import subprocess
import sys
from random import Random
from statistics import mean, stdev

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from typer.testing import CliRunner

from slotwise.cli.main import app
from slotwise.corpora import load_corpus
from slotwise.errors import SlotwiseError
from slotwise.pipeline import evaluate
from slotwise.systems import load_model
from slotwise.training import run
from slotwise.training.batches import bucketed
from slotwise.training.data import load_training_data
from slotwise.training.recipe import load_recipe
from slotwise.training.run import train

SHORT = [
    "dialogues=16",
    "training.epochs=3",
    "training.checkpoint_minutes=0",
    "training.precision=auto",
    "training.averaging=0.9",
]
KILLED_AT_STEP_6 = """
import os, sys
from slotwise.training.recipe import load_recipe
from slotwise.training.run import train
train(load_recipe(sys.argv[1], sys.argv[3:]), sys.argv[2], on_step=lambda at: at.step == 6 and os._exit(9))
"""


@pytest.fixture
def short(tiny_recipes):
    return lambda *overrides: load_recipe(tiny_recipes["ranker"], [*SHORT, *overrides])


def weights_of(folder):
    return (folder / "model.safetensors").read_bytes()


def interrupt(update):
    raise KeyboardInterrupt


def test_a_killed_run_resumes_to_the_same_weights(short, tiny_recipes, tmp_path):
    whole = train(short(), tmp_path / "whole")
    command = [sys.executable, "-c", KILLED_AT_STEP_6, tiny_recipes["ranker"], tmp_path / "broken", *SHORT]
    assert subprocess.run(command, check=False).returncode == 9
    assert not (tmp_path / "broken").exists()

    steps = []
    resumed = train(short(), tmp_path / "broken", on_step=lambda update: steps.append(update.step))
    assert steps == list(range(7, 13))
    assert resumed["dev_scores"] == whole["dev_scores"]
    assert weights_of(tmp_path / "broken") == weights_of(tmp_path / "whole")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "whole"]


def test_the_weights_saved_are_those_that_did_best_on_dev(short, tmp_path, monkeypatch):
    def scored(name, *scores):
        remaining = iter(scores)
        monkeypatch.setattr(run, "_dev_score", lambda *_: next(remaining))
        return train(short(), tmp_path / name)["chosen_step"], weights_of(tmp_path / name)

    middle, also_middle, last = scored("a", 1, 3, 2), scored("b", 2, 3, 1), scored("c", 1, 2, 3)
    assert (middle[0], last[0]) == (8, 12)
    assert middle[1] == also_middle[1] != last[1]


def test_averaging_changes_what_is_saved_and_not_what_is_learnt(short, tmp_path):
    def losses_and_weights(decay):
        losses = []
        train(
            short(f"training.averaging={decay}"),
            tmp_path / str(decay),
            on_step=lambda update: losses.append(update.loss),
        )
        return losses, weights_of(tmp_path / str(decay))

    plain, averaged = losses_and_weights(0), losses_and_weights(0.9)
    assert plain[0] == averaged[0]
    assert plain[1] != averaged[1]


def test_a_blend_lies_between_the_first_weights_and_the_trained_ones(short, trained, tmp_path):
    start = trained("ranker")
    for blend in (1, 0.25):
        train(short(f"start_from={start}", "training.epochs=1", f"training.blend={blend}"), tmp_path / str(blend))
    first, whole, part = (load_file(it / "model.safetensors") for it in (start, tmp_path / "1", tmp_path / "0.25"))
    assert any(not first[name].equal(whole[name]) for name in first)
    torch.testing.assert_close(part, {name: first[name].lerp(whole[name], 0.25) for name in first})


def test_several_seeds_give_a_mean_and_a_deviation(tiny_recipes, plain_corpus, tmp_path):
    def command(*words):
        return CliRunner().invoke(app, list(map(str, words)))

    out = tmp_path / "runs"
    training = ("train", tiny_recipes["pointer"], "--out", out, "--set", "training.epochs=1", "--seeds")
    assert command(*training, 2).exit_code == 0
    first_run = (out / "seed-0" / "model.safetensors").stat().st_mtime_ns
    said = command(*training, 3).stdout
    assert (out / "seed-0" / "model.safetensors").stat().st_mtime_ns == first_run
    assert len({weights_of(folder) for folder in out.iterdir()}) == 3

    summary = json.loads(command("evaluate", out, plain_corpus, "--split", "dev", "--json").stdout)
    alone = [
        json.loads(command("evaluate", it, plain_corpus, "--split", "dev", "--json").stdout) for it in out.iterdir()
    ]
    for name in ("joint_goal_accuracy", "slot_f1"):
        figures = [each["metrics"][name] for each in alone]
        assert (summary["metrics"][name], summary["deviations"][name]) == pytest.approx((mean(figures), stdev(figures)))
    assert summary["deviations"]["slot_f1"] > 0
    printed = re.search(r"Over 3 seeds.* mean ([\d.]+)", said)[1]
    assert float(printed) == pytest.approx(summary["metrics"]["joint_goal_accuracy"], abs=0.02)
    assert "other settings" in str(command(*training, 2, "--set", "training.batch_size=3").exception)
    assert "name one" in str(command("evaluate", out, plain_corpus, "--predictions", tmp_path / "p.jsonl").exception)


def test_tensorboard_gets_every_loss_and_dev_score(tiny_recipes, tmp_path):
    updates, recipe = [], load_recipe(tiny_recipes["pointer"], ["training.epochs=2", "training.tensorboard=true"])
    record = train(recipe, tmp_path / "model", on_step=updates.append)
    events = EventAccumulator(str(tmp_path / "model.tensorboard")).Reload()
    assert [each.value for each in events.Scalars("train/loss")] == pytest.approx([each.loss for each in updates])
    assert {each.step: each.value for each in events.Scalars("dev/score")} == pytest.approx(
        record["dev_scores"], abs=0.01
    )


def test_a_spent_time_budget_still_saves_a_model(short, tmp_path):
    record = train(short("training.minutes=1e-9"), tmp_path / "model")
    assert (record["steps"], record["planned_steps"]) == (1, 12)
    assert json.loads((tmp_path / "model" / "training.json").read_text())["chosen_step"] == 1


def test_another_runs_checkpoint_is_left_alone(short, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(short(), tmp_path / "model", on_step=interrupt)
    before = (tmp_path / "model.checkpoint").read_bytes()
    with pytest.raises(SlotwiseError, match="another recipe"):
        train(short("seed=1"), tmp_path / "model")
    assert (tmp_path / "model.checkpoint").read_bytes() == before
    assert train(short("training.minutes=1e-9"), tmp_path / "model")["steps"] == 2


def test_an_earlier_model_is_never_overwritten(short, trained):
    before = weights_of(trained("ranker"))
    with pytest.raises(SlotwiseError, match="already exists"):
        train(short(), trained("ranker"))
    assert weights_of(trained("ranker")) == before


def test_a_model_with_only_int8_weights_trains_further(short, trained, cafe_corpus, tmp_path):
    slim = shutil.copytree(trained("ranker"), tmp_path / "slim", ignore=shutil.ignore_patterns("*.safetensors"))
    manifest = json.loads((slim / "model.json").read_text())
    (slim / "model.json").write_text(json.dumps(manifest | {"config": manifest["config"] | {"encoder": "gone"}}))
    gently = ["training.learning_rate=1e-5", "training.pretrained_learning_rate=1e-5", "model.encoder=gone"]
    train(short(f"start_from={slim}", *gently), tmp_path / "further")
    result, _ = evaluate(load_model(tmp_path / "further").tracker, load_corpus(cafe_corpus), "dev")
    assert result.metrics["joint_goal_accuracy"] > 95


def test_unreadable_text_names_its_dialogue_and_an_encoder(short, cafe_corpus, tmp_path):
    corpus = shutil.copytree(cafe_corpus, tmp_path / "corpus")
    turn = {"system": "", "user": "我要吃泰国菜", "state": {"cafe": {"food": "泰国菜"}}}
    (corpus / "train.jsonl").write_text(json.dumps({"id": "zh1", "turns": [turn]}))
    with pytest.raises(SlotwiseError, match=r"dialogue 'zh1': .*model.encoder=sentence-transformers/"):
        train(short(f"corpus={corpus}"), tmp_path / "model")


def test_a_mix_can_skip_and_repeat_dialogues(short, cafe_corpus):
    (mixed,), _ = load_training_data(
        short("dialogues=120", f"mix=[{{corpus='{cafe_corpus}', skip='train??*', repeat=2}}]")
    )
    assert [dialogue.id for dialogue in mixed.dialogues] == [f"train{number}" for number in range(10)] * 2


def test_a_table_can_supply_the_schema_and_must_have_the_labelled_slots(short, tmp_path):
    table = tmp_path / "cafe.csv"
    table.write_text("name,food,area,price,phone\nAsh,Thai,Market,9,01632 960001\nYew,Welsh,Harbour,12,01632 960002\n")
    [(schema, dialogues, tables, _)], _ = load_training_data(short(f"domain={table}"))
    assert [row["name"] for row in tables["cafe"]] == ["Ash", "Yew"]
    assert schema.slots["cafe.food"].values == ("Thai", "Welsh")
    assert {"Market", "Harbour"} < {dialogue.labels[1].state["cafe"]["area"] for dialogue in dialogues}
    table.write_text("name,cuisine\nAsh,Thai\nYew,Welsh\n")
    with pytest.raises(SlotwiseError, match=r"dialogue 'train\d+': unknown slot 'cafe.food'.*cafe.cuisine"):
        load_training_data(short(f"domain={table}"))


def test_the_training_seed_does_not_move_test_dialogues_into_train(short, cafe_corpus):
    file = cafe_corpus / "train.jsonl"
    [(_, learnt, *_)], _ = load_training_data(short(f"corpus={file}", "seed=5", "dialogues=999"))
    assert {each.id for each in learnt}.isdisjoint(each.id for each in load_corpus(file).split("test"))


def test_simulated_dialogues_can_join_the_mix(short):
    simulation = "simulation={databases=2, dialogues_each=3, domains={town=4}, behaviour={typos=0}}"
    (_, town, *made_up), _ = load_training_data(short(simulation))
    assert ("hotel.stars" in town.schema.slots, len(town.dialogues)) == (True, 4)
    assert [len(data.dialogues) for data in made_up] == [3, 3]


def test_without_pytorch_the_command_names_the_extra(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from slotwise.cli.main import main; main()"
    command = [sys.executable, "-c", script, "train", "ranker-woz2", "--out", tmp_path / "model"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert 'pip install ".[train]"' in result.stderr
    assert "Traceback" not in result.stderr


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 99), max_size=300), st.integers(1, 5))
def test_batches_hold_every_example_once(lengths, size):
    batches = bucketed(lengths, size, Random(0))
    assert sorted(number for batch in batches for number in batch) == list(range(len(lengths)))
    assert sum(len(batch) != size for batch in batches) <= 1


def test_batches_are_mostly_free_of_padding():
    lengths = Random(0).choices(range(5, 100), k=2000)
    padded = sum(len(batch) * max(lengths[number] for number in batch) for batch in bucketed(lengths, 8, Random(0)))
    assert padded < 1.05 * sum(lengths)


def test_a_corpus_in_memory_trains_as_its_files_do(tiny_recipes, plain_corpus, tmp_path, capfd):
    recipe, overrides = str(tiny_recipes["pointer"]), {"training.epochs": 1}
    splits = {split: load_corpus(plain_corpus).split(split) for split in ("train", "dev")}
    train(recipe, str(tmp_path / "files"), overrides=overrides)
    train(recipe, str(tmp_path / "memory"), overrides=overrides | {"corpus": "absent"}, corpus=splits)
    assert weights_of(tmp_path / "memory") == weights_of(tmp_path / "files")
    assert capfd.readouterr() == ("", "")


def test_a_script_needs_no_main_guard_to_simulate_on_several_cores(tiny_recipes, tmp_path):
    (tmp_path / "script.py").write_text(
        "import sys\n"
        "from slotwise.training import load_recipe\n"
        "from slotwise.training.data import load_training_data\n"
        "recipe = load_recipe(sys.argv[1], {'simulation.databases': 51, 'simulation.dialogues_each': 1})\n"
        "print(len(load_training_data(recipe)[0]))\n"
    )
    command = [sys.executable, tmp_path / "script.py", tiny_recipes["ranker"]]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.stdout, result.stderr) == ("52\n", "")
