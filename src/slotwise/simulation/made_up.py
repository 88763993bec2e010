"""Made-up databases, drawn from the specs."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import date, timedelta
from random import Random

from slotwise.dialogue import Scalar
from slotwise.errors import SlotwiseError, unknown
from slotwise.simulation.phrases import Phrasebook, Phraser
from slotwise.simulation.specs import ColumnSpec, Subject, all_subjects, common
from slotwise.tables import ColumnSettings, SqlDatabase, Table, TableSettings

_SEVERAL_TABLES = 0.25
_VALUE_STYLES: tuple[Callable[[str], str], ...] = (str, str.lower, lambda text: text[0].upper() + text[1:])
_HEADER_STYLES: tuple[Callable[[str], str], ...] = (
    *_VALUE_STYLES,
    str.title,
    lambda name: name.lower().replace(" ", "_"),
    lambda name: name.lower().replace(" ", "_"),
    lambda name: name.lower().replace(" ", ""),
    lambda name: name[0].lower() + name.title().replace(" ", "")[1:],
)


class MadeUpDatabase(SqlDatabase):
    """Also knows how people speak of each table, in words that its schema does not hold."""

    def __init__(self, tables: Sequence[Table], wordings: Mapping[str, Subject], subjects: Sequence[str]) -> None:
        super().__init__(tables)
        self.wordings = wordings
        """For each table, its subject with the columns keyed by header."""
        self.subjects = tuple(subjects)


def subjects() -> tuple[str, ...]:
    """What made-up tables can be about."""
    return tuple(all_subjects())


def made_up_databases(
    count: int, *, seed: int, only: Collection[str] | None = None, exclude: Collection[str] = ()
) -> Iterator[MadeUpDatabase]:
    """Databases of one to three tables. Every subject leads one before any leads a second."""
    for name in (*(only or ()), *exclude):
        if name not in subjects():
            raise unknown("subject", name, subjects())
    names = [name for name in subjects() if (only is None or name in only) and name not in exclude]
    if not names:
        raise SlotwiseError("no subject is left to draw tables from. Exclude fewer.")
    Random(seed).shuffle(names)
    book = Phrasebook(common())
    return (_Draw(book, Random(f"{seed} {at}")).database(names[at % len(names)], names) for at in range(count))


class _Draw(Phraser):
    """The tables of one database share a currency, a season and a way of spelling."""

    def __init__(self, book: Phrasebook, rng: Random) -> None:
        super().__init__(book, rng)
        self.currency = rng.choice(common()["currencies"])
        self.first_day = date(2024, 1, 1) + timedelta(rng.randrange(1800))
        self.style = rng.choice(_HEADER_STYLES)
        self.spell = rng.choice(_VALUE_STYLES)
        self.described = rng.choice([0, 0, 0, 0.9])
        self.pools: dict[tuple[str, ...], list[Scalar]] = {}

    def database(self, first: str, allowed: Sequence[str]) -> MadeUpDatabase:
        chosen = {first: all_subjects()[first]}
        size = self.rng.choice([2, 2, 3]) if self.chance(_SEVERAL_TABLES) else 1
        for name in self.rng.sample(allowed, len(allowed)):
            subject = all_subjects()[name]
            taken = {noun for other in chosen.values() for noun in other.nouns.split("|")}
            related = subject.family == chosen[first].family
            if len(chosen) < size and related and taken.isdisjoint(subject.nouns.split("|")):
                chosen[name] = subject
        drawn = [self._table(subject, alone=len(chosen) == 1) for subject in chosen.values()]
        return MadeUpDatabase([table for table, _ in drawn], {table.name: it for table, it in drawn}, list(chosen))

    def _table(self, subject: Subject, alone: bool) -> tuple[Table, Subject]:
        rng = self.rng
        name = self.choose(rng.choice([subject.tables, subject.tables, subject.nouns.partition("|")[0]]))
        if alone and self.chance(0.06):
            name = rng.choice(common()["vague_tables"])
        named_by = self.style(self.choose(subject.named_by or "|".join(common()["name_headers"])))
        columns = self._columns(subject)
        pools = {header: self._pool(column) for header, column in columns.items()}
        rows: dict[str, dict[str, Scalar]] = {}
        for _ in range(rng.randint(16, 120) if self.chance(0.4) else rng.randint(16, 45)):
            row = self._row(columns, pools)
            # Some names hold a column's value, as "Thai Garden" does.
            values = [str(row[header]) for header, column in columns.items() if column.values]
            candidates = (self.fill(subject.rows, value=rng.choice(values or ["Plain"]).title()) for _ in range(99))
            if row_name := next((it for it in candidates if it not in rows and it.title() not in values), None):
                rows[row_name] = {named_by: row_name, **row}
        settings = {header: self._settings(column) for header, column in columns.items()}
        table = Table.from_rows(
            name.replace(" ", "_"), list(rows.values()), TableSettings(named_by=named_by, columns=settings)
        )
        return table, subject.model_copy(update={"columns": columns})

    def _columns(self, subject: Subject) -> dict[str, ColumnSpec]:
        offered = [subject.columns[self.rng.choice(choice)] for choice in subject.choices]
        self.rng.shuffle(offered)
        searched = [column for column in offered if not column.pattern][: self.rng.randint(4, 9)]
        kept = [column for column in offered if (self.chance(0.65) if column.pattern else column in searched)]
        claims = Counter(name for column in kept for name in dict.fromkeys(column.names.split("|")))
        columns = {}
        for column in kept:
            # A name that two columns answer to would leave the labels in doubt.
            names = [name for name in column.names.split("|") if claims[name] == 1]
            header = self.rng.choice(names + column.headers.split("|") if column.headers else names)
            spoken = names + [header] * len(names) if header in names else names
            wording = {"names": "|".join(spoken), "unit": column.unit.replace("{money}", f"({self.currency['money']})")}
            columns[self.style(header.format(code=self.currency["code"]))] = column.model_copy(update=wording)
        return columns

    def _pool(self, column: ColumnSpec) -> list[Scalar]:
        """What the column's cells are drawn from. Columns with the same list in the specs get the same part of it."""
        if values := tuple(column.values):
            kept = self.rng.sample(values, self.rng.randint(min(len(values), 5), len(values)))
            return self.pools.setdefault(values, [self.spell(value) for value in kept])
        if column.numbers:
            return list(column.numbers)
        if column.range:
            low, high, step = column.range
            return [round(low + step * at, 2) for at in range(round((high - low) / step) + 1)]
        if column.type == "date":
            return [str(self.first_day + timedelta(days)) for days in range(self.rng.randint(7, 30))]
        return ["yes", "yes", "yes", "no", "no"]

    def _row(self, columns: Mapping[str, ColumnSpec], pools: Mapping[str, list[Scalar]]) -> dict[str, Scalar]:
        row: dict[str, Scalar] = {}
        # One lateness for the whole row keeps its arrival after its departure.
        lateness = self.rng.random()
        for header, column in columns.items():
            if column.pattern:
                row[header] = self.fill(column.pattern)
            elif column.hours:
                first, last = column.hours
                hour, quarter = divmod(round(4 * (first + lateness * (last - first))), 4)
                row[header] = f"{hour:02}:{15 * quarter + self.rng.choice([0, 0, 0, 5, 7]):02}"
            else:
                # No journey ends where it starts.
                taken = [row[other] for other in row if column.values and pools[other] is pools[header]]
                row[header] = self.rng.choice(
                    [it for it in pools[header] if it not in taken] if taken else pools[header]
                )
        return row

    def _settings(self, column: ColumnSpec) -> ColumnSettings:
        return ColumnSettings(
            type=column.slot_type,
            description=self.choose(column.about or column.names) if self.chance(self.described) else "",
            comparison=column.comparison if self.chance(0.4) else "eq",
            use="shown" if column.pattern else None,
            unit=self.currency["symbol"] if self.currency["money"] in column.unit and self.chance(0.5) else "",
        )
