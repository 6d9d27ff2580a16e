"""Whether a step costs more for those before it: in a journey, a chat, a conversation and a run."""

import asyncio
import json
import statistics
import time
from functools import partial

from bench import browser, servers
from bench.background import AGENT as CLERK
from bench.chats import DEFINITIONS, MANY, PATIENCE_SECONDS
from bench.client import Client, serving_with_key
from bench.customers import PUBLIC_URL, Web
from bench.files import Row
from bench.harness import Bench, Cost, expect, report
from bench.job import prepared
from bench.journeys import MESSAGE, walked
from bench.shop import REPLY, model
from bench.tenfold import Database, new_sqlite, report_growth


def step(number: int) -> Row:
    kinds: list[Row] = [
        {"type": "context", "set": {f"note{number}": "{{ context.answer.segment }} in {{ context.city }}"}},
        {"type": "decision", "if": f"context.note{number - 1} contains loyal", "else": "end"},
        {"type": "profile_update", "increment": {"steps": 1}},
        MESSAGE,
    ]
    return {**kinds[number % 4], "id": f"step{number}"}


async def chat(client: Client, turns: int) -> list[float]:
    web, seconds = Web(client.connection.port), []
    replies = await web.join(0)
    for turn in range(turns):
        sent = time.perf_counter()
        await web.say(0, turn, f"Hello, where is the order that I asked about in ticket {turn}?")
        arrived, text = await asyncio.wait_for(replies.get(), PATIENCE_SECONDS)
        expect(f"whether {text!r} answers {turn}", f"case {turn}." in text, True)
        seconds.append(arrived - sent)
    web.listeners[0].cancel()
    return seconds


def converse(client: Client, turns: int) -> tuple[str, list[float]]:
    body = {"agent": "concierge", "objective": "Look into ticket 0", "mode": "non_interactive"}
    path = (
        "/conversations/" + client.call("POST", "/background/conversations?wait=30s", body)["conversation_id"]
    )

    def turn(number: int) -> None:
        client.call("POST", f"{path}/messages", {"text": f"And what of ticket {number}?"})
        said = client.call("GET", f"{path}?wait=30s")["last_message"]["text"]
        expect(f"whether {said!r} answers {number}", f"case {number}." in said, True)

    return path, [client.timed(partial(turn, number))[1].seconds for number in range(1, turns + 1)]


def report_turns(label: str, client: Client, path: str, seconds: list[float]) -> None:
    """The last twenty turns, beside the twenty that end the first tenth."""
    early, late = (statistics.median(seconds[:end][-20:]) for end in (len(seconds) // 10, None))
    reading = client.typical(partial(client.call, "GET", path))[1]
    notes = (
        f"{late / early:.1f} times that of turn {len(seconds) // 10}",
        f"{reading.seconds * 1000:.0f} ms to read it all",
    )
    report(label, Cost(late, reading.peak_bytes), *notes)


def talks(bench: Bench, db: str, engine: str) -> None:
    turns = bench.size(500, 20)
    with prepared(bench, db=db) as job:
        job.workspace.apply(*DEFINITIONS)
        job.workspace.apply({"kind": "chat_settings", "name": "default", "daily_turns": turns})
        options = ["--public-url", PUBLIC_URL, "--chat-rate-limit", str(MANY)]
        with serving_with_key(job.workspace, *options) as client:
            seconds = asyncio.run(chat(client, turns))
            path = "/chats/" + client.call("GET", "/chats")["items"][0]["id"]
            report_turns(f"chat turn {turns}{engine}", client, path, seconds)
            report_turns(f"background turn {turns}{engine}", client, *converse(client, turns))


def long_run(bench: Bench, db: str, engine: str) -> None:
    most, figures = bench.size(200, 20), []
    with prepared(bench, db=db) as job, model() as provider:
        tool = {"kind": "tool", "name": "look", "type": "http", "description": "Looks it up."}
        call = {"method": "POST", "url": f"{job.mock.url}/tool", "parameters": {"fields": {"note": "string"}}}
        clerk = {**CLERK, "model": "any/m", "tools": ["look"], "output": None, "limits": {"steps": most}}
        job.workspace.apply(provider, {**tool, **call}, clerk)
        with serving_with_key(job.workspace, "--allow-host", job.mock.url.removeprefix("http://")) as client:
            for steps in (most // 10, most):
                body = {"input": {"task": f"Look {steps - 1} times"}, "fresh": True}
                run, whole = client.typical(partial(client.call, "POST", "/agents/clerk/invoke", body))
                expect("the answer", run["output"], REPLY)
                path = f"/api/v1/runs/{run['id']}"
                events, reading = client.typical(partial(client.send, "GET", f"{path}/events"))
                kinds = [event["type"] for event in json.loads(events)["items"]]
                expect("requests", kinds.count("request"), steps)
                found = {f"a run of {most} steps": whole, "  its events": reading}
                found["  its plan"] = client.typical(partial(client.send, "GET", f"{path}/plan"))[1]
                if browser.chromium():
                    (load,) = browser.visit(job.workspace, client, {f"/logs/{run['id']}": REPLY}).values()
                    found["  its page"] = Cost(load.content, 0)
                figures.append(found)
    for label, small in figures[0].items():
        notes = [f"{len(events) / 1e6:.1f} MB sent"] if "events" in label else []
        report_growth(f"{label}{engine}", small, figures[1][label], *notes)


def compare(bench: Bench, database: Database, engine: str) -> None:
    people, costs = bench.size(300, 10), []
    for steps in (20, 200):
        with database() as db:
            costs.append(walked(bench, db, people, *map(step, range(steps - 3))))
    report_growth(f"journey of 200 steps{engine}", costs[0], costs[1], rows=people)
    for case in (talks, long_run):
        with database() as db:
            case(bench, db, engine)


def sqlite(bench: Bench) -> None:
    compare(bench, new_sqlite, "")


def postgres(bench: Bench) -> None:
    compare(bench, servers.postgres, " postgres")
