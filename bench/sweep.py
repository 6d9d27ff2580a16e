"""Every route, command and MCP tool: on the demo's shop, and then among a great many definitions."""

import json
import re
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from bench.client import Client, serving
from bench.files import Row
from bench.harness import ROOT, Bench, Cost, Workspace, expect, report, started
from bench.shop import crowd, shop
from bench.tour import DEFINITIONS, PARTS, Tour

Costs = defaultdict[str, list[Cost]]

FILES = {
    "rows.csv": "external_id,review\nfile,A sample review\n",
    "paper.md": "# Sample\n\nSome words.\n",
    "mail.liquid": "Hello {{ name | default: 'friend' }}",
}
# Each command, and something that it prints. None calls a model. `#` stands for the round.
COMMANDS = {
    "--help": "enrich",
    "schema": "instructions",
    "render mail.liquid": "Hello friend",
    "apply agent.yaml": "",
    "export": "review-sentiment",
    "export catalog products": "Ridgeline",
    "import catalog rows-# rows.csv": "",
    "import profiles rows.csv": "",
    "import cases reply-cases rows.csv --replace": "",
    "enrich rows.csv --agent review-sentiment --dry-run": "",
    "test sentiment-cases --dry-run": "",
    "check spring-letter --no-model": "",
    "knowledge list": "help",
    "knowledge add papers paper.md": "",
    "knowledge documents papers": "paper.md",
    "knowledge remove papers paper.md": "",
    "knowledge sync help": "",
    "runs list --limit 50": "succeeded",
    "runs show 1": "succeeded",
    "deliveries list --limit 50": "email",
    "people export file": "file",
    "people delete file": "",
    "retention show": "",
    "retention apply": "",
    "usage": "review-sentiment",
    "agents list": "review-sentiment",
    "agents pause cli": "",
    "agents resume cli": "",
    "versions list": "review-sentiment",
    "versions show cli": "instructions",
    "versions restore cli 1": "",
    "versions diff cli": "",
    "versions publish cli": "",
    "versions duplicate cli cli-#": "",
    "versions archive cli-#": "",
    "settings set max_daily_runs 99999#": "",
    "settings list": "99999",
    "settings unset max_daily_runs": "",
    "keys create cli-#": "",
    "keys list": "cli-",
    "keys revoke cli-#": "",
    "users invite cli#@example.com": "/join#",
    "users list": "",
    "backup #.gz": "",
}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}


def summarize(label: str, costs: Mapping[str, list[Cost]], left_out: Iterable[str] = ()) -> None:
    """Of each call's median over the rounds."""
    each = sorted(((Cost.typical(all).seconds * 1000, name) for name, all in costs.items()), reverse=True)
    slowest = "; ".join(f"{name} {ms:.0f} ms" for ms, name in each[:3])
    median = statistics.median(ms for ms, _ in each)
    print(f"{label}: {len(each)} timed, median {median:.1f} ms. Slowest: {slowest}", flush=True)
    if left_out:
        print(f"  left out: {', '.join(left_out)}", flush=True)


def subcommands(workspace: Workspace, *words: str) -> list[str]:
    workspace.run(*words, "--help")
    listed = workspace.stdout.read_text(encoding="utf-8").partition("Commands:\n")[2].partition("\n\n")[0]
    names = [name for name in re.findall(r"^  (\w+)", listed, re.MULTILINE) if name != "help"]
    return [full for name in names for full in subcommands(workspace, *words, name)] or [" ".join(words)]


def commands(workspace: Workspace, rounds: range) -> Costs:
    costs: Costs = defaultdict(list)
    for n in rounds:
        workspace.write(
            "agent.yaml", json.dumps({"kind": "agent", "name": "cli", "instructions": f"Say {n}."})
        )
        for command, prints in COMMANDS.items():
            costs[command].append(workspace.errand(*command.replace("#", str(n)).split()))
            expect(f"{prints} from {command}", prints in workspace.stdout.read_text(encoding="utf-8"), True)
    return costs


def rpc(method: str, params: Row) -> dict[str, object]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def mcp(client: Client, workspace: Workspace, rounds: range) -> Costs:
    """A call's time includes the stand-in model's."""
    costs: Costs = defaultdict(list)
    client = replace(client, headers={"Accept": "application/json, text/event-stream"})

    def ask(label: str, method: str, params: Row) -> Any:
        answer, cost = client.timed(partial(client.call, "POST", "/mcp", rpc(method, params)))
        expect(f"an error from {label}", answer.get("error") or answer["result"].get("isError", False), False)
        costs[label].append(cost)
        return answer["result"]

    for n in rounds:
        ask("initialize", "initialize", HELLO)
        tools = ask("tools/list", "tools/list", {})["tools"]
        for tool in tools:
            if not re.search(r"-\d+$", tool["name"]):
                given = dict.fromkeys(tool["inputSchema"]["properties"], f"Sample {n}")
                ask(tool["name"], "tools/call", {"name": tool["name"], "arguments": given})
        start, pipes = time.perf_counter(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with started(
            [workspace.bench.errand, "mcp"], cwd=workspace.folder, env=workspace.environment, **pipes
        ) as it:
            assert it.stdin and it.stdout
            for message in [rpc("initialize", HELLO), rpc("tools/list", {})]:
                print(json.dumps(message), file=it.stdin, flush=True)
                answer = json.loads(it.stdout.readline())
            costs["errand mcp, until its list"].append(Cost(time.perf_counter() - start, 0))
            expect("its tools", answer["result"]["tools"], tools)
    return costs


def interfaces(workspace: Workspace, key: str, label: str, rounds: range, name_rest: bool) -> None:
    with serving(workspace, key=key) as client:
        tour = Tour(client)
        for n in rounds:
            for part in PARTS:
                part(tour, n)
        braze = {route for route, operation in tour.routes.items() if operation["tags"] == ["Braze"]}
        expect("Braze's routes that were left out", braze - tour.costs.keys(), set())
        rest = [it.replace("/api/v1", "") for it in tour.routes if it not in tour.costs and "/mcp" not in it]
        own = {route.replace("/api/v1", ""): it for route, it in tour.costs.items() if route not in braze}
        summarize(f"API{label}", own, rest if name_rest else [])
        summarize(f"Braze{label}", {route: tour.costs[route] for route in braze})
        summarize(f"MCP{label}", mcp(client, workspace, rounds))
    names = subcommands(workspace) if name_rest else []
    rest = [name for name in names if not any(f"{it} ".startswith(f"{name} ") for it in COMMANDS)]
    summarize(f"CLI{label}", commands(workspace, rounds), rest)


def everything(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    rounds, many = bench.size(5, 1), crowd(bench)
    with shop(bench, db) as (workspace, _):
        workspace.apply(*DEFINITIONS)
        for name, text in FILES.items():
            workspace.write(name, text)
        scopes = json.loads((ROOT / "docs/openapi.json").read_bytes())["components"]["schemas"]["Scope"]
        key = workspace.new_key("all", *re.findall(r"'(\w+:\w+)'", str(scopes)))
        interfaces(workspace, key, engine, range(rounds), name_rest=not engine)

        workspace.write("many.yaml", "\n---\n".join(map(json.dumps, many)))
        for label in ["apply", "apply unchanged"]:
            report(f"{label}{engine}", workspace.errand("apply", "many.yaml"), rows=len(many))
        cost = workspace.errand("export")
        expect("exported", workspace.stdout.read_text(encoding="utf-8").count("\nname: crowd-"), len(many))
        report(f"export{engine}", cost, rows=len(many))
        interfaces(workspace, key, f", crowded{engine}", range(rounds, 2 * rounds), name_rest=False)
