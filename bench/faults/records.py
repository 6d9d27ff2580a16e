"""Reads a database directly, so that no node stands between the checker and what was stored."""

import json
import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from bench.harness import Failed

Query = Callable[[str], list[dict[str, Any]]]


def psql(programs: Path, url: str, sql: str) -> str:
    command: list[str | Path] = [programs / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", sql, url]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise Failed(f"{sql}: {done.stderr.strip()}")
    return done.stdout


def in_postgres(programs: Path, url: Callable[[], str]) -> Query:
    def query(sql: str) -> list[dict[str, Any]]:
        lines = psql(programs, url(), f"SELECT row_to_json(found) FROM ({sql}) found").splitlines()
        return [json.loads(line) for line in lines]

    return query


def in_sqlite(file: Path) -> Query:
    def query(sql: str) -> list[dict[str, Any]]:
        try:
            with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as connection:
                connection.row_factory = sqlite3.Row
                return [dict(row) for row in connection.execute(sql)]
        except sqlite3.Error as error:
            raise Failed(f"{sql}: {error}") from error

    return query
