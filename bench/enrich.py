"""`errand enrich` against the mock: import, runs, log and export in one process."""

from collections.abc import Callable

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


def latency(bench: Bench) -> None:
    rows, in_flight, latency_ms = bench.size(40_000, 200), 2_000, 500
    with prepared(bench, in_flight=in_flight, latency_ms=latency_ms) as job:
        cost = job.enrich(rows)
        ceiling = in_flight * 1000 / latency_ms
        share = f"{rows / cost.seconds / ceiling:.1%} of the ceiling"
        report("latency", cost, share, f"at most {job.mock.calls().peak_in_flight:,} in flight", rows=rows)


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
    rows, per_second = bench.size(12_000, 600), 200
    with prepared(bench, in_flight=None, per_second=per_second) as job:
        cost, calls = job.enrich(rows), job.mock.calls()
        # The mock's bucket starts with one second's requests in it.
        used = calls.answered / (per_second * (cost.seconds + 1))
        refused = calls.refused / (calls.answered + calls.refused)
        report(
            "rate-limit",
            cost,
            f"{used:.1%} of the allowance used",
            f"{refused:.1%} of calls refused",
            rows=rows,
        )
