"""A recipe: which system learns from which data, with which settings."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from slotwise.errors import SlotwiseError, invalid, unknown
from slotwise.files import read_toml
from slotwise.metrics import find_protocol
from slotwise.simulation import Behaviour
from slotwise.simulation.made_up import SEVERAL_TABLES
from slotwise.systems.registry import part
from slotwise.systems.saved import find_model, read_manifest

PACKAGED = Path(__file__).parent / "recipes"

Share = Annotated[float, Field(ge=0, le=1)]
Settings = TypeVar("Settings", bound=BaseModel)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Schedule(_Strict):
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 8e-4
    pretrained_learning_rate: NonNegativeFloat = 1.5e-4
    warmup: Share = 0.06
    """The share of the steps over which the rates rise. They then fall in a line to zero."""
    weight_decay: NonNegativeFloat = 0.01
    gradient_norm: PositiveFloat = 1.0
    averaging: Annotated[float, Field(ge=0, lt=1)] = 0
    """Dev judges, and the model keeps, a moving average of the weights with this decay. At 0 it is the weights."""
    blend: Share = 1
    """The share of the change from the first weights that the model keeps. Dev judges the whole change."""
    device: Literal["auto", "cpu", "cuda", "mps", "xpu"] = "auto"
    """By default the machine's accelerator, unless that is Apple's MPS, on which training is untested."""
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    minutes: PositiveFloat | None = None
    """Training stops when it has run this long, restarts included."""
    checkpoint_minutes: NonNegativeFloat = 3
    tensorboard: bool = False
    """Write the loss and the dev scores to `OUT.tensorboard`."""
    dev_dialogues: PositiveInt | None = None
    """How many of each dev split's dialogues are scored after every epoch."""
    choose_by: str | Annotated[tuple[str, ...], Field(min_length=1)] = "joint_goal_accuracy"
    """A metric, or several whose mean counts."""
    choose_from: Share = 0
    """Dev is scored only once this share of the steps is done, so that a last stage is never passed over."""

    @property
    def criteria(self) -> tuple[str, ...]:
        return (self.choose_by,) if isinstance(self.choose_by, str) else self.choose_by


class Variety(_Strict):
    """What keeps a model from learning one corpus's schema by heart."""

    schemas: PositiveInt = 1
    """The dialogues are shared among this many versions of the schema. The first is the corpus's own."""
    names: dict[str, tuple[str, ...]] = {}
    """For a slot's or a domain's name, what the other versions may call it."""
    unlisted: Share = 0
    """The chance that, in one of those, an open slot lists no values."""
    bystanders: NonNegativeInt = 0
    """In those, a dialogue is offered up to this many more domains than its own."""
    swap: Share = 0
    """The chance that a value is replaced by another throughout a dialogue."""


class Source(_Strict):
    corpus: str
    dialogues: PositiveInt | None = None
    """Take a seeded sample of the train split."""
    skip: str | None = None
    """Leave out the dialogues whose id matches this glob."""
    own_domains: bool = False
    """Show the model only the domains that each dialogue uses."""
    requests_from: str | None = None
    """Another release of the same dialogues, whose requests stand in where this one labels none."""
    repeat: PositiveInt = 1
    variety: Variety = Variety()
    judged_on: tuple[str, ...] = ()
    """Train dialogues about these domains are not learnt. They replace the dev split, and list no values."""


class Simulation(_Strict):
    databases: NonNegativeInt = 0
    """How many made-up databases simulated users talk about."""
    dialogues_each: PositiveInt = 15
    several_tables: Share = SEVERAL_TABLES
    """The share of them that have two or three tables."""
    most_turns: PositiveInt | None = None
    """Dialogues about them are cut off here."""
    written_each: NonNegativeInt = 0
    """How many of the conversations written about its subject are played over each, at most."""
    domains: dict[str, PositiveInt] = {}
    """Real tables or domain files to talk about too, each with its number of dialogues."""
    behaviour: Behaviour = Behaviour()


class Recipe(_Strict):
    name: str
    system: str
    corpus: str
    """Its train split is learnt, its dev split chooses the checkpoint, and its schema becomes the model's own."""
    domain: str | None = None
    """A table, domain file or SGD schema, whose schema replaces that corpus's own."""
    language: str | None = None
    """That corpus's language, as a code such as `nl`, where its own or inferred one is wrong."""
    protocol: str = "strict"
    """By which dev is scored, and the published test figure."""
    test_split: str = "test"
    """The split of the published figure. Training never reads it."""
    split_seed: int = 0
    """Splits a corpus that is one file. It is apart from `seed`, so that runs with other seeds share a test split."""
    dialogues: PositiveInt | None = None
    """Take a seeded sample of that train split."""
    mix: tuple[Source, ...] = ()
    """More corpora, whose dev splits count too. An entry for `corpus` itself says how that one is used."""
    held_out: tuple[str, ...] = ()
    """Dialogues about these domains are neither learnt nor used to choose the checkpoint."""
    seeds: tuple[str, ...] = ()
    """Files of seed responses, for ZSDG. They replace the corpus's own for their domains."""
    simulation: Simulation = Simulation()
    start_from: str | None = None
    """A saved model to train further, or a packaged recipe to train first. It gives the defaults for `model`."""
    seed: int = 0
    model: dict[str, Any] = {}
    training: Schedule = Schedule()

    def first_stage(self) -> "Recipe | None":
        return load_recipe(self.start_from) if self.start_from and self.start_from in recipe_names() else None

    def model_settings(self) -> BaseModel:
        kind: type[BaseModel] = part(self.system, "config")
        return _validate(kind, self.model, self.name, "model.")


def recipe_names() -> list[str]:
    return sorted(path.stem for path in PACKAGED.glob("*.toml"))


def load_recipe(name_or_path: str | Path, overrides: Iterable[str] = ()) -> Recipe:
    """A packaged recipe or a TOML file, changed by overrides such as `training.epochs=2`."""
    path = PACKAGED / f"{name_or_path}.toml" if name_or_path in recipe_names() else Path(name_or_path)
    if not path.is_file() and path.suffix != ".toml":
        raise unknown("recipe", str(name_or_path), [*recipe_names(), "the path of a TOML file"])
    settings = {"name": path.stem, **read_toml(path)}
    for override in overrides:
        _apply(settings, override)
    recipe = _validate(Recipe, settings, str(name_or_path))
    find_protocol(recipe.protocol)
    part(recipe.system, "config")
    if recipe.start_from:
        first = recipe.first_stage()
        system, inherited = (
            (first.system, first.model_settings()) if first else read_manifest(find_model(recipe.start_from))
        )
        if system != recipe.system:
            raise SlotwiseError(f"start_from: {recipe.start_from} is a {system} model, not a {recipe.system} model.")
        kept = inherited.model_dump(mode="json")
        if recipe.model.get("encoder", kept.get("encoder")) != kept.get("encoder"):
            raise SlotwiseError(
                f"model.encoder: {recipe.start_from}, from which this recipe starts, has its own. "
                "To start from another, add --set start_from="
            )
        recipe = recipe.model_copy(update={"model": kept | recipe.model})
    return recipe.model_copy(update={"model": recipe.model_settings().model_dump(mode="json")})


def _apply(settings: dict[str, Any], override: str) -> None:
    key, equals, text = override.partition("=")
    if not equals:
        raise SlotwiseError(f"--set {override}: expected key=value, such as training.epochs=2.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text.strip()  # A string needs no quotes.
    *tables, name = key.strip().split(".")
    for table in tables:
        settings = settings.setdefault(table, {})
        if not isinstance(settings, dict):
            raise SlotwiseError(f"--set {override}: {table} has no keys of its own. Set it whole.")
    settings[name] = value


def _validate(kind: type[Settings], settings: dict[str, Any], place: str, prefix: str = "") -> Settings:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        strange = next((each["loc"] for each in error.errors() if each["type"] == "extra_forbidden"), None)
        if strange is None:
            raise invalid(place, error) from error
        table: Any = kind
        for name in strange[:-1]:
            if isinstance(name, str):
                annotation = table.model_fields[name].annotation
                table, prefix = next(iter(get_args(annotation)), annotation), f"{prefix}{name}."
        raise unknown("key", f"{prefix}{strange[-1]}", [prefix + name for name in table.model_fields], place) from error
