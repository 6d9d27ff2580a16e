"""How much disk a workspace takes, and backing it up, restoring it and moving it."""

import gzip
import hashlib
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from bench import servers
from bench.client import serving, serving_with_key
from bench.files import write_jsonl
from bench.harness import Bench, Skipped, Workspace, expect, report
from bench.job import Job, customer, prepared
from bench.journeys import CHANNEL, MESSAGE, journey
from bench.people import event, person, send_all


def grow(job: Job, count: int) -> Iterator[str]:
    """Adds `count` of one thing after another, and names each when it is in."""
    workspace = job.workspace
    with serving_with_key(workspace) as client:
        send_all(client, "attributes", map(person, range(count)))
        yield "profile"
        send_all(client, "events", map(event, range(count)))
        yield "event"
        workspace.apply(CHANNEL, journey({"type": "schedule"}, {**MESSAGE, "subject": "Your shoes are back"}))
        client.connection.close()
        figures = client.until("/journeys/j", lambda now: now["completed"] == count)
        expect("messages", figures["steps"]["write"]["outcomes"], {"sent": count})
        yield "message"
    write_jsonl(workspace.folder / "in.jsonl", map(customer, range(count)))
    workspace.errand("run", "subject", "--inputs", "in.jsonl", "--json")
    job.expect_calls(count)
    yield "run"


def bytes_used(workspace: Workspace) -> int:
    if "://" not in workspace.db:
        with closing(sqlite3.connect(workspace.folder / workspace.db)) as db:
            pragmas = "pragma_page_count, pragma_freelist_count, pragma_page_size"
            return int(
                db.execute(f"SELECT (page_count - freelist_count) * page_size FROM {pragmas}").fetchone()[0]
            )
    if not shutil.which("psql"):
        raise Skipped("psql is not installed")
    return int(
        subprocess.check_output(
            ["psql", "-XAtc", "SELECT pg_database_size(current_database())", workspace.db]
        )
    )


def disk(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    count = bench.size(100_000, 200)
    with prepared(bench, db=db) as job:
        before = bytes_used(job.workspace)
        for thing in grow(job, count):
            after = bytes_used(job.workspace)
            print(f"disk{engine}: {(after - before) / count:,.0f} bytes for each {thing}", flush=True)
            before = after


def runs(workspace: Workspace) -> str:
    workspace.errand("runs", "list", "--json")
    return hashlib.sha256(workspace.stdout.read_bytes()).hexdigest()


def back_up(workspace: Workspace, name: str, engine: str) -> int:
    """Returns how many rows the file has."""
    cost, file = workspace.errand("backup", name), workspace.folder / name
    with gzip.open(file) as lines:
        rows = sum(line.startswith(b"[") for line in lines)
    report(f"backup{engine}", cost, f"{file.stat().st_size / 1e6:.1f} MB file", rows=rows)
    return rows


def move(bench: Bench) -> None:
    with prepared(bench) as job, servers.postgres() as first, servers.postgres() as second:
        source = job.workspace
        list(grow(job, bench.size(100_000, 200)))
        wanted = runs(source)
        print(f"the SQLite database has {bytes_used(source) / 1e6:.0f} MB", flush=True)
        with serving(source):
            rows = back_up(source, "sqlite.gz", "")
        restored, moved, again = (replace(source, db=db) for db in ["restored.db", first, second])
        report("restore", restored.errand("restore", "sqlite.gz"), rows=rows)
        report("db copy to postgres", source.errand("db", "copy", first), rows=rows)
        back_up(moved, "postgres.gz", " postgres")
        report("restore postgres", again.errand("restore", "postgres.gz"), rows=rows)
        expect("the runs", [runs(workspace) for workspace in [restored, moved, again]], [wanted] * 3)
