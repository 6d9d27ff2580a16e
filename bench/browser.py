"""The console and the web chat's widget, in Chromium."""

import gzip
import json
import os
import re
import shutil
import statistics
import subprocess
import uuid
from dataclasses import dataclass

from bench.client import Client, serving
from bench.harness import ROOT, Bench, Failed, Skipped, Workspace, started
from bench.shop import crowd, shop
from bench.standards import AGENTS, DEFINITIONS, WRITER, journey

# 10 Mbit/s, with a round trip of 40 ms.
DISTANT = {"latency": 40, "downloadThroughput": 1_250_000, "uploadThroughput": 1_250_000}
# Each page of the demo, and a pattern that its content matches.
PAGES = {
    "/agents": "review-sentiment",
    "/agents/review-reply": "Instructions",
    "/catalogs/reviews": "R-1002",
    "/journeys/cart-reminder": "reminder-writer",
    "/people": "@example.com",
    "/deliveries": "review-follow-up",
    "/logs": "review-sentiment|product-type",
    "/usage": "review-sentiment",
    "/reference": "/api/v1",
}
CROWDED = {
    "/agents": "crowd-1",
    "/agents/crowd-1": "Instructions",
    "/journeys": "crowd-0",
    "/journeys/long": "writer-0",
    "/logs": "review-sentiment|product-type",
}


@dataclass(frozen=True)
class Load:
    """Seconds from the start of the navigation, and bytes as they were sent."""

    paint: float
    content: float
    requests: float
    code: float
    fonts: float
    data: float
    opening: float = 0

    def __str__(self) -> str:
        times = f"first paint {self.paint * 1000:>4.0f} ms, content {self.content * 1000:>5.0f} ms"
        sizes = f"{self.code / 1000:.0f} KB of code, {self.fonts / 1000:.0f} of fonts"
        return f"{times}, {self.requests:>3.0f} requests: {sizes}, {self.data / 1000:.0f} of data"


def chromium() -> str | None:
    """If it is there, and Playwright too."""
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    found = next(filter(None, map(shutil.which, names)), None)
    return found if (ROOT / "console/node_modules/@playwright/test").exists() else None


def visit(workspace: Workspace, client: Client, pages: dict[str, str], **options: object) -> dict[str, Load]:
    """As a new admin. Each figure is a median."""
    workspace.run("users", "invite", f"{uuid.uuid4()}@example.com", "--role", "admin")
    token = re.findall(r"#(\w+)", workspace.stdout.read_text(encoding="utf-8"))[0]
    order = {"executablePath": chromium(), "url": client.url, "token": token, "pages": pages, **options}
    with started(["node", ROOT / "bench/browser.mjs"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        printed = node.communicate(json.dumps({**order, "times": workspace.bench.size(3, 1)}))[0]
    if node.returncode:
        raise Failed("a page did not load, as shown above")
    # It may have been idle for longer than the server keeps a connection.
    client.connection.close()
    return {
        path: Load(**{name: statistics.median(load[name] for load in loads) for name in loads[0]})
        for path, loads in json.loads(printed).items()
    }


def console(bench: Bench) -> None:
    if not chromium():
        raise Skipped("it needs Chromium and the console's packages, which scripts/test-console installs")
    with shop(bench) as (workspace, key), serving(workspace, "demo", key=key) as client:

        def show(label: str, pages: dict[str, str], **options: object) -> None:
            for path, load in visit(workspace, client, pages, **options).items():
                print(f"{label + path:<32} {load}", flush=True)

        show("", PAGES)
        show("distant ", {path: PAGES[path] for path in ["/agents", "/usage"]}, network=DISTANT)
        (load,) = visit(workspace, client, {"/shop.html": "Fernhollow"}, widget=True).values()
        script = client.send("GET", "/chat.js")
        sizes = f"{len(script) / 1000:.0f} KB, {len(gzip.compress(script)) / 1000:.0f} KB gzipped"
        print(f"widget: opens in {load.opening * 1000:.0f} ms; {sizes}", flush=True)

        writers = ({**WRITER, "name": f"writer-{number}"} for number in range(AGENTS))
        workspace.apply(
            *crowd(bench), *DEFINITIONS, *writers, {"kind": "journey", "name": "long", **journey(0)}
        )
        show("crowded ", CROWDED)
