"""A recipe: which system learns from which data, with which settings."""

import tomllib
from collections.abc import Iterable, Mapping
from copy import deepcopy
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
from slotwise.systems.shared.augmentation import Augmentation
from slotwise.systems.shared.base import Rate

PACKAGED = Path(__file__).parent / "recipes"

Overrides = Mapping[str, Any] | Iterable[str]
Settings = TypeVar("Settings", bound=BaseModel)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class TrainingConfig(_Strict):
    """A recipe's `training` table."""

    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 8e-4
    pretrained_learning_rate: NonNegativeFloat = 1.5e-4
    warmup: Rate = 0.06
    """The share of the steps over which the rates rise. They then fall in a line to zero."""
    weight_decay: NonNegativeFloat = 0.01
    gradient_norm: PositiveFloat = 1.0
    averaging: Annotated[float, Field(ge=0, lt=1)] = 0
    """Dev judges, and the model keeps, a moving average of the weights with this decay. At 0 it is the weights."""
    blend: Rate = 1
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
    choose_from: Rate = 0
    """Dev is scored only once this share of the steps is done, so that a last stage is never passed over."""

    @property
    def criteria(self) -> tuple[str, ...]:
        return (self.choose_by,) if isinstance(self.choose_by, str) else self.choose_by


class Source(_Strict):
    corpus: str
    dialogues: PositiveInt | None = None
    """Take a seeded sample of the train split."""
    skip: str | None = None
    """Leave out the dialogues whose id matches this glob."""
    most_domains: PositiveInt | None = None
    """Leave out the dialogues that use more."""
    own_domains: bool = False
    """Show the model only the domains that each dialogue uses."""
    requests_from: str | None = None
    """Another release of the same dialogues, whose requests stand in where this one labels none."""
    repeat: PositiveInt = 1
    variety: Augmentation = Augmentation()
    judged_on: tuple[str, ...] = ()
    """Train dialogues about these domains are not learnt. They replace the dev split, and list no values."""


class Simulation(_Strict):
    databases: NonNegativeInt = 0
    """How many made-up databases simulated users talk about."""
    chinese_databases: NonNegativeInt = 0
    """How many Chinese ones they talk about besides, with the same settings."""
    dialogues_each: PositiveInt = 15
    several_tables: Rate = SEVERAL_TABLES
    """The share of them that have two or three tables."""
    most_turns: PositiveInt | None = None
    """Dialogues about them are cut off here."""
    written_each: NonNegativeInt = 0
    """How many of the conversations written about its subject are played over each, at most."""
    domains: dict[str, PositiveInt] = {}
    """Real tables or domain files to talk about too, each with its number of dialogues.

    A path may begin with `$SLOTWISE_DATA`."""
    behaviour: Behaviour = Behaviour()


class Recipe(_Strict):
    """Which system learns from which data, with which settings. `load_recipe` reads one."""

    name: str
    system: str
    """A packaged system's name, or `package:NAME` for a `System` of your own."""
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
    training: TrainingConfig = TrainingConfig()

    def first_stage(self) -> "Recipe | None":
        return load_recipe(self.start_from) if self.start_from and self.start_from in recipe_names() else None

    def model_settings(self) -> BaseModel:
        kind: type[BaseModel] = part(self.system, "config")
        return _validate(kind, self.model, self.name, "model.")


def recipe_names() -> list[str]:
    return sorted(path.stem for path in PACKAGED.glob("*.toml"))


def load_recipe(source: str | Path | Recipe, overrides: Overrides | None = None) -> Recipe:
    """Return a packaged recipe, a TOML file or a `Recipe`, checked, and with every setting of its model filled in.

    `overrides` maps dotted keys to values, as in `{"training.epochs": 2}`, or lists strings as `--set` takes them.
    """
    if isinstance(source, Recipe):
        settings, place = source.model_dump(), source.name
    else:
        path = PACKAGED / f"{source}.toml" if source in recipe_names() else Path(source).expanduser()
        if not path.is_file() and path.suffix != ".toml":
            raise unknown("recipe", str(source), [*recipe_names(), "the path of a TOML file"])
        settings, place = {"name": path.stem, **read_toml(path)}, str(source)
    for key, value in as_settings(overrides).items():
        _apply(settings, key, value)
    recipe = _validate(Recipe, settings, place)
    find_protocol(recipe.protocol)
    part(recipe.system, "config")
    if recipe.start_from:
        if first := recipe.first_stage():
            system, inherited = first.system, first.model_settings()
        else:
            system, inherited = read_manifest(find_model(recipe.start_from, system=recipe.system), recipe.system)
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


def as_settings(overrides: Overrides | None) -> dict[str, Any]:
    """Return the overrides as a dict. In a string such as `training.epochs=2`, the value is read as TOML."""
    if isinstance(overrides, Mapping):
        return dict(overrides)
    settings = {}
    for override in overrides or ():
        key, equals, text = override.partition("=")
        if not equals:
            raise SlotwiseError(f"--set {override}: expected key=value, such as training.epochs=2.")
        try:
            settings[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key.strip()] = text.strip()  # A string needs no quotes.
    return settings


def _apply(settings: dict[str, Any], key: str, value: Any) -> None:
    *tables, name = key.split(".")
    for table in tables:
        settings = settings.setdefault(table, {})
        if not isinstance(settings, dict):
            raise SlotwiseError(f"{key}: {table} has no keys of its own. Set it whole.")
    settings[name] = str(value) if isinstance(value, Path) else deepcopy(value)


def _validate(kind: type[Settings], settings: dict[str, Any], place: str, prefix: str = "") -> Settings:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        unfamiliar = next((each["loc"] for each in error.errors() if each["type"] == "extra_forbidden"), None)
        if unfamiliar is None:
            raise invalid(place, error) from error
        table: Any = kind
        for name in unfamiliar[:-1]:
            if isinstance(name, str):
                annotation = table.model_fields[name].annotation
                table, prefix = next(iter(get_args(annotation)), annotation), f"{prefix}{name}."
        raise unknown(
            "key", f"{prefix}{unfamiliar[-1]}", [prefix + name for name in table.model_fields], place
        ) from error
