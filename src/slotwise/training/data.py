"""The dialogues that a recipe learns from, and the corpora on whose dev splits it is judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

from slotwise.corpora import Corpus, load_corpus, read_seeds
from slotwise.corpora.catalogue import data_folder
from slotwise.corpora.values import map_slots
from slotwise.dialogue import Database, Dialogue, Row, Scalar, Schema, Slot, Value, flatten, nest, trackable
from slotwise.domains import load_domain
from slotwise.errors import SlotwiseError, unknown
from slotwise.language.normalise import normalise
from slotwise.resources import usable_cores
from slotwise.simulation import made_up_databases, open_domain, simulate, written
from slotwise.simulation.sources import process_pool
from slotwise.systems.shared.augmentation import augment
from slotwise.systems.shared.base import TrainingData
from slotwise.training.recipe import Recipe, Simulation, Source

_DATABASES_AT_ONCE = 50


def load_training_data(
    recipe: Recipe, on_stage: Callable[[str], None] = lambda _: None, corpus: Corpus | None = None
) -> tuple[list[TrainingData], list[Corpus]]:
    """Return what the recipe learns from, and the corpora whose dev splits score it. `corpus` replaces its own."""
    simulation = recipe.simulation
    totals = {"en": simulation.databases, "zh": simulation.chinese_databases}
    batches = [
        (language, range(total)[first : first + _DATABASES_AT_ONCE])
        for language, total in totals.items()
        for first in range(0, total, _DATABASES_AT_ONCE)
    ]
    # Made-up databases are talked about on all cores while the corpora are read. Each has a seed of its own.
    with process_pool(usable_cores()) as pool:
        made_up = (pool.map if len(batches) > 1 else map)(partial(_simulate_made_up, simulation, recipe.seed), batches)
        datasets, corpora = _read(recipe, corpus, on_stage)
        for name, count in simulation.domains.items():
            on_stage(f"Simulating dialogues about {name}")
            database, book = open_domain(name.replace("$SLOTWISE_DATA", str(data_folder())))
            dialogues = simulate(database, count, seed=recipe.seed, behaviour=simulation.behaviour, phrasebook=book)
            datasets.append(TrainingData(database.schema, list(dialogues)))
        done = 0
        for some in made_up:
            datasets += [TrainingData(*pair) for pair in some]
            done += len(some)
            on_stage(f"Simulating dialogues: {done} of {sum(totals.values())} databases done")
    return datasets, corpora


def _read(
    recipe: Recipe, own: Corpus | None, on_stage: Callable[[str], None]
) -> tuple[list[TrainingData], list[Corpus]]:
    sources = sorted(recipe.mix, key=lambda source: source.corpus != recipe.corpus)
    if not sources or sources[0].corpus != recipe.corpus:
        sources.insert(0, Source(corpus=recipe.corpus))
    sources[0] = sources[0].model_copy(update={"dialogues": recipe.dialogues or sources[0].dialogues})
    domain = load_domain(recipe.domain) if recipe.domain else None
    corpora = {}
    for name in dict.fromkeys(source.corpus for source in sources):
        on_stage(f"Reading {name}")
        corpora[name] = own if own and name == recipe.corpus else load_corpus(name, seed=recipe.split_seed)
        if name == recipe.corpus and (domain or recipe.language):
            schema = (domain or corpora[name]).schema
            corpora[name] = replace(corpora[name], schema=replace(schema, language=recipe.language or schema.language))
        corpora[name].split("dev")  # A missing or broken dev split must not cost an epoch.
    if recipe.held_out:
        corpora = _without_domains(corpora, recipe.held_out)
    for source in filter(lambda source: source.judged_on, sources):
        corpora[source.corpus] = _judged_on(corpora[source.corpus], source.judged_on)
    datasets = [
        version
        for source in sources
        for version in augment(_training_data(corpora[source.corpus], source, recipe.seed), source.variety, recipe.seed)
    ]
    if given := [seed for file in recipe.seeds for seed in read_seeds(Path(file).expanduser())]:
        usual, names = datasets[0].seeds, {seed.domain for seed in given}
        datasets[0] = datasets[0]._replace(seeds=lambda: [*(it for it in usual() if it.domain not in names), *given])
    if domain and domain.database:
        datasets[0] = datasets[0]._replace(tables=_tables(domain.database))
    return datasets, list(corpora.values())


def _without_domains(corpora: Mapping[str, Corpus], held_out: Sequence[str]) -> dict[str, Corpus]:
    names = {domain.name for corpus in corpora.values() for domain in corpus.schema.domains}
    for name in set(held_out) - names:
        raise unknown("domain", name, names, place="held_out")
    kept = dict(corpora)
    for (name, corpus), split in product(corpora.items(), ("train", "dev")):
        ids = [each.id for each in corpus.split(split) if set(held_out).intersection(_domains_used(each) or ())]
        kept[name] = kept[name].without(split, ids)
        if not kept[name].split(split):
            raise SlotwiseError(f"held_out: no dialogue of {name} {split} is left. Hold out fewer domains.")
    return kept


def _judged_on(corpus: Corpus, names: Sequence[str]) -> Corpus:
    """Its dev split is the train dialogues about one of these domains alone, which are as new as a model can meet."""
    for name in set(names) - (known := {domain.name for domain in corpus.schema.domains}):
        raise unknown("domain", name, known, place="judged_on")
    used = [(each, set(each.domains or _domains_used(each) or ())) for each in corpus.split("train")]
    train = [each for each, domains in used if domains.isdisjoint(names)]
    dev = [each for each, domains in used if len(domains) == 1 and not domains.isdisjoint(names)]
    Random(0).shuffle(dev)

    def unlisted(key: str, slot: Slot) -> Slot:
        return replace(slot, values=()) if key.partition(".")[0] in names and not slot.closed else slot

    readers = {"train": train.copy, "dev": dev.copy}
    return replace(corpus, schema=map_slots(corpus.schema, unlisted), readers=readers, release_sizes={})


def _simulate_made_up(
    simulation: Simulation, seed: int, batch: tuple[str, range]
) -> list[tuple[Schema, list[Dialogue]]]:
    made_up = []
    (language, numbers), cut = batch, slice(simulation.most_turns)
    for database in made_up_databases(
        len(numbers), seed=seed, first=numbers.start, several_tables=simulation.several_tables, language=language
    ):
        dialogues = [
            *simulate(database, simulation.dialogues_each, seed=seed, behaviour=simulation.behaviour),
            *written(database, simulation.written_each, seed=seed, behaviour=simulation.behaviour),
        ]
        short = [replace(it, turns=it.turns[cut], labels=it.labels[cut]) for it in dialogues]
        made_up.append((database.schema, short))
    return made_up


def _training_data(corpus: Corpus, source: Source, seed: int) -> TrainingData:
    dialogues = [each for each in corpus.split("train") if not (source.skip and fnmatchcase(each.id, source.skip))]
    if source.most_domains:
        dialogues = [it for it in dialogues if len(it.domains or _domains_used(it) or ()) <= source.most_domains]
    if source.dialogues is not None and source.dialogues < len(dialogues):
        dialogues = Random(seed).sample(dialogues, source.dialogues)
    if source.requests_from:
        twins = {each.id: each for each in load_corpus(source.requests_from).split("train")}
        dialogues = [_with_requests_of(twins.get(each.id), each) for each in dialogues]
    dialogues = list(map(learnable, dialogues))
    for dialogue in dialogues:
        check_slots(dialogue, corpus.schema, corpus.name)
    known = {
        key: {normalise(value, corpus.spellings): value for value in slot.values}
        for key, slot in corpus.schema.slots.items()
    }
    dialogues = [_respelt(dialogue, known, corpus.spellings) for dialogue in dialogues]
    if source.own_domains:
        dialogues = [replace(dialogue, domains=_domains_used(dialogue)) for dialogue in dialogues]
    return TrainingData(corpus.schema, dialogues * source.repeat, corpus.tables, corpus.seeds)


def _with_requests_of(twin: Dialogue | None, dialogue: Dialogue) -> Dialogue:
    if twin is None or len(twin.turns) != len(dialogue.turns):
        return dialogue
    pairs = zip(dialogue.labels, twin.labels, strict=True)
    labels = (replace(own, requests=other.requests) if own.requests is None else own for own, other in pairs)
    return replace(dialogue, labels=tuple(labels))


def _tables(database: Database) -> dict[str, list[Row]]:
    names = [domain.name for domain in database.schema.domains]
    return {name: database.rows(name, {}, limit=database.count(name, {})) for name in names}


def learnable(dialogue: Dialogue) -> Dialogue:
    """Return the dialogue without words inside cells and separate ranges, which a stage after the tracker finds."""
    labels = tuple(replace(it, state=trackable(it.state)) if it.state else it for it in dialogue.labels)
    return replace(dialogue, labels=labels)


def check_slots(dialogue: Dialogue, schema: Schema, source: str) -> None:
    for labels in dialogue.labels:
        for key in (*flatten(labels.state or {}), *(labels.requests or ())):
            if key not in schema.slots:
                raise unknown("slot", key, schema.slots, place=f"{source}, dialogue {dialogue.id!r}")


def _respelt(dialogue: Dialogue, known: Mapping[str, Mapping[str, Scalar]], spellings: Mapping[str, str]) -> Dialogue:
    """Values take the schema's spelling, and one that is only reworded from turn to turn does not count as changed."""
    previous: dict[str, Value] = {}
    respelt = []
    for turn, labels in zip(dialogue.turns, dialogue.labels, strict=True):
        if labels.state is None:
            respelt.append(labels)
            continue
        values = flatten(labels.state)
        for key, value in values.items():
            if isinstance(value, str):
                wordings = [value, *labels.wordings.get(key, ())]
                said = next((wording for wording in wordings if wording.lower() in turn.user.lower()), value)
                accepted = {normalise(wording, spellings) for wording in wordings}
                held = previous.get(key)
                unchanged = isinstance(held, str) and normalise(held, spellings) in accepted
                values[key] = previous[key] if unchanged else known.get(key, {}).get(normalise(said, spellings), said)
        respelt.append(replace(labels, state=nest(values)))
        previous = values
    return replace(dialogue, labels=tuple(respelt))


def _domains_used(dialogue: Dialogue) -> tuple[str, ...] | None:
    used = {domain for labels in dialogue.labels for domain in [*(labels.state or ()), labels.domain] if domain}
    return tuple(sorted(used)) or None
