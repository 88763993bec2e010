"""How real catalogues are read with no domain file, against the labels of `real_tables`.

    python benchmarks/table_reading.py FOLDER [--split dev] [--misses]

A hash of its name puts each table in `dev` or in `test`. Study only the misses of `dev`. A table that is refused
counts as a miss for its noun and its names, and its columns are left out. A column is kept out when it can be neither
constrained nor searched by its words.
"""

import argparse
import hashlib
import json
import logging
import re
from collections import defaultdict
from pathlib import Path

from slotwise import SlotwiseError
from slotwise.tables import TableSettings, read_table
from slotwise.tables.cells import tidy
from slotwise.tables.readers import SeveralTablesError

# People look these up, and do not search by them.
CONTACT = "phone|tel|fax|mail|web|url|link|电话"


def split_of(name):
    return "test" if hashlib.sha256(name.encode()).digest()[0] % 2 else "dev"


def read(path, language):
    try:
        return read_table(path, language=language)
    except SeveralTablesError as several:
        return read_table(path, TableSettings(sheet=several.names[0]), language=language)


def judge(table, label):
    """Yield each measure's name, whether this case counts towards it, and what the case is."""
    lists, junk, names = ({tidy(header) for header in label[key]} for key in ("lists", "junk", "named_by"))
    slots = table.domain.slots
    naming = next((slot.name for slot in slots if slot.names_row), None)
    yield "noun right", table.domain.label in label["noun"], table.domain.label
    yield "naming column right", naming in names if names else naming is None, naming
    joined = {header for column in table.columns for header in getattr(column, "joins", ())}
    for slot, column in zip(slots, table.columns, strict=True):
        if not column.distinct or getattr(column, "joins", ()):
            continue
        is_searched = slot.informable or getattr(slot, "keywords", False)
        if slot.name in lists:
            yield "lists found", slot.multiple, slot.name
            if slot.name not in junk:
                yield "lists found, junk aside", slot.multiple, slot.name
        elif slot.type == "string":
            yield "other text not taken for a list", not slot.multiple, slot.name
        if slot.name in junk or slot.name.partition(".")[0] in junk:
            yield "junk kept out", not is_searched, slot.name
        elif len(column.distinct) > 1 and not re.search(CONTACT, slot.name, re.IGNORECASE):
            yield "useful columns searched", is_searched or slot.name in joined, slot.name


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--misses", action="store_true", help="list them")
    arguments = parser.parse_args()
    logging.getLogger("slotwise").setLevel(logging.ERROR)
    results = defaultdict(list)
    for label in map(json.loads, (arguments.folder / "labels.jsonl").read_text("utf-8").splitlines()):
        if split_of(label["file"]) != arguments.split:
            continue
        try:
            table = read(arguments.folder / label["file"], "zh" if label["language"] == "zh" else "en")
            cases = [("tables opened", True, ""), *judge(table, label)]
        except SlotwiseError:
            cases = [(name, False, "refused") for name in ("tables opened", "noun right", "naming column right")]
        for name, is_right, case in cases:
            results[name].append((is_right, f"{label['file']}: {case}"))
    for name, cases in results.items():
        right = sum(is_right for is_right, _ in cases)
        print(f"{name:32} {right:3} of {len(cases):3} {right / len(cases):4.0%}")
        if arguments.misses:
            print("".join(f"    {case}\n" for is_right, case in cases if not is_right), end="")


if __name__ == "__main__":
    main()
