"""Fine-tuning a ranker on one domain: on simulated dialogues about it, and on any real ones."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from slotwise.corpora import Corpus, read_dialogues
from slotwise.dialogue import Belief, Dialogue, Schema, Turn
from slotwise.errors import SlotwiseError, UnreadableError, needs_extra
from slotwise.files import atomically, refuse_existing
from slotwise.language.phrasebook import load_phrasebook
from slotwise.pipeline import evaluate
from slotwise.simulation import open_domain, simulate
from slotwise.simulation.phrasebooks import read_phrasebooks
from slotwise.systems import load_model
from slotwise.systems.saved import PACKAGED_FOLDER, PACKAGED_NAME, read_manifest, write_manifest
from slotwise.training.data import check_slots, learnable
from slotwise.training.recipe import Overrides, as_settings, load_recipe
from slotwise.training.run import RECORD, train

if TYPE_CHECKING:
    from slotwise.training.loop import Update

FEWEST_TO_HOLD_OUT = 20
_FURTHER, _AFRESH = (Path(__file__).with_name(f"{name}.toml") for name in ("adapting", "adapting-afresh"))
_SIMULATED = {_FURTHER: 900, _AFRESH: 2000}
_HELD_OUT_SHARE, _REAL_SHARE, _MOST_REPEATS = 0.2, 0.25, 30


class Comparison(NamedTuple):
    """Joint goal accuracy on dialogues that were not learnt."""

    title: str
    dialogues: int
    before: float | None
    """None where there was no model to start from."""
    after: float


def adapt(
    domain: str | Path,
    out: str | Path,
    *,
    dialogues: str | Path | None = None,
    model: str | Path | None = None,
    simulated: int | None = None,
    overrides: Overrides | None = None,
    on_step: "Callable[[Update], None]" = lambda _: None,
    on_stage: Callable[[str], None] = lambda _: None,
) -> list[Comparison]:
    """Fine-tune the ranker `model` on a domain, save it as `out`, and return its accuracy before and after.

    It learns from `simulated` dialogues, and from any real `dialogues` in a JSON Lines file. See also `train`.
    With no options and no phrasebook of the domain's own, the packaged model has nothing to learn in a language that
    it reads. It is then saved as it is, and the list is empty.
    """
    refuse_existing(out := Path(out).expanduser())
    database, phrasebook = open_domain(domain)
    language = database.schema.language
    model = model or (PACKAGED_NAME if _packaged_model_reads(language) else None)
    is_plain = not (dialogues or simulated or overrides) and phrasebook == read_phrasebooks(language)
    if model == PACKAGED_NAME and is_plain:
        _copy_packaged_model(out, database.schema)
        return []
    with needs_extra("train"):
        import_module("slotwise.training.loop")  # A missing library must not cost the simulating and scoring.
    plan = _FURTHER if model else _AFRESH
    simulated = simulated or _SIMULATED[plan]
    real = list(map(learnable, read_dialogues(Path(dialogues).expanduser()))) if dialogues else []
    for dialogue in real:
        check_slots(dialogue, database.schema, str(dialogues))
    if dialogues and not (real := [it for it in real if any(labels.state is not None for labels in it.labels)]):
        raise SlotwiseError(f"{dialogues}: no turn has a `state` to learn from. Add them, or leave the file out.")
    Random(0).shuffle(real)
    held = round(_HELD_OUT_SHARE * len(real)) if len(real) >= FEWEST_TO_HOLD_OUT else 0

    name = "simulated dialogues"
    recipe = load_recipe(plan, {"corpus": name, "domain": domain, "start_from": model} | as_settings(overrides))

    on_stage("Simulating dialogues")
    sizes = {"train": simulated, "dev": min(simulated // 45 + 1, 20), "test": min(simulated // 9 + 1, 100)}
    made = {
        split: list(simulate(database, count, seed=seed, behaviour=recipe.simulation.behaviour, phrasebook=phrasebook))
        for seed, (split, count) in enumerate(sizes.items())
    }
    tests = {title: it for title, it in {"simulated": made["test"], "real": real[:held]}.items() if it}
    splits = {**tests, "train": made["train"] + _repeated(real[held:], made["train"]), "dev": made["dev"]}
    corpus = Corpus(name, database.schema, {split: each.copy for split, each in splits.items()})

    def accuracies(folder: str | Path, stage: str) -> list[float]:
        on_stage(f"Scoring the model {stage}")
        tracker = load_model(folder).tracker
        return [evaluate(tracker, corpus, title)[0].metrics["joint_goal_accuracy"] for title in tests]

    before = accuracies(model, "as it is") if model else [None] * len(tests)
    train(recipe, out, corpus=corpus, on_step=on_step, on_stage=on_stage)
    return list(map(Comparison, tests, map(len, tests.values()), before, accuracies(out, "as adapted")))


def _packaged_model_reads(language: str) -> bool:
    """It is tried on the language's own name, so the answer follows the model's vocabulary."""
    model, name = load_model(), load_phrasebook(language, "replies")["words"]["language"]
    try:
        model.tracker.track(replace(model.schema, language=language), (Turn("", name),), Belief())
    except UnreadableError:
        return False
    return True


def _copy_packaged_model(out: Path, schema: Schema) -> None:
    """Whatever follows `adapt` in a script expects a model in `out`, with the domain's schema."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with atomically(out) as folder:
        folder.mkdir()
        for file in PACKAGED_FOLDER.iterdir():
            if file.name != RECORD:
                shutil.copyfile(file, folder / file.name)
        write_manifest(folder, *read_manifest(PACKAGED_FOLDER), schema)
        shutil.copyfile(PACKAGED_FOLDER / RECORD, folder / RECORD)


def _repeated(real: Sequence[Dialogue], simulated: Sequence[Dialogue]) -> list[Dialogue]:
    """Often enough that a few are not drowned."""
    real_turns, simulated_turns = (sum(len(it.turns) for it in each) for each in (real, simulated))
    times = min(max(round(_REAL_SHARE * simulated_turns / max(real_turns, 1)), 1), _MOST_REPEATS)
    return [replace(dialogue, id=f"{dialogue.id} ({time})") for time in range(times) for dialogue in real]
