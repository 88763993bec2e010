"""Play the model-written conversations in benchmarks/conversations/real over published tables, as bare files.

    python benchmarks/real_conversations.py TABLES_FOLDER [--split dev|test|zh-dev|zh-test] [--model M] [--misses]

`sources.toml` there says where each table is published. Study only the misses of `dev` and `zh-dev`. Each key that a
conversation has must hold of its last turn:

    where      SQL conditions, of which one selects as many rows as match, and the first row shown among them
    first_by   the first row has the least of this column among those, or after a minus the most; of a list, any one
    says       each of these texts, or one of each inner list, is in the reply; `never` is the opposite
    about      the reply has a number within 1% of this
    unused     this word is reported as unused
"""

import csv
import io
import json
import logging
import re
import sqlite3
from collections import Counter, defaultdict
from pathlib import Path

import openpyxl
import typer

import slotwise

FOLDER = Path(__file__).with_name("conversations") / "real"
NOW = "2027-02-10T12:00"
HAN = "\u4e00-\u9fff"


def words(cell):
    """Without case, punctuation or the way that a number is written. Each Chinese character counts as a word."""
    text = re.sub(r"(?<=\d),(?=\d{3})|(?<=\d)\.0+\b", "", str(cell).casefold())
    return " ".join(re.findall(rf"\d+(?:\.\d+)?|[{HAN}]|[^\W\d_{HAN}]+", text))


def has(cell, sought):
    return cell is not None and f" {words(sought)} " in f" {words(cell)} "


def numbers(cell):
    return [float(it) for it in re.findall(r"-?\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", str(cell)))]


def first_number(cell, unit=""):
    """The cell's first number, or the first that is followed by `unit`."""
    return next(iter(numbers(re.findall(rf"[\d.]+(?={unit})", str(cell)) if unit else cell)), None)


def table_of(folder, stem):
    return next(path for path in folder.iterdir() if path.stem == stem)


def rows_of(path):
    if path.suffix == ".xlsx":
        sheet = openpyxl.load_workbook(path).active
        return [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
    data = path.read_bytes()
    # Of these tables, only some Chinese ones are not UTF-8, and they are in GBK.
    text = data.decode("utf-8-sig", errors="replace")
    if text.count("\ufffd") > len(text) / 10:
        text = data.decode("gb18030")
    return csv.reader(io.StringIO(text, newline=""))


def database_of(path):
    """The file's cells as they are, so that nothing of slotwise's reading judges slotwise."""
    header, *rows = rows_of(path)
    database = sqlite3.connect(":memory:")
    database.row_factory = lambda cursor, row: {it[0]: cell for it, cell in zip(cursor.description, row, strict=True)}
    database.create_function("has", 2, has)
    database.create_function("num", -1, first_number)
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
        "where": lambda given: any(
            selects(database, it, answer, order) for it in listed(given) for order in listed(case.get("first_by"))
        ),
        "says": lambda given: all(any(has(answer.reply, it) for it in listed(each)) for each in given),
        "never": lambda given: not any(has(answer.reply, it) for it in given),
        "about": lambda given: any(abs(it - given) <= abs(given) / 100 for it in numbers(answer.reply)),
        "unused": lambda given: has(" ".join(answer.unused), given),
    }
    return all(check(case[key]) for key, check in checks.items() if key in case)


def main(tables: Path, split: str = "dev", model: str | None = None, misses: bool = False):
    logging.disable(logging.WARNING)
    tracker, outcomes, by_kind = slotwise.load(model), Counter(), defaultdict(list)
    for script in sorted((FOLDER / split).glob("*.jsonl")):
        table = table_of(tables, script.stem)
        bot, database = slotwise.Assistant(table, tracker, now=NOW), database_of(table)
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
