"""Changes to a workspace that the product has no way to make, such as moving runs into the past."""

import sqlite3
from contextlib import closing

from bench import servers
from bench.faults.records import psql
from bench.harness import Workspace


def is_postgres(workspace: Workspace) -> bool:
    return "://" in workspace.db


def execute(workspace: Workspace, *statements: str) -> None:
    """No `errand` may have the database open."""
    if is_postgres(workspace):
        with servers.postgres_programs() as programs:
            for sql in statements:
                psql(programs, workspace.db, sql)
    else:
        hasty = ["PRAGMA journal_mode = OFF", "PRAGMA cache_size = -500000"]
        with closing(sqlite3.connect(workspace.folder / workspace.db)) as db:
            db.executescript(";".join([*hasty, *statements, "PRAGMA journal_mode = WAL"]))
