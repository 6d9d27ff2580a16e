"""The standard job on the limit program and on Errand, one after the other."""

import json
import subprocess

from bench import servers
from bench.harness import Bench, Cost, expect, report
from bench.job import RULES, prepared


def on_the_limit(bench: Bench, db: str, rows: int, in_flight: int, latency_ms: int) -> Cost:
    with servers.mock(bench, latency_ms) as mock, bench.workspace() as workspace:
        program = [bench.tools / "measure", "cost", bench.tools / "limit"]
        words = [db, mock.url, RULES, str(rows), str(in_flight)]
        seconds = subprocess.check_output([*map(str, program), *words], cwd=workspace.folder)
        expect("calls answered by the mock", mock.calls().answered, rows)
        return Cost(float(seconds), json.loads((workspace.folder / "cost").read_bytes())["peak_bytes"])


def side_by_side(bench: Bench, rows: int, in_flight: int, latency_ms: int) -> None:
    bench.build("errand-bench-limit")
    for name, database in servers.DATABASES.items():
        with database() as db:
            theirs = on_the_limit(bench, db, rows, in_flight, latency_ms)
        report(f"limit, {name}, {latency_ms} ms", theirs, "files and start-up excluded", rows=rows)
        with database() as db, prepared(bench, db=db, in_flight=in_flight, latency_ms=latency_ms) as job:
            ours = job.enrich(rows)
        share = f"{theirs.seconds / ours.seconds:.0%} of the limit"
        report(f"errand, {name}, {latency_ms} ms", ours, share, rows=rows)


def at_once(bench: Bench) -> None:
    side_by_side(bench, bench.size(100_000, 200), 256, 0)


def with_latency(bench: Bench) -> None:
    side_by_side(bench, bench.size(60_000, 200), 2_000, 500)
