"""A server that nobody uses."""

import re
import time
from contextlib import ExitStack
from pathlib import Path

from bench import servers
from bench.client import serving
from bench.harness import Bench, Use, expect
from bench.shop import crowd, shop


def resident_megabytes(pid: int) -> float:
    """With the pages of the binary that it has touched."""
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 / 1e6


def servers_at_rest(bench: Bench) -> None:
    """They idle side by side."""
    seconds = bench.size(30, 1)
    with ExitStack() as stack:
        workspaces, use = {}, stack.enter_context
        for engine in ["", " postgres"]:
            new, demo, crowded = (use(servers.postgres()) if engine else "errand.db" for _ in range(3))
            workspaces[f"new{engine}"] = use(bench.workspace(new))
            workspaces[f"demo{engine}"] = use(shop(bench, demo))[0]
            workspaces[f"crowded{engine}"] = use(shop(bench, crowded))[0]
            workspaces[f"crowded{engine}"].apply(*crowd(bench))
        clients = {label: use(serving(workspace)) for label, workspace in workspaces.items()}
        time.sleep(bench.size(5, 1))
        before = {label: Use.of(client.pid) for label, client in clients.items()}
        time.sleep(seconds)
        for label, client in clients.items():
            after, resident = Use.of(client.pid), resident_megabytes(client.pid)
            expect("health", client.send("GET", "/healthz"), b'{"ok":true}')
            share = (after.busy_seconds - before[label].busy_seconds) / seconds
            memory = f"{resident:.0f} MB resident, {after.megabytes:.0f} MB of it anonymous"
            print(f"idle {label}: {share:.2%} of a core, {memory}", flush=True)
