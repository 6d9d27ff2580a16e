"""Retention over a large run log, and exporting and erasing one person beside it."""

import json

from bench.database import execute
from bench.files import write_jsonl
from bench.harness import Bench, Workspace, expect, report
from bench.job import customer, prepared

TEN_DAYS_MS = 10 * 86_400_000


def age_runs(workspace: Workspace) -> None:
    """The binary's clock cannot be set, so its runs are moved into the past."""
    sql = f"UPDATE runs SET created_at = created_at - {TEN_DAYS_MS}, touched_at = touched_at - {TEN_DAYS_MS}"
    execute(workspace, sql)


def counted(workspace: Workspace) -> int:
    """The sum of the last column of the table that `errand retention` printed."""
    return sum(
        int(line.split()[-1]) for line in workspace.stdout.read_text(encoding="utf-8").splitlines()[1:]
    )


def retention(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    rows, own = bench.size(200_000, 300), bench.size(500, 5)
    with prepared(bench, db=db) as job:
        workspace = job.workspace
        job.enrich(rows)
        write_jsonl(workspace.folder / "own.jsonl", map(customer, range(own)))
        workspace.run("run", "subject", "--inputs", "own.jsonl", "--subject", "ada")

        report(f"export a person{engine}", workspace.errand("people", "export", "ada"), rows=own)
        expect("runs exported", len(json.loads(workspace.stdout.read_bytes())["runs"]), own)
        report(f"erase a person{engine}", workspace.errand("people", "delete", "ada"), rows=own)

        age_runs(workspace)
        for setting in ("run_payloads", "runs"):
            workspace.run("settings", "set", f"retention_days.{setting}", "5")
            for label, command, wanted in [
                ("count", "show", rows),
                ("remove", "apply", rows),
                ("again", "apply", 0),
            ]:
                report(f"{setting}: {label}{engine}", workspace.errand("retention", command), rows=wanted)
                expect(f"{setting}: {label}", counted(workspace), wanted)
