"""`errand enrich` against the mock: import, runs, log and export in one process."""

import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from bench import servers
from bench.files import Row
from bench.harness import Bench, report
from bench.job import customer, prepared


def plain(
    bench: Bench, label: str, rows: int, row: Callable[[int], Row] = customer, db: str = "errand.db"
) -> None:
    with prepared(bench, db=db) as job:
        report(label, job.enrich(rows, row), rows=rows)


def sqlite(bench: Bench) -> None:
    plain(bench, "sqlite", bench.size(100_000, 200))


def sqlite_million(bench: Bench) -> None:
    plain(bench, "sqlite-million", bench.size(1_000_000, 1_000))


def postgres(bench: Bench) -> None:
    with servers.postgres() as db:
        plain(bench, "postgres", bench.size(100_000, 200), db=db)


def postgres_million(bench: Bench) -> None:
    with servers.postgres() as db:
        plain(bench, "postgres-million", bench.size(1_000_000, 1_000), db=db)


def again(bench: Bench) -> None:
    rows = bench.size(100_000, 200)
    with prepared(bench) as job:
        job.enrich(rows)
        report("again", job.enrich(rows), "no calls", rows=rows)


def wide(bench: Bench) -> None:
    def row(number: int) -> Row:
        return {**customer(number), **{f"column_{c}": f"value {number * c}" for c in range(4, 200)}}

    plain(bench, "wide", bench.size(20_000, 50), row)


def long(bench: Bench) -> None:
    def row(number: int) -> Row:
        lines = (f'Visit {number + n}: said "très bien", then left.\n' for n in range(450))
        return {**customer(number), "notes": "".join(lines) + "The end."}

    plain(bench, "long", bench.size(10_000, 50), row)


def rate_limit(bench: Bench) -> None:
    """They leave the cores nearly idle, so they run together."""
    limits = [("requests", 200), ("tokens", 100_000)]
    with ThreadPoolExecutor() as pool:
        fills = [pool.submit(limited, bench, *limit, stated) for limit in limits for stated in (True, False)]
    for fill in fills:
        fill.result()


def limited(bench: Bench, unit: str, per_second: int, stated: bool) -> None:
    def row(number: int) -> Row:
        visits = int(random.Random(number).expovariate(1 / 25))
        return {**customer(number), "notes": "Came by, and looked at boots. " * min(visits, 150) + "The end."}

    rows, allowance = bench.size(24_000, 600), servers.Allowance(unit, per_second)
    settings = {f"{unit}_per_minute": 60 * per_second} if stated else {}
    with prepared(bench, in_flight=None, latency_ms=200, allowance=allowance, settings=settings) as job:
        cost, calls = job.enrich(rows, row), job.mock.calls()
    # The mock's bucket starts with one second's worth in it.
    used = calls.charged / (per_second * (cost.seconds + 1))
    refused = calls.refused / (calls.answered + calls.refused)
    notes = f"{used:.1%} of the allowance used", f"{refused:.1%} of calls refused"
    report(f"{unit} limited, {'stated' if stated else 'not stated'}", cost, *notes, rows=rows)
