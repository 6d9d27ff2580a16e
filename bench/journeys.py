"""Journeys: agent, decision and message; and a great many people in a delay."""

import time
from functools import partial

from bench.client import Client, serving, serving_with_key
from bench.files import Row, write_csv
from bench.harness import Bench, Cost, Use, expect, report
from bench.job import customer, prepared
from bench.people import person, send_all

CHANNEL = {"kind": "channel", "name": "mail", "type": "sandbox"}
MESSAGE = {
    "id": "write",
    "type": "message",
    "channel": "mail",
    "subject": "{{ context.answer.subject }}",
    "body": "Hi {{ ${first_name} | default: 'there' }},\n\nThey are back in your size. Have a look.",
}
ASK = {
    "id": "ask",
    "type": "agent",
    "agent": "subject",
    "input": {name: f"{{{{ context.{name} }}}}" for name in ["name", "city", "orders"]},
    "save_as": "answer",
}
LOYAL = {"id": "loyal", "type": "decision", "if": "context.answer.segment = loyal", "else": "end"}
IDLE_SECONDS = 20


def journey(entry: Row, *steps: object) -> dict[str, object]:
    return {"kind": "journey", "name": "j", "state": "live", "entry": entry, "steps": steps}


def restocked(number: int) -> Row:
    return {"external_id": person(number)["external_id"], "name": "restocked", "properties": customer(number)}


def walked(bench: Bench, db: str, people: int, *between: Row) -> Cost:
    """From the first event to the last message."""
    steps: list[Row] = [ASK, LOYAL, *between, MESSAGE]
    with prepared(bench, db=db) as job, serving_with_key(job.workspace) as client:
        job.workspace.apply(CHANNEL, journey({"type": "event", "event": "restocked"}, *steps))
        send_all(client, "attributes", map(person, range(people)))
        accepted = send_all(client, "events", map(restocked, range(people)))
        figures, rest = client.timed(lambda: client.until("/journeys/j", lambda now: now["active"] == 0))
        for step in steps:
            if step["type"] == "message":
                expect("messages", figures["steps"][step["id"]]["outcomes"], {"sent": people})
        job.expect_calls(people)
        for sent in client.call("GET", "/deliveries?limit=50")["items"]:
            number = client.call("GET", f"/profiles/{sent['profile']}")["external_id"].rsplit("-")[-1]
            expect("a subject", sent["summary"], f"Your shoes are back, User {number}")
        return Cost(accepted.seconds + rest.seconds, rest.peak_bytes)


def walk(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    people = bench.size(100_000, 300)
    report(f"journey{engine}", walked(bench, db, people), rows=people)


def idle(client: Client, seconds: int) -> str:
    """The server's share of a core, and its memory, while nothing is due."""
    time.sleep(1)
    before = Use.of(client.pid)
    time.sleep(seconds)
    after = Use.of(client.pid)
    return (
        f"{(after.busy_seconds - before.busy_seconds) / seconds:.2%} of a core and {after.megabytes:.0f} MB"
    )


def waiting(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    """A scheduled campaign puts everyone in a delay. Each idle figure is of a new process."""
    people, seconds = bench.size(1_000_000, 1_000), bench.size(IDLE_SECONDS, 1)
    with bench.workspace(db) as workspace:
        write_csv(workspace.folder / "people.csv", map(person, range(people)))
        workspace.errand("import", "profiles", "people.csv")
        with serving_with_key(workspace) as client:
            empty = idle(client, seconds)
            workspace.apply(
                CHANNEL, journey({"type": "schedule"}, {"id": "wait", "type": "delay", "for": "3d"}, MESSAGE)
            )
            client.connection.close()
            _, cost = client.timed(lambda: client.until("/journeys/j", lambda now: now["active"] == people))
            report(f"entering on a schedule{engine}", cost, rows=people)
        with serving(workspace, key=client.key) as client:
            print(
                f"idle{engine}: {empty} with nobody waiting; {idle(client, seconds)} with {people:,}",
                flush=True,
            )
            client.connection.close()
            scrapes = [client.timed(partial(client.send, "GET", "/metrics"))[1] for _ in range(9)]
            report(f"GET /metrics{engine}", Cost.typical(scrapes))
            for path in ["", "/entries", "/entries?step=wait", "/entries?state=exited"]:
                report(
                    f"GET /journeys/j{path}{engine}",
                    client.timed(partial(client.call, "GET", f"/journeys/j{path}"))[1],
                )
