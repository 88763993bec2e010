"""Made-up databases, drawn from the specs."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path
from random import Random

from slotwise.dialogue import Scalar
from slotwise.errors import SlotwiseError, unknown
from slotwise.simulation.phrases import Phrasebook, Phraser
from slotwise.simulation.scripts import Script, scripts_about
from slotwise.simulation.specs import ColumnSpec, Subject, all_subjects, common
from slotwise.tables import ColumnSettings, SqlDatabase, Table, TableSettings

SEVERAL_TABLES = 0.25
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

    def __init__(
        self,
        tables: Sequence[Table],
        wordings: Mapping[str, Subject],
        subjects: Sequence[str],
        scripts: Sequence[Script],
    ) -> None:
        super().__init__(tables)
        self.wordings = wordings
        """For each table, its subject with the columns keyed by header."""
        self.subjects = tuple(subjects)
        self.scripts = scripts
        """Conversations written about its subject, if it has only one."""


def subjects(language: str = "en") -> tuple[str, ...]:
    """Return the names of the subjects that made-up tables in a language can be about."""
    return tuple(all_subjects(None, language))


def made_up_databases(
    count: int,
    *,
    seed: int,
    first: int = 0,
    only: Collection[str] | None = None,
    exclude: Collection[str] = (),
    specs: Path | None = None,
    several_tables: float = SEVERAL_TABLES,
    language: str = "en",
) -> Iterator[MadeUpDatabase]:
    """Yield `count` databases of one to three tables, from number `first`. Each subject leads one before any repeats.

    `only` and `exclude` choose among the subjects, and `specs` is a folder of others to use in their place.
    `language` is "en" or "zh", each of which has its own subjects.
    """
    known = all_subjects(specs, language)
    for name in (*(only or ()), *exclude):
        if name not in known:
            raise unknown("subject", name, known)
    names = [name for name in known if (only is None or name in only) and name not in exclude]
    if not names:
        raise SlotwiseError("no subject is left to draw tables from. Exclude fewer.")
    Random(seed).shuffle(names)
    book, allowed = Phrasebook(common(language)), [known[name] for name in names]
    numbers = range(first, first + count)
    return (
        _Draw(book, Random(f"{seed} {at}"), language).database(allowed[at % len(allowed)], allowed, several_tables)
        for at in numbers
    )


class _Draw(Phraser):
    """The tables of one database share a currency, a season and a way of spelling."""

    def __init__(self, book: Phrasebook, rng: Random, language: str) -> None:
        super().__init__(book, rng)
        self.language, self.common = language, common(language)
        self.currency = rng.choice(self.common["currencies"])
        self.first_day = date(2024, 1, 1) + timedelta(rng.randrange(1800))
        self.style = rng.choice(_HEADER_STYLES) if language == "en" else str
        self.spell = rng.choice(_VALUE_STYLES)
        self.described = rng.choice([0, 0, 0, 0.9])
        self.separator = self.choose(self.common["separators"])
        self.pools: dict[tuple[str, ...], list[Scalar]] = {}

    def database(self, first: Subject, allowed: Sequence[Subject], several_tables: float) -> MadeUpDatabase:
        chosen = [first]
        size = self.rng.choice([2, 2, 3]) if self.happens(several_tables) else 1
        # Those that have a list of values in common with it come first, so that a user can carry one over.
        others = self.rng.sample(allowed, len(allowed)) if size > 1 else []
        for subject in sorted(others, key=lambda it: not _shared(first, it)):
            taken = {noun for other in chosen for noun in f"{other.nouns}|{other.tables}".split("|")}
            is_distinct = taken.isdisjoint(f"{subject.nouns}|{subject.tables}".split("|"))
            if len(chosen) < size and subject.file == first.file and is_distinct:
                chosen.append(subject)
        shared = _shared(*chosen[:2]) if len(chosen) > 1 else None
        drawn = [self._table(subject, shared) for subject in chosen]
        tables, wordings = [table for table, _ in drawn], {table.name: subject for table, subject in drawn}
        scripts = scripts_about(first.file, first.name, self.language) if len(chosen) == 1 else []
        return MadeUpDatabase(tables, wordings, [subject.name for subject in chosen], scripts)

    def _table(self, subject: Subject, shared: set[str] | None) -> tuple[Table, Subject]:
        """`shared` are the columns that it has in common with another table, or None if it is alone."""
        rng = self.rng
        name = self.choose(rng.choice([subject.tables, subject.tables, subject.nouns.partition("|")[0]]))
        if shared is None and self.happens(0.06):
            name = rng.choice(self.common["vague_tables"])
        naming = self.fill(
            subject.named_by or "|".join(self.common["name_headers"]), noun=subject.nouns.partition("|")[0]
        )
        named_by = self.style(naming)
        columns, headers = self._columns(subject, shared)
        named_by = "name" if named_by.lower() in map(str.lower, columns) else named_by
        pools = {header: self._pool(column) for header, column in columns.items()}
        rows: dict[str, dict[str, Scalar]] = {}
        for _ in range(rng.randint(16, 120) if self.happens(0.4) else rng.randint(16, 45)):
            row = self._row(columns, pools)
            # Some names hold a column's value, as "Thai Garden" does.
            values = [str(row[header]) for header, column in columns.items() if column.values and not column.several]
            candidates = (self.fill(subject.rows, value=rng.choice(values or ["Plain"]).title()) for _ in range(99))
            if row_name := next((it for it in candidates if it not in rows and it.title() not in values), None):
                rows[row_name] = {named_by: row_name, **row}
        settings = {header: self._settings(column) for header, column in columns.items()}
        table = Table.from_rows(
            name.replace(" ", "_"),
            list(rows.values()),
            TableSettings(named_by=named_by, columns=settings),
            language=self.language,
        )
        return table, subject.model_copy(update={"columns": columns, "headers": headers})

    def _columns(self, subject: Subject, shared: set[str] | None) -> tuple[dict[str, ColumnSpec], dict[str, str]]:
        """Some of the subject's columns by header, and their headers."""
        offered = [
            self.rng.choice([key for key in choice if key in (shared or ())] or choice) for choice in subject.choices
        ]
        self.rng.shuffle(offered)
        searchable = sorted(
            (it for it in offered if not subject.columns[it].pattern), key=lambda it: it not in (shared or ())
        )
        searched = searchable[: self.rng.randint(4, 6 if shared else 10)]
        keys = [key for key in offered if (self.happens(0.65) if subject.columns[key].pattern else key in searched)]
        kept = {key: subject.columns[key] for key in keys}
        claims = Counter(name for column in kept.values() for name in dict.fromkeys(column.names.split("|")))
        columns, headers = {}, {}
        for key, column in kept.items():
            # A name that two columns answer to would leave the labels in doubt.
            names = [name for name in column.names.split("|") if claims[name] == 1]
            header = self.rng.choice(names + column.headers.split("|") if column.headers else names)
            spoken = names + [header] * len(names) if header in names else names
            wording = {"names": "|".join(spoken), "unit": column.unit.replace("{money}", f"({self.currency['money']})")}
            headers[key] = self.style(header.format(code=self.currency["code"]))
            columns[headers[key]] = column.model_copy(update=wording)
        return columns, headers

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
        yes, no = self.choose(self.common["yes_no"]).split("/")
        return [yes, yes, yes, no, no]

    def _row(self, columns: Mapping[str, ColumnSpec], pools: Mapping[str, list[Scalar]]) -> dict[str, Scalar]:
        row: dict[str, Scalar] = {}
        # One lateness for the whole row keeps its arrival after its departure.
        lateness = self.rng.random()
        for header, column in columns.items():
            if column.pattern:
                row[header] = self.fill(column.pattern)
            elif column.several:
                items = self.rng.sample(pools[header], self.rng.randint(1, min(4, len(pools[header]))))
                row[header] = self.separator.join(map(str, items))
            elif column.hours:
                first, last = column.hours
                hour, quarter = divmod(round(4 * (first + lateness * (last - first))), 4)
                row[header] = f"{hour:02}:{15 * quarter + self.rng.choice([0, 0, 0, 5, 7]):02}"
            else:
                # No journey ends where it starts.
                taken = [row[other] for other in row if column.values and pools[other] is pools[header]]
                free = [it for it in pools[header] if it not in taken] if taken else pools[header]
                row[header] = self.rng.choice(free)
        return row

    def _settings(self, column: ColumnSpec) -> ColumnSettings:
        money = self.currency["symbol"] if self.currency["money"] in column.unit else ""
        return ColumnSettings(
            type="list" if column.several else column.slot_type,
            description=self.choose(column.about or column.names) if self.happens(self.described) else "",
            comparison=column.comparison if self.happens(0.4) else "eq",
            use="shown" if column.pattern else None,
            unit=column.symbol or (money if money and self.happens(0.5) else ""),
        )


def _shared(one: Subject, other: Subject) -> set[str]:
    return {
        key
        for key, it in one.columns.items()
        if it.values and key in other.columns and other.columns[key].values == it.values
    }
