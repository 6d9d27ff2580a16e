"""What the database holds after a trial, sorted by ticket."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from typing import Any, TypeVar

from bench.client import Client, connect
from bench.faults.mocks import Call, number_after
from bench.faults.trial import Trial

T = TypeVar("T")
Record = dict[str, Any]


def grouped(things: Iterable[T], key: Callable[[T], Any]) -> defaultdict[Any, list[T]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return groups


def by_ticket(records: Iterable[Record], column: str) -> defaultdict[int, list[Record]]:
    return grouped(records, lambda record: number_after("ticket", record[column] or ""))


class Evidence:
    """Each part is read once, when a rule first asks for it."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.query, self.acknowledged = trial, trial.query, trial.load.acknowledged

    @cached_property
    def calls(self) -> defaultdict[tuple[str, int], list[Call]]:
        return grouped(self.trial.mocks.calls, lambda call: (call.kind, call.ticket))

    @cached_property
    def runs(self) -> dict[int, Record]:
        sql = "SELECT id, agent, state, reason, message, input, output FROM runs"
        return {run["id"]: run for run in self.query(sql)}

    @cached_property
    def entries(self) -> defaultdict[int, list[Record]]:
        return by_ticket(self.query("SELECT id, state, progress FROM entries"), "progress")

    @cached_property
    def deliveries(self) -> list[Record]:
        return self.query(
            "SELECT deliveries.id, channel, journey, state, reason, content, external_id, phone"
            " FROM deliveries JOIN profiles ON profiles.id = profile"
        )

    @cached_property
    def messages(self) -> defaultdict[int, list[Record]]:
        """Those of journeys."""
        return by_ticket((delivery for delivery in self.deliveries if delivery["journey"]), "content")

    def transcripts(self, table: str) -> list[list[Record]]:
        rows = self.query(
            "SELECT conversation, body FROM conversation_messages"
            f" WHERE conversation IN (SELECT id FROM {table}) ORDER BY conversation, number"
        )
        said = ({**json.loads(row["body"]), "conversation": row["conversation"]} for row in rows)
        return list(grouped(said, lambda message: message["conversation"]).values())

    @cached_property
    def conversations(self) -> defaultdict[int, list[list[Record]]]:
        return grouped(
            self.transcripts("conversations"), lambda said: number_after("ticket", said[0]["text"])
        )

    @cached_property
    def chats(self) -> list[list[Record]]:
        return self.transcripts("chats")

    @cached_property
    def customer_lines(self) -> defaultdict[int, list[Record]]:
        return by_ticket((line for chat in self.chats for line in chat if line["role"] == "customer"), "text")

    @cached_property
    def items(self) -> dict[int, Record]:
        """An item is layered from several tables, so these are read as a user would."""
        return {int(item["id"]): item for item in self.pages("/catalogs/stock/items?limit=1000")}

    def pages(self, path: str) -> Iterator[Record]:
        node = self.trial.nodes[0]
        with closing(connect(f"127.0.0.1:{node.port}")) as connection:
            client, cursor = Client(connection, self.trial.load.key, node.pid), ""
            while cursor is not None:
                page = client.call("GET", f"{path}{cursor and '&cursor='}{cursor}")
                yield from page["items"]
                cursor = page["next_cursor"]
