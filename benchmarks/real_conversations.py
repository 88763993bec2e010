"""Play the model-written conversations in benchmarks/conversations/real over published tables, as bare files.

    python benchmarks/real_conversations.py TABLES_FOLDER [--split dev|test] [--misses]

`sources.toml` there says where each table is published. Study only the misses of `dev`. Each key that a conversation
has must hold of its last turn:

    where      SQL conditions, of which one selects as many rows as match, and the first row shown among them
    first_by   the first row has the least of this column among those, or after a minus the most
    says       each of these texts, or one of each inner list, is in the reply; `never` is the opposite
    about      the reply has a number within 1% of this
    unused     this word is reported as unused
"""

import csv
import json
import logging
import re
import sqlite3
from collections import Counter, defaultdict
from pathlib import Path

import typer

import slotwise

FOLDER = Path(__file__).with_name("conversations") / "real"
NOW = "2027-02-10T12:00"


def words(cell):
    """Without case, punctuation or the way that a number is written."""
    text = re.sub(r"(?<=\d),(?=\d{3})|(?<=\d)\.0+\b", "", str(cell).casefold())
    return " ".join(re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", text))


def has(cell, sought):
    return cell is not None and f" {words(sought)} " in f" {words(cell)} "


def numbers(cell):
    return [float(it) for it in re.findall(r"-?\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", str(cell)))]


def first_number(cell):
    return next(iter(numbers(cell)), None)


def database_of(path):
    """The file's cells as they are, so that nothing of slotwise's reading judges slotwise."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        header, *rows = csv.reader(file)
    database = sqlite3.connect(":memory:")
    database.row_factory = lambda cursor, row: {it[0]: cell for it, cell in zip(cursor.description, row, strict=True)}
    database.create_function("has", 2, has)
    database.create_function("num", 1, first_number)
    columns = (f'"{name.strip() or at}" NUMERIC COLLATE NOCASE' for at, name in enumerate(header))
    database.execute(f"CREATE TABLE t ({', '.join(columns)})")
    cells = ([cell.strip() or None for cell in row] for row in rows if any(row))
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(header))})", cells)
    return database


def selects(database, condition, answer, first_by):
    selected = database.execute(f"SELECT * FROM t WHERE {condition}").fetchall()
    if len(selected) != answer.matches or not selected:
        return len(selected) == answer.matches
    # A shown row's cells are typed, so it stands for the file's row with which it shares most.
    shown = {header: words(cell) for header, cell in answer.rows[0].items()}

    def likeness(row):
        return sum(shown.get(header) == words(cell) for header, cell in row.items())

    first = max(selected, key=likeness)
    if likeness(first) < max(map(likeness, database.execute("SELECT * FROM t"))):
        return False
    if not first_by:
        return True
    column, best = first_by.lstrip("-"), max if first_by.startswith("-") else min
    return first_number(first[column]) == best(it for row in selected for it in numbers(row[column])[:1])


def listed(given):
    return given if isinstance(given, list) else [given]


def is_right(database, case, answer):
    checks = {
        "where": lambda given: any(selects(database, it, answer, case.get("first_by")) for it in listed(given)),
        "says": lambda given: all(any(has(answer.reply, it) for it in listed(each)) for each in given),
        "never": lambda given: not any(has(answer.reply, it) for it in given),
        "about": lambda given: any(abs(it - given) <= abs(given) / 100 for it in numbers(answer.reply)),
        "unused": lambda given: has(" ".join(answer.unused), given),
    }
    return all(check(case[key]) for key, check in checks.items() if key in case)


def main(tables: Path, split: str = "dev", misses: bool = False):
    logging.disable(logging.WARNING)
    model, outcomes, by_kind = slotwise.load(), Counter(), defaultdict(list)
    for script in sorted((FOLDER / split).glob("*.jsonl")):
        table = tables / f"{script.stem}.csv"
        bot, database = slotwise.Assistant(table, model, now=NOW), database_of(table)
        for case in map(json.loads, script.read_text(encoding="utf-8").splitlines()):
            chat = bot.conversation()
            answers = [chat.say(line) for line in case["say"]]
            right, is_flagged = is_right(database, case, answers[-1]), any(it.unused or it.unsure for it in answers)
            outcomes["right" if right else "wrong, and flagged" if is_flagged else "silently wrong"] += 1
            outcomes["false alarms"] += right and is_flagged and "unused" not in case
            by_kind[case["kind"]].append(right)
            if misses and not right:
                last = answers[-1]
                print(f"{script.stem}: {case}\n  {last.state} {last.matches} {last.unused}\n  {last.reply[:300]}")
    total = sum(map(len, by_kind.values()))
    print(", ".join(f"{kind} {sum(rights)}/{len(rights)}" for kind, rights in sorted(by_kind.items())))
    print(
        f"Of {total}:", "; ".join(f"{name} {count} ({count / total:.0%})" for name, count in sorted(outcomes.items()))
    )


if __name__ == "__main__":
    typer.run(main)
