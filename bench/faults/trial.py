"""Nodes, mocks and load on one database, and what is noted about them on the way."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

from bench.customers import PUBLIC_URL
from bench.faults.cluster import Node, cluster
from bench.faults.load import Load
from bench.faults.mocks import Call, Mocks
from bench.faults.records import Query
from bench.faults.shop import MANY, Shop
from bench.harness import Failed, Workspace

JOBS = "SELECT jobs.id, due, name FROM jobs LEFT JOIN processes ON processes.id = holder"


@dataclass
class Death:
    node: str
    at: float = field(default_factory=time.time)
    # The jobs that it held and that nobody has taken up, each with when it was due. None until they are read.
    orphans: set[tuple[int, int]] | None = None
    resumed_after: float = 0


@dataclass
class Trial:
    shop: Shop
    query: Query
    mocks: Mocks
    nodes: list[Node]
    load: Load
    began: float = field(default_factory=time.time)
    faults: Counter[str] = field(default_factory=Counter)
    deaths: list[Death] = field(default_factory=list)
    # Answers that a paused node read after its job had gone to another.
    stale: list[Call] = field(default_factory=list)

    # For each fault that can hold up every node: when it began, when it ended, and the node that it struck.
    stalls: list[tuple[float, float, str]] = field(default_factory=list)

    @contextmanager
    def stalled(self, by: str = "") -> Iterator[None]:
        start = time.time()
        yield
        self.stalls.append((start, time.time(), by))

    def own_delay(self, death: Death) -> float:
        """How long its jobs waited, less the time of other faults."""
        resumed = death.at + death.resumed_after
        overlaps = (
            min(end, resumed) - max(start, death.at) for start, end, by in self.stalls if by != death.node
        )
        return death.resumed_after - sum(max(0, overlap) for overlap in overlaps)

    async def follow_deaths(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            if deaths := [death for death in self.deaths if death.orphans != set()]:
                # The database may be away.
                with suppress(Failed):
                    jobs = await asyncio.to_thread(self.query, JOBS)
                    holders = {(job["id"], job["due"]): job["name"] for job in jobs}
                    for death in deaths:
                        if death.orphans is None:
                            death.orphans = {job for job, name in holders.items() if name == death.node}
                        death.orphans = {
                            job for job in death.orphans if holders.get(job, "") in (None, death.node)
                        }
                        death.resumed_after = time.time() - death.at


@asynccontextmanager
async def prepared(
    workspace: Workspace, query: Query, shop: Shop, size: int, seed: int
) -> AsyncIterator[Trial]:
    async with Mocks().listening() as mocks:
        key = await asyncio.to_thread(shop.set_up, workspace, mocks.host)
        options = ["--allow-host", mocks.host, "--public-url", PUBLIC_URL, "--chat-rate-limit", str(MANY)]
        async with cluster(workspace, size, *options) as nodes:
            trial = Trial(shop, query, mocks, nodes, Load(nodes, key, mocks.host, seed))
            follower = asyncio.create_task(trial.follow_deaths())
            try:
                yield trial
            finally:
                follower.cancel()
