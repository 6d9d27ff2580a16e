"""The nodes. Each is started again whenever it ends, as a service manager would."""

import asyncio
import os
import re
import signal
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path

from bench.harness import Failed, Workspace

RESTART_SECONDS = 0.5
PATIENCE_SECONDS = 90


async def until(holds: Callable[[], object], seconds: float) -> bool:
    """Whether it came to hold in that time."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not holds():
                await asyncio.sleep(0.02)
    return bool(holds())


class Node:
    def __init__(self, letter: str, workspace: Workspace, options: Sequence[str]) -> None:
        self.letter, self.workspace, self.options = letter, workspace, options
        self.log = workspace.folder / f"node-{letter}.log"
        # These three are of its present life. The port is 0 while it does not listen.
        self.name, self.pid, self.port = "", 0, 0
        self.is_paused = False
        # The ends that nobody asked for.
        self.exits: list[str] = []

    async def supervise(self) -> None:
        with self.log.open("a") as log:
            for life in count(1):
                self.name = f"{self.letter}-{life}"
                print(f"--- {self.name}", file=log, flush=True)
                process = await asyncio.create_subprocess_exec(
                    *(self.workspace.bench.errand, "serve", "--listen", "127.0.0.1:0"),
                    *("--node-name", self.name, *self.options),
                    cwd=self.workspace.folder,
                    env=self.workspace.environment,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=log,
                )
                try:
                    said = await process.stdout.readline() if process.stdout else b""
                    if address := re.search(rb"127\.0\.0\.1:(\d+)", said):
                        self.pid, self.port = process.pid, int(address[1])
                    code = await process.wait()
                    if self.port:
                        self.exits.append(f"{self.name} exited with {code}: {self.last_words()}")
                finally:
                    self.port = 0
                    if process.returncode is None:
                        process.kill()
                        await process.wait()
                await asyncio.sleep(RESTART_SECONDS)

    def last_words(self) -> str:
        return self.log.read_text(encoding="utf-8", errors="replace")[-300:].strip()

    def kill(self) -> None:
        self.port = 0
        os.kill(self.pid, signal.SIGKILL)

    def pause(self, is_paused: bool) -> None:
        self.is_paused = is_paused
        os.kill(self.pid, signal.SIGSTOP if is_paused else signal.SIGCONT)

    def local_ports(self) -> set[int]:
        """Those of its connections, by which a mock can tell who is calling."""
        sockets = set()
        for descriptor in Path(f"/proc/{self.pid}/fd").glob("*"):
            with suppress(OSError):
                sockets.add(os.readlink(descriptor))
        rows = map(str.split, Path("/proc/net/tcp").read_text(encoding="utf-8").splitlines()[1:])
        return {int(row[1].split(":")[1], 16) for row in rows if f"socket:[{row[9]}]" in sockets}


async def until_all_listen(nodes: Sequence[Node]) -> None:
    await until(lambda: all(node.port for node in nodes), PATIENCE_SECONDS)
    for node in nodes:
        if not node.port:
            raise Failed(f"node {node.letter} did not start: {node.last_words()}")


@asynccontextmanager
async def cluster(workspace: Workspace, size: int, *options: str) -> AsyncIterator[list[Node]]:
    nodes = [Node(chr(ord("a") + number), workspace, options) for number in range(size)]
    supervisors = [asyncio.create_task(node.supervise()) for node in nodes]
    try:
        await until_all_listen(nodes)
        yield nodes
    finally:
        for supervisor in supervisors:
            supervisor.cancel()
        await asyncio.wait(supervisors)
