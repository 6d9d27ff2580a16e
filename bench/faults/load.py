"""The mixed load. It spreads requests over the nodes as a balancer would, and notes what was acknowledged."""

import asyncio
import json
import random
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from functools import partial
from itertools import count
from typing import Any

from bench.customers import Phones, Web
from bench.faults.cluster import Node
from bench.faults.shop import FREQUENCY_CAP
from bench.files import Row
from bench.wire import Refused, send

ITEMS_A_WRITE = 30
ITEMS_A_FILE = 10
# Under way at once. Beyond that nobody arrives, so a slow machine gets less load and no growing backlog.
MOST_VISITS = 40
TRY_SECONDS = 8
PATIENCE_SECONDS = 60
Visit = Callable[[], Coroutine[None, None, None]]


class Load:
    def __init__(self, nodes: Sequence[Node], key: str, mocks: str, seed: int) -> None:
        self.nodes, self.key, self.mocks, self.seed = nodes, key, mocks, seed
        self.balancer = random.Random(seed)
        self.tickets, self.customers = count(1), count()
        # By kind of work and by ticket, what the answer said.
        self.acknowledged: defaultdict[str, dict[int, Any]] = defaultdict(dict)
        self.unavailable = 0
        self.wrong_answers: list[str] = []

    @asynccontextmanager
    async def running(self, pace: int = 1, imports: bool = True) -> AsyncIterator[None]:
        """After the block, visits that have begun still finish."""
        visits_a_second: dict[Visit, float] = {
            **({self.import_file: 0.15} if imports else {}),
            self.stock: 0.15,
            self.order: 2,
            self.nudge: 0.3,
            self.errand: 1.2,
            self.ask_rationed: 0.4,
            self.ask_thrifty: 0.4,
            self.chat_by_sms: 0.4,
            self.chat_on_the_web: 0.4,
        }
        visits: list[asyncio.Task[None]] = []

        async def attempt(visit: Visit) -> None:
            try:
                await visit()
            except (Refused, TimeoutError) as error:
                self.wrong_answers.append(f"{visit.__name__} was given up: {error!r}")

        async def arrive(visit: Visit, rate: float) -> None:
            moments = random.Random(f"{self.seed} {visit.__name__}")
            while True:
                visits[:] = [task for task in visits if not task.done() or task.exception()]
                if len(visits) < MOST_VISITS * pace:
                    visits.append(asyncio.create_task(attempt(visit)))
                await asyncio.sleep(moments.uniform(0.5, 1.5) / rate)

        arrivals = [
            asyncio.create_task(arrive(visit, rate * pace)) for visit, rate in visits_a_second.items()
        ]
        try:
            yield
        finally:
            for arrival in arrivals:
                arrival.cancel()
        await asyncio.gather(*visits)

    async def insist(self, request: Callable[[int], Awaitable[Any]], may_repeat: bool = True) -> Any:
        """Tries on one node after another. Raises TimeoutError if none takes it."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                if ports := [node.port for node in self.nodes if node.port]:
                    try:
                        return await asyncio.wait_for(request(self.balancer.choice(ports)), TRY_SECONDS)
                    except Refused as refusal:
                        self.unavailable += refusal.status == 503
                        if refusal.status not in (0, 503):
                            raise
                    except (OSError, json.JSONDecodeError):
                        pass
                    if not may_repeat:
                        return None
                await asyncio.sleep(0.5)

    def request(
        self, path: str, body: Row | str = "", ticket: int = 0, method: str = "POST"
    ) -> Callable[[int], Any]:
        """A text is sent as a file."""
        content_type = "application/octet-stream" if isinstance(body, str) else "application/json"
        text = body if isinstance(body, str) else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": content_type}
        headers |= {"Idempotency-Key": str(ticket)} if ticket else {}

        async def to(port: int) -> Any:
            return json.loads(await send(port, path, headers, text, method))

        return to

    async def start(self, kind: str, path: str, body: Callable[[str], Row]) -> None:
        """Work that has an idempotency key."""
        ticket = next(self.tickets)
        request = self.request(f"/api/v1{path}", body(f"ticket {ticket}"), ticket)
        self.acknowledged[kind][ticket] = await self.insist(request)

    def new_person(self) -> Row:
        number = next(self.customers)
        return {
            "external_id": f"sample-{number}",
            "phone": Phones.number(number),
            "sms_subscribe": "opted_in",
        }

    async def stock(self) -> None:
        tickets = [next(self.tickets) for _ in range(ITEMS_A_WRITE)]
        items = [{"id": str(ticket), "note": f"ticket {ticket}"} for ticket in tickets]
        await self.insist(self.request("/catalogs/stock/items", {"items": items}, method="PUT"))
        self.acknowledged["item"] |= dict.fromkeys(tickets)

    async def import_file(self) -> None:
        tickets = [next(self.tickets) for _ in range(ITEMS_A_FILE)]
        file = "id,note\n" + "".join(f"{ticket},ticket {ticket}\n" for ticket in tickets)
        path = "/api/v1/catalogs/stock/imports"
        upload = await self.insist(self.request(f"{path}?file=stock.csv", file, tickets[0]))
        path += f"/{upload['id']}"
        async with asyncio.timeout(2 * PATIENCE_SECONDS):
            while upload["state"] not in ("done", "failed"):
                await asyncio.sleep(0.3)
                is_ready = upload["state"] == "ready"
                upload = await self.insist(
                    self.request(f"{path}/commit") if is_ready else self.request(path, method="GET")
                )
        if upload["state"] == "done":
            self.acknowledged["item"] |= dict.fromkeys(tickets)
            self.acknowledged["import"][tickets[0]] = None
        # On a slow machine an import may lose its race with the writes five times, and says so.
        elif "try again" not in upload["error"]:
            self.wrong_answers.append(f"an import failed: {upload['error']}")

    async def order(self) -> None:
        """An event has no key, so it is sent once."""
        ticket, person = next(self.tickets), self.new_person()
        event = {"external_id": person["external_id"], "name": "ordered"}
        body = {"attributes": [person], "events": [{**event, "properties": {"note": f"ticket {ticket}"}}]}
        if await self.insist(self.request("/users/track", body), may_repeat=False):
            self.acknowledged["order"][ticket] = person["external_id"]

    async def nudge(self) -> None:
        """More messages for one person than the cap allows, all at once."""
        person = self.new_person()
        await self.insist(self.request("/users/track", {"attributes": [person]}))

        def entry(note: str) -> Row:
            return {"external_id": person["external_id"], "context": {"note": note}}

        enter = partial(self.start, "nudge", "/journeys/nudge/entries", entry)
        await asyncio.gather(*(enter() for _ in range(FREQUENCY_CAP + 2)))

    async def errand(self) -> None:
        terms = {"agent": "clerk", "mode": "non_interactive", "callback_url": f"http://{self.mocks}/callback"}
        await self.start(
            "errand", "/background/conversations", lambda note: {**terms, "objective": f"Handle {note}"}
        )

    async def invoke(self, agent: str) -> None:
        ask = partial(
            self.start, "invocation", f"/agents/{agent}/invoke", lambda note: {"input": {"note": note}}
        )
        await asyncio.gather(ask(), ask(), ask())

    async def ask_rationed(self) -> None:
        await self.invoke("rationed")

    async def ask_thrifty(self) -> None:
        await self.invoke("thrifty")

    async def chat(self, say: Callable[[int, str, int], Awaitable[None]]) -> None:
        for _ in range(2):
            ticket = next(self.tickets)
            await self.insist(partial(say, ticket, f"What of ticket {ticket}?"))
            self.acknowledged["line"][ticket] = None
            await asyncio.sleep(self.balancer.uniform(0, 2))

    async def chat_by_sms(self) -> None:
        customer = next(self.customers)
        await self.chat(lambda ticket, text, port: Phones(port).say(customer, ticket, text))

    async def chat_on_the_web(self) -> None:
        async def open_session(port: int) -> Any:
            return json.loads(
                await send(port, "/web_chat/site/sessions", {"Content-Type": "application/json"}, "{}")
            )

        sessions = {0: (await self.insist(open_session))["session"]}
        await self.chat(lambda ticket, text, port: Web(port, sessions).say(0, ticket, text))
