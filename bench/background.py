"""The Background channel: many runs of five steps at once, and a great many that wait for a person."""

import json
from contextlib import ExitStack, closing
from functools import partial

from bench.client import Client, connect, serving, serving_with_key
from bench.harness import Bench, Cost, expect, report
from bench.job import RULES, answer, prepared
from bench.journeys import IDLE_SECONDS, idle

CONNECTIONS = 500
STEPS = 5
LATENCY_MS = 500
AGENT = {
    "kind": "agent",
    "name": "clerk",
    "model": "mock/mock",
    "instructions": RULES,
    "output": {"fields": {"subject": "string", "segment": "string", "score": "number"}},
}


def start_all(client: Client, count: int, objective: str, mode: str) -> None:
    """Each connection has one request under way."""
    headers = {"Authorization": f"Bearer {client.key}", "Content-Type": "application/json"}
    with ExitStack() as stack:
        address = f"{client.connection.host}:{client.connection.port}"
        connections = [stack.enter_context(closing(connect(address))) for _ in range(CONNECTIONS)]
        for number in range(count + CONNECTIONS):
            connection = connections[number % CONNECTIONS]
            if number >= CONNECTIONS:
                response = connection.getresponse()
                response.read()
                expect("a status", response.status, 202)
            if number < count:
                body = json.dumps({"agent": "clerk", "objective": f"{objective} User {number}", "mode": mode})
                connection.request("POST", "/api/v1/background/conversations", body.encode(), headers)
    # It may have been idle for longer than the server keeps a connection.
    client.connection.close()


def until_none_works(client: Client) -> None:
    client.until("/conversations?state=working&limit=1", lambda page: not page["items"])


def expect_all(client: Client, count: int, state: str) -> None:
    found, cursor = 0, ""
    while cursor is not None:
        page = client.call("GET", f"/conversations?limit=1000{cursor and '&cursor='}{cursor}")
        for conversation in page["items"]:
            expect("a state", conversation["state"], state)
            if state == "succeeded":
                number = int(conversation["title"].split()[-1])
                expect("an output", conversation["last_message"]["output"], answer(number))
        found, cursor = found + len(page["items"]), page["next_cursor"]
    expect("conversations", found, count)


def steps(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    """From the first request to the last closing message."""
    runs = bench.size(2_000, 40)
    with prepared(bench, db=db, in_flight=runs, latency_ms=LATENCY_MS) as job:
        tool = {"kind": "tool", "name": "look", "type": "http", "description": "Looks it up."}
        call = {"method": "GET", "url": f"{job.mock.url}/tool", "parameters": {"fields": {"step": "integer"}}}
        job.workspace.apply({**tool, **call}, {**AGENT, "tools": ["look"]})
        with serving_with_key(job.workspace, "--allow-host", job.mock.url.removeprefix("http://")) as client:

            def work() -> None:
                start_all(client, runs, "Write to", "non_interactive")
                until_none_works(client)

            for done, label in enumerate(["first", "second"], 1):
                cost = client.timed(work)[1]
                expect_all(client, done * runs, "succeeded")
                job.expect_calls(done * runs * STEPS)
                expect("calls of the tool", job.mock.calls().tools, done * runs * (STEPS - 1))
                ratio = f"{cost.seconds / (STEPS * LATENCY_MS / 1000):.2f} times the mock's time"
                report(f"five steps, {label} round{engine}", cost, ratio, rows=runs)


def asking(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    """Each idle figure is of a server that was just started."""
    runs, seconds = bench.size(100_000, 200), bench.size(IDLE_SECONDS, 1)
    with prepared(bench, db=db) as job:
        job.workspace.apply(AGENT)
        with serving_with_key(job.workspace) as client:
            empty = idle(client, seconds)
            _, started = client.timed(partial(start_all, client, runs, "Ask first,", "interactive"))
            _, rest = client.timed(partial(until_none_works, client))
            report(
                f"starting and asking{engine}",
                Cost(started.seconds + rest.seconds, rest.peak_bytes),
                rows=runs,
            )
            expect_all(client, runs, "waiting")
        with serving(job.workspace, key=client.key) as client:
            print(
                f"idle{engine}: {empty} with no run waiting; {idle(client, seconds)} with {runs:,}",
                flush=True,
            )
            for path in ["/conversations", "/conversations?search=user+7", "/assistant"]:
                report(f"GET {path}{engine}", client.timed(partial(client.call, "GET", path))[1])

            def respond() -> object:
                client.call("POST", "/runs/1/respond", {"text": "This one"})
                return client.call("GET", "/runs/1?wait=10s")["state"]

            state, cost = client.timed(respond)
            expect("the answered run", state, "succeeded")
            report(f"answering one{engine}", cost)
