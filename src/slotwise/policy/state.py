"""What the policy remembers between turns, and which table a turn is about."""

from pydantic import AliasChoices, BaseModel, Field

from slotwise.dialogue import Belief, Database, Memory, Order, Row, Schema, State, Value


class Search(BaseModel):
    """How far the talk about one table has got."""

    constraints: dict[str, Value] = Field(default={}, validation_alias=AliasChoices("constraints", "wanted"))
    """As last acknowledged: any name first, and then the oldest constraint."""
    order: Order | None = None
    nearest: tuple[dict[str, Value], Order | None] | None = None
    """If nothing matches, the search for the rows that come closest."""
    asks: dict[str, int] = {}
    position: int | None = None
    """Where the row on offer comes among the matches, or among the nearest rows if there are none."""
    key: Row | None = None
    """That row's key, by which it is found again if the table changes."""
    named: int = 0
    """How many of the rows have been named so far."""
    page: int = 0
    """Where the last list began, from which "the second one" is counted."""
    settled: bool = False
    """The user is content, so a "no" no longer turns the offer down."""


class PolicyState(BaseModel):
    """The policy's memory. `asked` and `offered` are there for programs that react to a reply without reading it."""

    asked: str | None = None
    """The `domain.slot` just asked for."""
    offered: Row | None = None
    """The row now on offer."""
    accepted: bool = False
    """The user has just chosen that row."""
    which_table_asked: int = 0
    domain: str | None = None
    state: State = {}
    searches: dict[str, Search] = {}

    def settled(self) -> Memory:
        """The memory once the talk has turned elsewhere, so that a "no" answers none of the policy's questions."""
        searches = {name: search.model_copy(update={"settled": True}) for name, search in self.searches.items()}
        return self.model_copy(update={"asked": None, "accepted": False, "searches": searches}).model_dump(mode="json")

    def changed_domains(self, belief: Belief) -> list[str]:
        return [name for name in belief.state | self.state if belief.state.get(name, {}) != self.state.get(name, {})]

    def focus(self, belief: Belief, schema: Schema) -> str | None:
        """The table being talked about, or None if there is no telling."""
        names = [domain.name for domain in schema.domains]
        guesses = [
            belief.domain,
            *self.changed_domains(belief),
            self.domain,
            *(request.partition(".")[0] for request in belief.requests),
            names[0] if len(names) == 1 else None,
        ]
        return next((guess for guess in guesses if guess in names), None)


def nearest_rows(memory: Memory, database: Database, table: str, limit: int) -> list[Row]:
    """Those that the policy last found closest. Another responder's memory gives none."""
    nearest = Search.model_validate(memory.get("searches", {}).get(table, {})).nearest
    return database.rows(table, nearest[0], order=nearest[1], limit=limit) if nearest else []
