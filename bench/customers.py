"""Customers in a chat, on the web and by SMS. All share one event loop, and so one clock."""

import asyncio
import base64
import hmac
import json
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from typing import Protocol
from urllib.parse import parse_qsl, urlencode

from bench.harness import Failed
from bench.wire import receive, send

PUBLIC_URL = "https://errand.example"
ACCOUNT = "AC" + "0" * 32
TOKEN = "sample-auth-token"
SHOP_NUMBER = "+15005550006"

# Each reply, with when it arrived.
Replies = asyncio.Queue[tuple[float, str]]


class Medium(Protocol):
    async def join(self, customer: int) -> Replies: ...

    async def say(self, customer: int, ticket: int, text: str) -> None: ...


@dataclass
class Web:
    """Each visitor keeps a stream of events open, as the widget does."""

    port: int
    sessions: dict[int, str] = field(default_factory=dict)
    listeners: list["asyncio.Task[None]"] = field(default_factory=list)
    drafts: int = 0

    async def join(self, customer: int) -> Replies:
        opened = await send(self.port, "/web_chat/site/sessions", {"Content-Type": "application/json"}, "{}")
        session = self.sessions[customer] = json.loads(opened)["session"]
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        headers = f"Host: 127.0.0.1:{self.port}\r\nX-Errand-Session: {session}\r\n"
        writer.write(f"GET /web_chat/site/events HTTP/1.0\r\n{headers}\r\n".encode())
        if b" 200 " not in (head := await reader.readuntil(b"\r\n\r\n")):
            raise Failed(f"the stream of events answered {head[:30]!r}")
        replies: Replies = asyncio.Queue()
        self.listeners.append(asyncio.create_task(self.listen(reader, writer, replies)))
        return replies

    async def listen(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, to: Replies) -> None:
        with closing(writer):
            event = b""
            async for line in reader:
                name, _, value = line.partition(b":")
                if name == b"event":
                    event = value.strip()
                    self.drafts += event == b"draft"
                elif name == b"data" and event == b"line" and (said := json.loads(value))["role"] == "agent":
                    to.put_nowait((time.perf_counter(), said["text"]))

    async def say(self, customer: int, ticket: int, text: str) -> None:
        headers = {"Content-Type": "application/json", "X-Errand-Session": self.sessions[customer]}
        body = json.dumps({"text": text, "key": str(ticket), "language": "en"})
        await send(self.port, "/web_chat/site/messages", headers, body)


@dataclass
class Phones:
    """Twilio's side: it signs the webhooks, and takes the messages that Errand sends."""

    port: int = 0
    replies: defaultdict[str, Replies] = field(default_factory=lambda: defaultdict(asyncio.Queue))
    taken: int = 0

    @staticmethod
    def number(customer: int) -> str:
        return f"+1415{2_000_000 + customer}"

    async def join(self, customer: int) -> Replies:
        return self.replies[self.number(customer)]

    async def say(self, customer: int, ticket: int, text: str) -> None:
        form = {"AccountSid": ACCOUNT, "MessageSid": f"SM1{ticket:031}", "NumMedia": "0"}
        form |= {"From": self.number(customer), "To": SHOP_NUMBER, "Body": text}
        signed = f"{PUBLIC_URL}/channels/sms" + "".join(name + value for name, value in sorted(form.items()))
        signature = base64.b64encode(hmac.digest(TOKEN.encode(), signed.encode(), "sha1")).decode()
        headers = {"Content-Type": "application/x-www-form-urlencoded", "X-Twilio-Signature": signature}
        await send(self.port, "/channels/sms", headers, urlencode(form))

    @asynccontextmanager
    async def api(self) -> AsyncIterator[str]:
        """Gives the channel's `base_url`."""
        with closing(await asyncio.start_server(self.take, "127.0.0.1", 0)) as server:
            yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"

    async def take(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            form = dict(parse_qsl((await receive(reader)).body))
            self.replies[form["To"]].put_nowait((time.perf_counter(), form["Body"]))
            self.taken += 1
            body = json.dumps({"sid": f"SM{self.taken:032}", "status": "queued"})
            writer.write(f"HTTP/1.0 201 Created\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
