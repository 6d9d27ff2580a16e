"""The sample workspace that the load works on, and the limits that it is held to."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from bench.customers import ACCOUNT, PUBLIC_URL, SHOP_NUMBER, TOKEN
from bench.faults.mocks import OUTPUT_TOKENS, TOOLS
from bench.files import Row, write_csv
from bench.harness import Workspace

MANY = 1_000_000
NARROW = "narrow"
FREQUENCY_CAP = 2
DOLLARS_A_CALL = 0.1
MEMBERS = [f"member-{number}" for number in range(10)]
# Far above any ticket of the load.
FIRST_SCHEDULE_TICKET = 900_000_000
# A trigger does not fire for a time that had passed when it was published.
FIRST_SCHEDULE_SECONDS = 20


def provider_of(agent: str) -> str:
    return NARROW if agent == "tagger" else "mock"


def agent(name: str, **limits: object) -> Row:
    """Its model has its name, by which the mock knows it."""
    limits = {"daily_runs": MANY, "timeout": "5s", "output_tokens": OUTPUT_TOKENS, **limits}
    model = f"{provider_of(name)}/{name}"
    return {"kind": "agent", "name": name, "model": model, "instructions": "Help.", "limits": limits}


def journey(name: str, entry: Row, *steps: Row, **more: object) -> Row:
    return {"kind": "journey", "name": name, "state": "live", "entry": entry, "steps": steps, **more}


def message(channel: str, body: str, is_capped: bool = False) -> Row:
    return {"id": channel, "type": "message", "channel": channel, "body": body, "ignore_caps": not is_capped}


@dataclass(frozen=True)
class Shop:
    # How long the load lasts at least, and how heavy it is. 1 is about 20 model calls a second.
    seconds: float
    pace: int = 1

    @property
    def concurrency(self) -> dict[str, int]:
        """By provider. The fill has its own, or it would wait behind other lanes for as long as dead nodes
        hold shares. That one is narrow, so that imports reach its limit."""
        return {"mock": 32 * self.pace, NARROW: 6 * self.pace}

    @property
    def ration(self) -> int:
        """The calls that the daily limit allows, and the budget too. Both run out about halfway."""
        return int(self.seconds * self.pace / 2)

    @property
    def schedules(self) -> dict[int, float]:
        """For each one's ticket, the seconds until it is due."""
        spread = self.seconds - FIRST_SCHEDULE_SECONDS
        return {
            FIRST_SCHEDULE_TICKET + n: FIRST_SCHEDULE_SECONDS + spread * n / 4 for n in range(4) if spread > 0
        }

    def set_up(self, workspace: Workspace, mocks: str) -> str:
        """Gives an API key."""
        write_csv(workspace.folder / "stock.csv", [{"id": 0, "note": "ticket 0"}])
        write_csv(workspace.folder / "members.csv", [{"external_id": name, "club": "in"} for name in MEMBERS])
        workspace.run("import", "catalog", "stock", "stock.csv")
        workspace.run("import", "profiles", "members.csv")
        key = workspace.new_key()
        workspace.apply(*self.agents(f"http://{mocks}"), *channels(f"http://{mocks}"), *self.journeys())
        return key

    def agents(self, url: str) -> Iterator[Row]:
        provider = {"kind": "provider", "type": "openai-compatible", "base_url": url}
        for name, most in self.concurrency.items():
            yield {**provider, "name": name, "max_concurrency": most}
        price = {"input": 0, "output": DOLLARS_A_CALL / OUTPUT_TOKENS * 1e6}
        yield {"kind": "workspace", "name": "default", "models": {"mock/thrifty": {"price": price}}}
        for name in TOOLS:
            tool = {"kind": "tool", "name": name, "type": "http", "description": "Does it.", "method": "POST"}
            parameters = {"fields": {"note": "string"}}
            yield {**tool, "url": f"{url}/{name}", "parameters": parameters, "idempotent": name == TOOLS[0]}
        yield {**agent("clerk", timeout="2m"), "tools": TOOLS}
        yield {**agent("tagger"), "output": {"fields": {"tag": "string"}}}
        yield {**agent("writer"), "fallback": "the fallback"}
        yield agent("concierge")
        yield agent("rationed", daily_runs=self.ration)
        yield agent("thrifty", budget={"daily": round(self.ration * DOLLARS_A_CALL, 2)})
        field = {"agent": "tagger", "inputs": {"note": "note"}}
        yield {"kind": "catalog", "name": "stock", "fields": {"tag": field}}

    def journeys(self) -> Iterator[Row]:
        ask = {"id": "ask", "type": "agent", "agent": "writer", "input": {"note": "{{ context.note }}"}}
        ordered = {"type": "event", "event": "ordered"}
        yield journey(
            "thanks",
            ordered,
            message("hook", "receipt for {{ context.note }}"),
            {**ask, "save_as": "words"},
            message("sms", "thanks for {{ context.note }}: {{ context.words }}"),
        )
        trigger = {"kind": "trigger", "name": "filing", "when": ordered, "limits": {"total": MANY}}
        yield {**trigger, "agent": "writer", "objective": "File {{ event.properties.note }}"}
        nudge = message("sms", "nudge for {{ context.note }}", is_capped=True)
        yield journey("nudge", {"type": "api"}, nudge, reentry={"overlap": True})
        for ticket, seconds in self.schedules.items():
            at = datetime.fromtimestamp(time.time() + seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S")
            when, name = {"type": "schedule", "at": at}, f"at-{ticket}"
            # With re-entry, only the schedule itself keeps anyone from getting it twice.
            again = {"reentry": {"overlap": True}}
            yield journey(
                name, when, message("hook", f"news of ticket {ticket}"), audience="club = 'in'", **again
            )
            trigger = {"kind": "trigger", "name": name, "when": when}
            yield {**trigger, "agent": "clerk", "objective": f"Handle ticket {ticket}"}


def channels(url: str) -> Iterator[Row]:
    yield {"kind": "channel", "name": "hook", "type": "webhook", "url": f"{url}/hook"}
    twilio = {"account_sid": ACCOUNT, "auth_token": TOKEN, "from": SHOP_NUMBER, "base_url": url}
    yield {"kind": "channel", "name": "sms", "type": "twilio", "agent": "concierge", **twilio}
    yield {"kind": "channel", "name": "site", "type": "web", "agent": "concierge", "origins": [PUBLIC_URL]}
    yield {"kind": "chat_settings", "name": "default", "strangers_daily_turns": MANY}
    caps = [{"medium": "sms", "messages": FREQUENCY_CAP, "days": 1}]
    yield {"kind": "delivery_rules", "name": "default", "frequency_caps": caps}
