"""What a chat's turn adds to the model's own time, while a column fills on the same provider."""

import asyncio
import random
import statistics
import time
from dataclasses import dataclass, replace

from bench.client import Client, serving_with_key
from bench.customers import ACCOUNT, PUBLIC_URL, SHOP_NUMBER, TOKEN, Medium, Phones, Replies, Web
from bench.files import write_csv
from bench.harness import Bench, Failed, expect, report
from bench.job import Job, customer, prepared
from bench.server import FIELD, SPEC, commit, send_file

LATENCY_MS = 500
ROUNDS = 4
PATIENCE_SECONDS = 60
MANY = 1_000_000
DEFINITIONS: list[dict[str, object]] = [
    {
        "kind": "agent",
        "name": "concierge",
        "model": "mock/mock",
        "instructions": "Help the shop's customers with their orders, briefly and kindly. " * 15,
        "limits": {"daily_runs": MANY},
    },
    {"kind": "chat_settings", "name": "default", "strangers_daily_turns": MANY},
    {"kind": "channel", "name": "site", "type": "web", "agent": "concierge", "origins": [PUBLIC_URL]},
]
SMS = {"kind": "channel", "name": "sms", "type": "twilio", "agent": "concierge", "from": SHOP_NUMBER}


@dataclass(frozen=True)
class Crowd:
    size: int
    round_seconds: int

    async def chat(self, medium: Medium) -> list[list[float]]:
        """For each customer, the seconds that each turn added."""
        inboxes = [await medium.join(number) for number in range(self.size)]
        start = time.perf_counter()
        added = await asyncio.gather(*(self.talk(medium, n, inbox, start) for n, inbox in enumerate(inboxes)))
        expect("replies that nobody asked for", sum(inbox.qsize() for inbox in inboxes), 0)
        return added

    async def talk(self, medium: Medium, number: int, replies: Replies, start: float) -> list[float]:
        moments, added = random.Random(number), []
        for turn in range(ROUNDS):
            await asyncio.sleep(start + (turn + moments.random()) * self.round_seconds - time.perf_counter())
            ticket, sent = number * ROUNDS + turn, time.perf_counter()
            await medium.say(
                number, ticket, f"Hello, where is the order that I asked about in ticket {ticket}?"
            )
            try:
                arrived, text = await asyncio.wait_for(replies.get(), PATIENCE_SECONDS)
            except TimeoutError:
                raise Failed(f"customer {number} got no reply to message {turn + 1}") from None
            expect(f"whether {text!r} answers {ticket}", f"case {ticket}." in text, True)
            added.append(arrived - sent - LATENCY_MS / 1000)
        return added


async def measure(label: str, crowd: Crowd, medium: Medium, client: Client, job: Job) -> None:
    calls, start = job.mock.calls().answered, time.perf_counter()
    added = await crowd.chat(medium)
    rate = (job.mock.calls().answered - calls - crowd.size * ROUNDS) / (time.perf_counter() - start)
    # It has been idle for longer than the server keeps a connection.
    client.connection.close()
    field, cost = client.timed(lambda: client.call("GET", FIELD))
    expect("the column's state", field["state"], "filling")
    for name, turns in [("first", slice(1)), ("later", slice(1, None))]:
        times = [seconds for each in added for seconds in each[turns]]
        slow = statistics.quantiles(times, n=100, method="inclusive")[98]
        report(
            f"{name} turns, {label}",
            replace(cost, seconds=statistics.median(times)),
            f"added at the median of {len(times):,}",
            f"{slow * 1000:.1f} ms at the 99th percentile",
            f"beside a fill of {rate:,.0f} rows/s",
        )


async def beside_a_fill(bench: Bench, job: Job, engine: str) -> None:
    crowd, phones = Crowd(bench.size(1_000, 10), bench.size(20, 2)), Phones()
    file = job.workspace.folder / "in.csv"
    write_csv(file, map(customer, range(bench.size(MANY, 5_000))))
    async with phones.api() as twilio:
        job.workspace.apply(
            *DEFINITIONS, {**SMS, "account_sid": ACCOUNT, "auth_token": TOKEN, "base_url": twilio}
        )
        options = ["--public-url", PUBLIC_URL, "--chat-rate-limit", str(MANY)]
        with serving_with_key(job.workspace, *options) as client:
            commit(client, send_file(client, file))
            client.call("PUT", FIELD, SPEC)
            client.until(FIELD, lambda field: field["counts"]["filled"] >= bench.size(5_000, 20))
            web = Web(client.connection.port)
            await measure(f"web{engine}", crowd, web, client, job)
            expect("whether replies were streamed", web.drafts > 0, True)
            phones.port = client.connection.port
            await measure(f"SMS{engine}", crowd, phones, client, job)
            for listener in web.listeners:
                listener.cancel()


def turns(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    with prepared(bench, db=db, in_flight=32 if bench.quick else None, latency_ms=LATENCY_MS) as job:
        asyncio.run(beside_a_fill(bench, job, engine))
