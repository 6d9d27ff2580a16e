"""Reads and writes the cases' files, a row at a time."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from bench.harness import expect

Row = Mapping[str, Any]


def write_csv(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        for number, row in enumerate(rows):
            if number == 0:
                writer.writerow(row)
            writer.writerow(row.values())


def read_csv(path: Path) -> Iterator[Row]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        yield from csv.DictReader(file)


def write_jsonl(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def read_jsonl(path: Path) -> Iterator[Row]:
    with path.open("rb") as file:
        yield from map(json.loads, file)


def as_text(row: Row) -> Row:
    """The row as a CSV file holds it."""
    return {name: str(value) for name, value in row.items()}


def expect_rows(found: Iterable[Row], wanted: Iterable[Row]) -> None:
    for number, (left, right) in enumerate(zip_longest(found, wanted), start=1):
        if left and right and left != right:
            for name in left.keys() | right.keys():
                expect(f"row {number}, {name}", left.get(name), right.get(name))
        expect(f"row {number}", left, right)
