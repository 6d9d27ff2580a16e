"""The fault suite's mixed load for a long time, with no faults. Does anything creep?"""

import asyncio
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench import servers
from bench.faults import checker
from bench.faults.records import Query, in_postgres, in_sqlite
from bench.faults.shop import Shop
from bench.faults.trial import Trial, prepared
from bench.harness import Bench, Use, Workspace, expect

PERIODS = 6
SAMPLE_SECONDS = 1
# The last period may be this much worse than the second. The first is for warming up.
LEEWAY = 0.15
LEEWAY_MEGABYTES = 5
LEEWAY_AGE_SECONDS = 0.5


@dataclass(frozen=True)
class Sample:
    at: float
    uses: list[Use]
    queue_age: float
    calls: int

    @staticmethod
    def of(trial: Trial) -> "Sample":
        now = time.time()
        [oldest] = trial.query("SELECT MIN(due) AS due FROM jobs WHERE holder IS NULL")
        age = max(0, now - (oldest["due"] or now * 1000) / 1000)
        return Sample(now, [Use.of(node.pid) for node in trial.nodes], age, len(trial.mocks.calls))


@dataclass(frozen=True)
class Period:
    megabytes: float
    queue_age: float
    oldest: float
    rate: float
    cpu_ms: float

    @staticmethod
    def of(samples: Sequence[Sample]) -> "Period":
        first, last = samples[0], samples[-1]
        busy = sum(use.busy_seconds for use in last.uses) - sum(use.busy_seconds for use in first.uses)
        return Period(
            megabytes=statistics.median(max(use.megabytes for use in sample.uses) for sample in samples),
            queue_age=statistics.mean(sample.queue_age for sample in samples),
            oldest=max(sample.queue_age for sample in samples),
            rate=(last.calls - first.calls) / (last.at - first.at),
            cpu_ms=1000 * busy / max(1, last.calls - first.calls),
        )

    def worse_than(self, early: "Period") -> Iterator[str]:
        if self.megabytes > early.megabytes * (1 + LEEWAY) + LEEWAY_MEGABYTES:
            yield "memory"
        if self.queue_age > early.queue_age * (1 + LEEWAY) + LEEWAY_AGE_SECONDS:
            yield "queue age"
        if self.rate < early.rate * (1 - LEEWAY):
            yield "throughput"

    def __str__(self) -> str:
        return (
            f"{self.megabytes:.0f} MB, queue age {self.queue_age:.2f} s (at most {self.oldest:.2f} s), "
            f"{self.rate:.0f} calls/s, {self.cpu_ms:.2f} ms of CPU a call"
        )


async def soak(workspace: Workspace, query: Query, nodes: int, label: str) -> None:
    bench, periods = workspace.bench, []
    # The limits run out in the first period, so that the later ones are alike.
    seconds = bench.soak_minutes * 60 / PERIODS
    shop = Shop(seconds, pace=bench.size(4, 1))
    async with prepared(workspace, query, shop, nodes, seed=1) as trial:
        # An import copies its catalog, which grows.
        async with trial.load.running(shop.pace, imports=False):
            for number in range(1, PERIODS + 1):
                samples = [await asyncio.to_thread(Sample.of, trial)]
                while samples[-1].at - samples[0].at < seconds:
                    await asyncio.sleep(SAMPLE_SECONDS)
                    samples.append(await asyncio.to_thread(Sample.of, trial))
                periods.append(Period.of(samples))
                print(f"{label}, {number} of {PERIODS}: {periods[-1]}", flush=True)
        expect("violations", (await checker.judge(trial)).violations, {})

    # A quick run's periods are too short to compare.
    if not bench.quick:
        expect("what crept", list(periods[-1].worse_than(periods[1])), [])
        print(f"{label}: memory, queue age and throughput are flat", flush=True)


def sqlite(bench: Bench) -> None:
    with bench.workspace() as workspace:
        asyncio.run(soak(workspace, in_sqlite(workspace.folder / workspace.db), 1, "soak"))


def postgres(bench: Bench) -> None:
    with servers.postgres_programs() as programs, servers.postgres() as db, bench.workspace(db) as workspace:
        asyncio.run(soak(workspace, in_postgres(programs, lambda: db), 3, "soak postgres"))
