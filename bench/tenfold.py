"""The same jobs at one size and at ten times that, each on a new database."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from bench import servers
from bench.client import serving_with_key
from bench.commands import product
from bench.files import read_csv, read_jsonl, write_csv
from bench.harness import Bench, Cost, expect, report
from bench.job import prepared
from bench.journeys import walked
from bench.people import FILTERS, person

Figures = Iterator[tuple[str, Cost]]
# Makes a new database.
Database = Callable[[], AbstractContextManager[str]]


def new_sqlite() -> AbstractContextManager[str]:
    return nullcontext("errand.db")


def report_growth(label: str, small: Cost, large: Cost, *notes: str, rows: int = 0) -> None:
    """The larger job's figures, and how they stand to those of a tenth of it."""
    growth = f"{large.seconds / small.seconds:.1f} times the time of a tenth"
    memory = [f"{large.peak_bytes / small.peak_bytes:.2f} times its memory"] if small.peak_bytes else []
    report(label, large, growth, *memory, *notes, rows=rows)


def runs(bench: Bench, db: str, rows: int) -> Figures:
    with prepared(bench, db=db) as job:
        yield "enrich", job.enrich(rows)
        yield "runs list", job.workspace.errand("runs", "list", "--json")
        expect("runs listed", sum(1 for _ in read_jsonl(job.workspace.stdout)), rows)
        with serving_with_key(job.workspace) as client:
            table, cost = client.timed(partial(client.send, "GET", "/api/v1/runs/export?format=csv"))
            expect("runs exported", table.count(b",succeeded,"), rows)
            yield "export runs", cost


def items(bench: Bench, db: str, rows: int) -> Figures:
    with bench.workspace(db) as workspace:
        write_csv(workspace.folder / "in.csv", map(product, range(rows)))
        yield "import catalog", workspace.errand("import", "catalog", "products", "in.csv")
        yield "export catalog", workspace.errand("export", "catalog", "products", "--out", "out.csv")
        expect("items exported", sum(1 for _ in read_csv(workspace.folder / "out.csv")), rows)


def people(bench: Bench, db: str, rows: int) -> Figures:
    with bench.workspace(db) as workspace:
        write_csv(workspace.folder / "in.csv", map(person, range(rows)))
        yield "import profiles", workspace.errand("import", "profiles", "in.csv", "--json")
        expect("profiles added", json.loads(workspace.stdout.read_bytes())["added"], rows)
        with serving_with_key(workspace) as client:
            where, passes = FILTERS["attributes"]
            count, cost = client.typical(partial(client.call, "POST", "/audiences/count", {"where": where}))
            expect("people counted", count["people"], sum(map(passes, range(rows))))
            yield "count a segment", cost


def journey(bench: Bench, db: str, rows: int) -> Figures:
    yield "journey", walked(bench, db, rows)


def compare(bench: Bench, database: Database, engine: str) -> None:
    for job, full in [(runs, 20_000), (items, 50_000), (people, 30_000), (journey, 5_000)]:
        rows, figures = bench.size(full, 30), []
        for size in (rows, 10 * rows):
            with database() as db:
                figures.append(dict(job(bench, db, size)))
        for label, small in figures[0].items():
            report_growth(f"{label}{engine}", small, figures[1][label], rows=10 * rows)


def sqlite(bench: Bench) -> None:
    compare(bench, new_sqlite, "")


def postgres(bench: Bench) -> None:
    compare(bench, servers.postgres, " postgres")
