"""From a recipe to a saved model."""

import hashlib
import json
import subprocess
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from slotwise.collector import collector_paused
from slotwise.corpora import Corpus
from slotwise.dialogue import Tracker
from slotwise.errors import SlotwiseError, unknown
from slotwise.files import atomically, refuse_existing
from slotwise.pipeline import evaluate
from slotwise.systems.learning import Learner
from slotwise.systems.registry import part
from slotwise.systems.saved import MANIFEST, find_model, read_json, write_manifest
from slotwise.systems.seeded import seed_folder
from slotwise.training.board import logged
from slotwise.training.checkpoint import Checkpoint
from slotwise.training.hardware import describe_hardware, device_type
from slotwise.training.loop import Trainer, Update
from slotwise.training.material import gather
from slotwise.training.recipe import Recipe

RECORD = "training.json"


def train(
    recipe: Recipe,
    out: Path,
    report: Callable[[Update], None] = lambda _: None,
    announce: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Train, resuming from `OUT.checkpoint` if a broken run left it, and save the model as `out`.

    `report` is told of each step, and `announce` of the stages around them. Returns the record of the run, which is
    also saved with the model. No test split is scored.
    """
    out = out.resolve()
    refuse_existing(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    commit = _commit()
    device_type(recipe.training.device)  # A missing device must not cost the reading of the corpora.
    config, first = recipe.model_settings(), recipe.first_stage()
    if first is None:
        start = find_model(recipe.start_from) if recipe.start_from else None
    elif not (start := out.with_name(f"{out.name}.first-stage")).exists():
        announce(f"Training {first.name} first, into {start}")
        on_device = first.training.model_copy(update={"device": recipe.training.device})
        train(first.model_copy(update={"training": on_device}), start, report, announce)
    with collector_paused():
        materials, corpora = gather(recipe, announce)
        announce("Loading the model and preparing its examples")
        torch.manual_seed(recipe.seed)
        learner: Learner = part(recipe.system, "learner")(config, materials, start)
    if not learner.lengths:
        raise SlotwiseError(f"{recipe.corpus}: the train split has no labelled turn. Give its turns a `state`.")

    trainer = Trainer(learner, recipe.training, recipe.seed)
    run = hashlib.sha256(f"{_identity(recipe)} {list(learner.lengths)}".encode()).hexdigest()
    checkpoint = Checkpoint(out.with_name(f"{out.name}.checkpoint"), run)
    if checkpoint.path.exists():
        announce(f"Resuming from {checkpoint.path}")
    with logged(report, out) if recipe.training.tensorboard else nullcontext(report) as reporting:
        position = trainer.fit(lambda: _judge(learner.tracker(), corpora, recipe), checkpoint, reporting)

    record = {
        "recipe": recipe.name,
        "config": recipe.model_dump(mode="json"),
        "seed": recipe.seed,
        "version": version("slotwise"),
        "commit": commit,
        "hardware": describe_hardware(trainer.accelerator.device),
        "precision": "bf16" if trainer.bf16 else "fp32",
        "training_seconds": round(position.seconds),
        "parameters": sum(weight.numel() for weight in learner.network.parameters()),
        "steps": position.step,
        "planned_steps": trainer.steps,
        "chosen_step": position.best_step,
        "dev_scores": {step: round(score, 2) for step, score in position.dev_scores.items()},
    }
    if first and start:
        record["first_stage"] = read_json(start / RECORD, dict[str, Any])
    if trainer.accelerator.is_main_process:
        announce("Saving the model")
        with atomically(out) as folder:
            folder.mkdir()
            learner.save(folder)
            write_manifest(folder, recipe.system, config, materials[0].schema)
            (folder / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
        checkpoint.path.unlink()
    trainer.accelerator.wait_for_everyone()  # A later stage starts from what was just saved.
    return record


def train_seeds(
    recipe: Recipe,
    out: Path,
    count: int,
    report: Callable[[Update], None] = lambda _: None,
    announce: Callable[[str], None] = lambda _: None,
) -> list[dict[str, Any]]:
    """Train under `count` seeds, from the recipe's own up, each into `OUT/seed-N`. Returns their records.

    A seed that is already finished there is kept, so the same call resumes.
    """
    if (out / MANIFEST).exists():
        refuse_existing(out)
    records = []
    for seed in range(recipe.seed, recipe.seed + count):
        seeded, folder = recipe.model_copy(update={"seed": seed}), seed_folder(out, seed)
        announce(f"Seed {seed}, into {folder}")
        record = (
            read_json(folder / RECORD, dict[str, Any]) if folder.exists() else train(seeded, folder, report, announce)
        )
        if _identity(Recipe.model_validate(record["config"])) != _identity(seeded):
            raise SlotwiseError(f"{folder} was trained with other settings. Choose another --out, or delete it.")
        records.append(record)
    return records


def dev_score(record: dict[str, Any]) -> float:
    """The dev score of the checkpoint that a run kept."""
    return float(max(record["dev_scores"].values()))


def _identity(recipe: Recipe) -> str:
    """The settings that decide the steps. A resumed run may alter the others."""
    free = {"minutes", "checkpoint_minutes", "tensorboard", "device"}
    return recipe.model_dump_json(exclude={"training": free, "language": recipe.language is None})


def _judge(tracker: Tracker, corpora: Sequence[Corpus], recipe: Recipe) -> float:
    schedule, scores = recipe.training, []
    for corpus in corpora:
        metrics = evaluate(tracker, corpus, "dev", protocol=recipe.protocol, limit=schedule.dev_dialogues)[0].metrics
        for name in schedule.criteria:
            if name not in metrics:
                raise unknown("metric", name, metrics, place="training.choose_by")
            scores.append(metrics[name])
    return fmean(scores)


def _commit() -> str | None:
    """The commit of slotwise itself, when it runs from a clone."""
    clone = Path(__file__).parents[3]
    if not (clone / ".git").exists():
        return None
    command = ["git", "-C", str(clone), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() or None
