"""Which faults a round has, and in what order."""

import asyncio
import random
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from bench.faults import checker
from bench.faults.address import Address
from bench.faults.checker import Verdict
from bench.faults.disk import small_disk
from bench.faults.faults import MANNERS, DatabaseFaults, Faults
from bench.faults.postgres import pair
from bench.faults.records import in_postgres, in_sqlite
from bench.faults.shop import Shop
from bench.faults.trial import Trial, prepared
from bench.harness import TARGET, Bench, Skipped

# One is tried again and does no harm, but each stalls everyone for a second.
MOST_DEADLOCKS = 3
# A job's token never changes, so a node's commit is taken whoever holds the job by then. Renewing a
# lease is slowed too, so that the node commits before it finds out for itself.
NO_FENCING = """
CREATE FUNCTION same_token() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN NEW.token = OLD.token; RETURN NEW; END';
CREATE TRIGGER same_token BEFORE UPDATE ON jobs FOR EACH ROW EXECUTE FUNCTION same_token();
CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(2); RETURN NULL; END';
CREATE TRIGGER slow BEFORE UPDATE ON processes FOR EACH STATEMENT EXECUTE FUNCTION slow();
"""


@dataclass(frozen=True)
class Round:
    bench: Bench
    programs: Path
    may_mount: bool
    seed: int

    @asynccontextmanager
    async def three_nodes(self, shop: Shop) -> AsyncIterator[DatabaseFaults]:
        with pair(self.programs, self.may_mount) as servers:
            address, query = Address(servers), in_postgres(self.programs, lambda: servers.primary.url)
            async with address.listening() as url:
                with self.bench.workspace(url) as workspace:
                    async with prepared(workspace, query, shop, 3, self.seed) as trial:
                        yield DatabaseFaults(trial, random.Random(self.seed), address)

    def keep_logs(self, trial: Trial, name: str, postgres: str = "") -> None:
        kept = TARGET / "faults" / f"{name}-{self.seed}"
        kept.mkdir(parents=True, exist_ok=True)
        for node in trial.nodes:
            shutil.copy(node.log, kept)
        (kept / "calls.log").write_text("\n".join(map(repr, trial.mocks.calls)), encoding="utf-8")
        if postgres:
            (kept / "postgres.log").write_text(postgres, encoding="utf-8")

    async def on_postgres(self, seconds: int, kills: int) -> Verdict:
        async with self.three_nodes(Shop(seconds)) as faults:
            trial, chance = faults.trial, faults.chance
            order: list[Callable[[], Awaitable[None]]]
            order = [faults.pause, faults.spoil_calls, faults.cut_commits, faults.restart]
            chance.shuffle(order)
            # Only the first primary is on the small disk.
            first, second = sorted(chance.sample(range(len(order) + 2), 2))
            order.insert(first, faults.fill_primary)
            order.insert(second, faults.fail_over)

            async def strike() -> None:
                for fault in order:
                    await asyncio.sleep(seconds / 30)
                    await fault()

            async def kill() -> None:
                killer, start = replace(faults, chance=random.Random(f"{self.seed} kills")), time.time()
                for number in range(kills):
                    await asyncio.sleep(start + (number + 0.5) * seconds / kills - time.time())
                    # One node lives throughout, since a kill would free whatever it had left stuck.
                    await killer.kill(trial.nodes[1:])

            async with trial.load.running():
                await asyncio.gather(strike(), kill(), asyncio.sleep(seconds))
            verdict, log = await checker.judge(trial), faults.address.pair.log()
            self.keep_logs(trial, "postgres", log)
            deadlocks = verdict.outcomes["deadlock"] = log.count("deadlock detected")
            if deadlocks > MOST_DEADLOCKS:
                verdict.violations["few_deadlocks"] = [f"PostgreSQL logged {deadlocks}"]
            wanted = {"kill": kills, "stale answer": 1, "full disk": int(bool(faults.address.pair.disk))}
            limits = ["run daily_limit", "run budget", "message skipped", "max_concurrency reached"]
            met = dict.fromkeys(["import", *limits], 1)
            verdict.require(wanted | met | {f"provider {manner}": 1 for manner in MANNERS})
            if not faults.address.pair.disk:
                verdict.skipped.append("a full disk under PostgreSQL: no tmpfs can be mounted here")
            return verdict

    async def on_sqlite(self) -> Verdict:
        with (
            self.bench.workspace("disk/errand.db") as workspace,
            small_disk(workspace.folder / "disk", self.may_mount) as disk,
        ):
            if not disk:
                raise Skipped("a full disk under SQLite: no tmpfs can be mounted here")
            query = in_sqlite(workspace.folder / workspace.db)
            async with prepared(workspace, query, Shop(8), 1, self.seed) as trial:
                faults = Faults(trial, random.Random(self.seed))
                async with trial.load.running():
                    await asyncio.sleep(2)
                    await faults.kill(trial.nodes)
                    await asyncio.sleep(3)
                    await faults.fill(disk)
                    await asyncio.sleep(3)
                verdict = await checker.judge(trial)
                self.keep_logs(trial, "sqlite")
                verdict.require({"kill": 1, "full disk": 1})
                return verdict

    async def without_fencing(self) -> Verdict:
        async with self.three_nodes(Shop(10)) as faults:
            await asyncio.to_thread(faults.address.pair.primary.execute, NO_FENCING)
            async with faults.trial.load.running():
                await faults.pause()
            return await checker.judge(faults.trial, patience=3)
