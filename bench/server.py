"""The HTTP API: `invoke`, and the console's pages over a large workspace."""

import json
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote

from bench import servers
from bench.client import Client, connect, serving, serving_with_key
from bench.files import Row, write_csv
from bench.harness import Bench, Cost, expect, report
from bench.job import AGENT, answer, customer, prepared

CATALOG = "/catalogs/customers"
FIELD = f"{CATALOG}/fields/subject"
SPEC = {"agent": "subject", "inputs": {name: name for name in ["name", "city", "orders"]}}


def on_postgres(case: Callable[[Bench, str, str], None]) -> Callable[[Bench], None]:
    def run(bench: Bench) -> None:
        with servers.postgres() as db:
            case(bench, db, " postgres")

    return run


def invoke(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    """Each call through Errand is paired with the same call straight to the mock."""
    with prepared(bench, db=db) as job, serving_with_key(job.workspace) as client:
        with closing(connect(job.mock.url)) as connection:
            mock, added = replace(client, connection=connection), []
            for number in range(bench.size(2_000, 20)):
                messages = [{"role": "system", "content": AGENT["instructions"]}]
                messages.append({"role": "user", "content": f"name: User {number}"})
                _, own = mock.timed(
                    partial(mock.send, "POST", "/v1/chat/completions", {"messages": messages})
                )
                body = {"input": customer(number)}
                run, whole = client.timed(partial(client.call, "POST", "/agents/subject/invoke", body))
                expect("output", run["output"], answer(number))
                added.append(replace(whole, seconds=whole.seconds - own.seconds))
        job.expect_calls(2 * len(added))
        slow = statistics.quantiles([cost.seconds * 1000 for cost in added], n=100)[98]
        report(
            f"invoke{engine}",
            Cost.typical(added),
            "added at the median",
            f"{slow:.1f} ms at the 99th percentile",
        )


def person(number: int) -> Row:
    spread = number * 7919 % 1_000_003
    note = f"Asked about order {spread}, and would like news of jackets, tents and the summer sale."
    return {**customer(number), "email": f"user{spread}@example.com", "spent": spread / 100, "note": note}


def send_file(client: Client, file: object) -> str:
    path = f"{CATALOG}/imports/" + str(client.call("POST", f"{CATALOG}/imports?file=in.csv", file)["id"])
    expect("the file", client.until(path, lambda found: found["state"] != "reading")["error"], None)
    return path


def commit(client: Client, path: str) -> Any:
    client.call("POST", f"{path}/commit")
    return client.until(path, lambda found: found["state"] != "importing")["report"]


def fill(client: Client, path: str = FIELD) -> Any:
    client.call("PUT", path, SPEC)
    return client.until(path, lambda field: field["state"] != "filling")


def pages(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    rows = bench.size(1_000_000, 3_000)
    with prepared(bench, db=db) as job, serving_with_key(job.workspace) as client:

        def step(label: str, work: Callable[[], Any], count: int = 0) -> Any:
            result, cost = client.timed(work)
            report(f"{label}{engine}", cost, rows=count)
            return result

        file = job.workspace.folder / "in.csv"
        write_csv(file, map(person, range(rows)))
        path = step("upload and review", partial(send_file, client, file), rows)
        expect("items added", step("commit", partial(commit, client, path))["added"], rows)
        estimate = step("estimate", partial(client.call, "POST", f"{FIELD}/estimate", SPEC))
        expect("runs estimated", estimate["to_ask"], rows)
        expect("cells filled", step("fill", partial(fill, client), rows)["counts"]["filled"], rows)
        job.expect_calls(rows)
        last = client.call("GET", f"{CATALOG}/items/{rows - 1}")
        expect("the last answer", last["values"]["subject"], answer(rows - 1)["subject"])

        edit = {"values": {"city": "Porto"}}
        step("edit a cell", partial(client.call, "PATCH", f"{CATALOG}/items/{rows // 2}", edit))
        client.send("DELETE", f"/api/v1{CATALOG}/items/7")
        for label, query, total in scans(rows):
            address = f"{CATALOG}/items?limit=50&{query}"
            expect(label, step(label, partial(client.call, "GET", address))["total"], total)
            if total > rows / 2:
                step("  its middle", partial(client.call, "GET", f"{address}&offset={total // 2}"))
        for label, address in page_calls(rows, last["cells"]["subject"]["run"]):
            step(label, partial(client.call, "GET", address))

        write_csv(file, ({**person(n), "spent": 1} if n % 100 == 0 else person(n) for n in range(rows)))
        path = step("upload and review again", partial(send_file, client, file), rows)
        changes = step("commit again", partial(commit, client, path), rows)
        expect("changes", (changes["added"], changes["changed"]), (1, rows // 100))


def scans(rows: int) -> list[tuple[str, str, int]]:
    """Each with how many items it must find. One item has been deleted, and one edited."""
    return [
        ("sort by number", "sort=spent&descending=true", rows - 1),
        ("sort by text", "sort=email", rows - 1),
        ("sort by answer", "sort=subject", rows - 1),
        (
            "filter",
            "filter=" + quote("city = porto or orders = 3"),
            len(range(3, rows, 17)) + (rows // 2 % 17 != 3),
        ),
        ("search", "search=" + quote(f"USER{(rows - 5) * 7919 % 1_000_003}@ shoes"), 1),
        ("cells in a state", "field=subject&state=failed", 0),
    ]


def page_calls(rows: int, run: str) -> list[tuple[str, str]]:
    return [
        ("catalogs", "/catalogs"),
        ("catalog", CATALOG),
        ("first items", f"{CATALOG}/items?limit=50"),
        ("last items", f"{CATALOG}/items?limit=50&offset={rows - 60}"),
        ("agents", "/agents"),
        ("agent", "/definitions/agent/subject"),
        ("logs", "/runs?limit=50"),
        ("logs of an agent", "/runs?limit=50&agent=subject&version=1"),
        ("logs, no such outcome", "/runs?limit=50&state=failed"),
        ("logs, no such source", "/runs?limit=50&agent=subject&source=api"),
        ("logs of a source with no runs", "/runs?limit=50&source=api"),
        ("logs, no such subject", "/runs?limit=50&subject=nobody"),
        ("run", f"/runs/{run}"),
        ("run's events", f"/runs/{run}/events"),
        ("usage", "/usage"),
    ]


def demo(bench: Bench) -> None:
    """From the command's start until it has served the console's page, on a new database."""
    with bench.workspace() as workspace:
        workspace.errand("settings", "set", "auto", "built-in/HuggingFaceTB/SmolLM2-135M-Instruct")
        start = time.perf_counter()
        with serving(workspace, "demo") as client:
            page, cost = client.timed(partial(client.send, "GET", "/"))
            seconds = time.perf_counter() - start
            expect("the console's page", b'id="root"' in page, True)
            expect("health", json.loads(client.send("GET", "/healthz")), {"ok": True})
        report("demo", replace(cost, seconds=seconds))
