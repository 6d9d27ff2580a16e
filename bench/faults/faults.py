"""What goes wrong. Each fault strikes, lasts a while, and is mended."""

import asyncio
import random
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bench.faults.address import Address
from bench.faults.cluster import Node, until
from bench.faults.disk import Disk
from bench.faults.mocks import TOOLS, Call, Manner
from bench.faults.trial import Death, Trial

AIM_SECONDS = 4
PATIENCE_SECONDS = 40
MANNERS: list[Manner] = ["hang", "drip", "flood", "refuse"]


@dataclass(frozen=True)
class Faults:
    trial: Trial
    chance: random.Random

    def note(self, fault: str, detail: str = "") -> None:
        self.trial.faults[fault] += 1
        print(f"{time.time() - self.trial.began:5.1f} s  {fault} {detail}", file=sys.stderr, flush=True)

    async def caller(
        self, among: Sequence[Node], wanted: Callable[[Call], bool], seconds: float
    ) -> tuple[Node, Call] | None:
        """One of those nodes, while it waits for the answer to such a call."""
        give_up = time.time() + seconds
        while call := await self.trial.mocks.catch(wanted, give_up - time.time()):
            for node in among:
                if node.port and not node.is_paused and call.from_port in node.local_ports():
                    return node, call
            call.is_held = False
        return None

    async def kill(self, among: Sequence[Node]) -> None:
        """At the worst moment if one comes: the far side has acted, and the node has not heard."""
        kind = self.chance.choice(["model", "hook", "sms", "callback", *TOOLS])

        def standing() -> list[Node]:
            return [node for node in among if node.port and not node.is_paused]

        if caught := await self.caller(among, lambda call: call.kind == kind, AIM_SECONDS):
            node, call = caught
            call.is_held = False
        elif await until(standing, PATIENCE_SECONDS):
            node = self.chance.choice(standing())
        else:
            return
        node.kill()
        self.trial.deaths.append(Death(node.name))
        self.note("kill", f"{node.name}, in a call of {kind}" if caught else node.name)

    async def pause(self) -> None:
        """The node wakes with a model's answer in hand, while another node is asking the same question."""
        mocks = self.trial.mocks
        caught = await self.caller(
            self.trial.nodes, lambda call: (call.party, call.key) == ("clerk", "0"), PATIENCE_SECONDS
        )
        if not caught:
            return
        node, first = caught
        node.pause(True)
        self.trial.deaths.append(Death(node.name))
        self.note("pause", node.name)
        first.is_held = False
        # It cannot hang up, and its calls no longer count toward the provider's limit.
        ports = node.local_ports()
        for call in mocks.calls:
            if not call.ended and call.from_port in ports:
                call.ended = time.time()

        # It may hold locks that everyone needs.
        with self.trial.stalled(by=node.name):
            again = await mocks.catch(
                lambda call: (call.ticket, call.key) == (first.ticket, "0"), PATIENCE_SECONDS
            )
        await until(lambda: all(d.orphans == set() for d in self.trial.deaths if d.node == node.name), 5)
        node.pause(False)
        if again:
            self.trial.stale.append(first)
            await asyncio.sleep(3)
            again.is_held = False

    async def spoil_calls(self) -> None:
        manners = MANNERS * 2
        self.chance.shuffle(manners)
        self.trial.mocks.manners.extend(manners)
        if await until(lambda: not self.trial.mocks.manners, PATIENCE_SECONDS):
            for manner in MANNERS:
                self.note(f"provider {manner}")

    async def fill(self, disk: Disk) -> None:
        """Until requests have been refused for a while."""
        load, before = self.trial.load, self.trial.load.unavailable
        give_up = time.time() + PATIENCE_SECONDS
        # A database may free space of its own.
        while load.unavailable == before and time.time() < give_up:
            await asyncio.to_thread(disk.fill)
            await asyncio.sleep(0.2)
        if load.unavailable > before:
            self.note("full disk")
            await asyncio.sleep(self.chance.uniform(2, 4))
        disk.clear()


@dataclass(frozen=True)
class DatabaseFaults(Faults):
    address: Address

    async def restart(self) -> None:
        mode, primary = self.chance.choice(["fast", "immediate"]), self.address.pair.primary
        self.note("restart", mode)
        with self.trial.stalled():
            await asyncio.to_thread(primary.stop, mode)
            await asyncio.sleep(self.chance.uniform(0, 3))
            await asyncio.to_thread(primary.start)

    async def fail_over(self) -> None:
        self.note("failover")
        with self.trial.stalled():
            await asyncio.to_thread(self.address.pair.primary.stop)
            await asyncio.sleep(self.chance.uniform(0, 3))
            await asyncio.to_thread(self.address.pair.promote)

    async def cut_commits(self) -> None:
        """What a restart or a failover does to a commit only by luck."""
        self.note("unanswered commits")
        for _ in range(20):
            self.address.commits_to_cut += 1
            await asyncio.sleep(self.chance.uniform(0, 0.3))
        self.address.commits_to_cut = 0

    async def fill_primary(self) -> None:
        if disk := self.address.pair.disk:
            with self.trial.stalled():
                await self.fill(disk)
                # It stops if it cannot write its log.
                await asyncio.to_thread(self.address.pair.primary.start)
