"""From a recipe to a saved model."""

import hashlib
import json
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from slotwise.corpora import Corpus, load_corpus
from slotwise.dialogue import Tracker
from slotwise.errors import SlotwiseError, needs_extra, unknown
from slotwise.files import atomically, refuse_existing
from slotwise.pipeline import evaluate
from slotwise.resources import collector_paused
from slotwise.systems.registry import part
from slotwise.systems.saved import MANIFEST, Spread, find_model, read_json, seed_folder, write_manifest
from slotwise.systems.shared.base import Learner
from slotwise.training.data import load_training_data
from slotwise.training.recipe import Overrides, Recipe, as_settings, load_recipe

if TYPE_CHECKING:
    from slotwise.training.loop import Update

RECORD = "training.json"


def train(
    recipe: str | Path | Recipe,
    out: str | Path,
    *,
    overrides: Overrides | None = None,
    corpus: str | Path | Corpus | Mapping[str, Iterable[Any]] | None = None,
    seeds: int | None = None,
    on_step: "Callable[[Update], None]" = lambda _: None,
    on_stage: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Train a model, save it in the new folder `out`, and return the record of the run, which is saved with it.

    `recipe` is a packaged one's name, a TOML file or a `Recipe`, and `overrides` changes it: `{"training.epochs": 2}`.
    `corpus`, as `load_corpus` takes it, replaces the recipe's own. No test split is scored. `on_step` is given
    each step's loss and any dev score, and `on_stage` a line about each stage. The same call resumes a stopped run.

    With `seeds`, that many models are trained, from the recipe's seed up, into `out/seed-N`. The result then has their
    records under `seeds`, by seed, and the `mean` and `deviation` of their dev scores.
    """
    given = load_corpus(corpus) if isinstance(corpus, Corpus | Mapping) else None
    named = {"corpus": given.name if given else corpus} if corpus else {}
    recipe, out = load_recipe(recipe, as_settings(overrides) | named), Path(out).expanduser()
    if not seeds:
        return _train_one(recipe, out, given, on_step, on_stage)
    if (out / MANIFEST).exists():
        refuse_existing(out)
    records = {}
    for seed in range(recipe.seed, recipe.seed + seeds):
        seeded, folder = recipe.model_copy(update={"seed": seed}), seed_folder(out, seed)
        on_stage(f"Seed {seed}, into {folder}")
        if not folder.exists():
            _train_one(seeded, folder, given, on_step, on_stage)
        records[seed] = read_json(folder / RECORD, dict[str, Any])
        if _identity(Recipe.model_validate(records[seed]["config"])) != _identity(seeded):
            raise SlotwiseError(f"{folder} was trained with other settings. Choose another --out, or delete it.")
    return {"seeds": records, **Spread.of(list(map(dev_score, records.values())))._asdict()}


def _train_one(
    recipe: Recipe,
    out: Path,
    corpus: Corpus | None,
    on_step: "Callable[[Update], None]",
    on_stage: Callable[[str], None],
) -> dict[str, Any]:
    with needs_extra("train"):
        import torch

        from slotwise.training.checkpoint import Checkpoint
        from slotwise.training.hardware import describe_hardware, device_type
        from slotwise.training.loop import Trainer, logged

    out = out.resolve()
    refuse_existing(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    commit = _commit()
    device_type(recipe.training.device)  # A missing device must not cost the reading of the corpora.
    config, first = recipe.model_settings(), recipe.first_stage()
    if first is None:
        start = find_model(recipe.start_from, system=recipe.system) if recipe.start_from else None
    elif not (start := out.with_name(f"{out.name}.first-stage")).exists():
        on_stage(f"Training {first.name} first, into {start}")
        on_device = first.training.model_copy(update={"device": recipe.training.device})
        _train_one(first.model_copy(update={"training": on_device}), start, None, on_step, on_stage)
    with collector_paused():
        datasets, corpora = load_training_data(recipe, on_stage, corpus)
        on_stage("Loading the model and preparing its examples")
        torch.manual_seed(recipe.seed)
        learner: Learner = part(recipe.system, "learner")(config, datasets, start)
    if not learner.lengths:
        raise SlotwiseError(f"{recipe.corpus}: the train split has no labelled turn. Give its turns a `state`.")

    trainer = Trainer(learner, recipe.training, recipe.seed)
    run = hashlib.sha256(f"{_identity(recipe)} {list(learner.lengths)}".encode()).hexdigest()
    checkpoint = Checkpoint(out.with_name(f"{out.name}.checkpoint"), run)
    if checkpoint.path.exists():
        on_stage(f"Resuming from {checkpoint.path}")
    with logged(on_step, out) if recipe.training.tensorboard else nullcontext(on_step) as reporting:
        progress = trainer.fit(lambda: _dev_score(learner.tracker(), corpora, recipe), checkpoint, reporting)

    record = {
        "recipe": recipe.name,
        "config": recipe.model_dump(mode="json"),
        "seed": recipe.seed,
        "version": version("slotwise"),
        "commit": commit,
        "hardware": describe_hardware(trainer.accelerator.device),
        "precision": "bf16" if trainer.bf16 else "fp32",
        "training_seconds": round(progress.seconds),
        "parameters": sum(weight.numel() for weight in learner.network.parameters()),
        "steps": progress.step,
        "planned_steps": trainer.steps,
        "chosen_step": progress.best_step,
        "dev_scores": {step: round(score, 2) for step, score in progress.dev_scores.items()},
    }
    if first and start:
        record["first_stage"] = read_json(start / RECORD, dict[str, Any])
    if trainer.accelerator.is_main_process:
        on_stage("Saving the model")
        with atomically(out) as folder:
            folder.mkdir()
            learner.save(folder)
            write_manifest(folder, recipe.system, config, datasets[0].schema)
            (folder / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
        checkpoint.path.unlink()
    trainer.accelerator.wait_for_everyone()  # A later stage starts from what was just saved.
    return record


def dev_score(record: dict[str, Any]) -> float:
    """Return the dev score of the checkpoint that a run kept, from its record."""
    return float(max(record["dev_scores"].values()))


def _identity(recipe: Recipe) -> str:
    """The settings that decide the steps. A resumed run may alter the others."""
    free = {"minutes", "checkpoint_minutes", "tensorboard", "device"}
    return recipe.model_dump_json(exclude={"training": free, "language": recipe.language is None})


def _dev_score(tracker: Tracker, corpora: Sequence[Corpus], recipe: Recipe) -> float:
    config, scores = recipe.training, []
    for corpus in corpora:
        metrics = evaluate(tracker, corpus, "dev", protocol=recipe.protocol, limit=config.dev_dialogues)[0].metrics
        for name in config.criteria:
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
