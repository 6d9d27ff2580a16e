"""The far sides: a provider, a webhook, Twilio and two tools. Each keeps its own record of what reached it.

All work carries "ticket N", and each of the model's answers says "answer N", with a number of its own.
"""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import parse_qsl

from bench.wire import Request, receive

MODEL_SECONDS = 0.3
EFFECT_SECONDS = 0.1
OUTPUT_TOKENS = 100
USAGE = {"prompt_tokens": 50, "completion_tokens": OUTPUT_TOKENS}
# What the clerk calls, in turn. The first drops repeats of a key, and the second cannot.
TOOLS = ["charge", "ship"]

Manner = Literal["answer", "hang", "drip", "flood", "refuse"]


def number_after(word: str, text: str) -> int:
    """The last one, or 0."""
    return int([0, *re.findall(rf"{word} (\d+)", text)][-1])


@dataclass(slots=True)
class Call:
    """One request that arrived whole."""

    # "model", "hook", "callback", "sms" or a tool's name.
    kind: str
    serial: int
    ticket: int
    # The agent, or who a message is for.
    party: str
    # The idempotency key, or the step of a model's run.
    key: str
    text: str
    from_port: int
    began: float = field(default_factory=time.time)
    ended: float | None = None
    manner: Manner = "answer"
    # Its answer waits for this to be unset.
    is_held: bool = False
    flooded_bytes: int = 0


def head(status: int, content_type: str = "application/json") -> bytes:
    return f"HTTP/1.0 {status} -\r\nContent-Type: {content_type}\r\nRetry-After: 1\r\n\r\n".encode()


def event(choice: dict[str, Any], **more: object) -> bytes:
    return f"data: {json.dumps({'choices': [{'index': 0, **choice}], **more})}\n\n".encode()


def completion(call: Call, asked: dict[str, Any]) -> bytes:
    text, step = f"ticket {call.ticket} has answer {call.serial}", int(call.key)
    message: dict[str, Any] = {"role": "assistant", "content": text}
    if call.party == "clerk" and step < len(TOOLS):
        function = {"name": TOOLS[step], "arguments": json.dumps({"note": text})}
        message |= {
            "content": None,
            "tool_calls": [{"id": f"c{step}", "type": "function", "function": function}],
        }
    elif call.party == "tagger":
        message["content"] = json.dumps({"tag": text})
    finish = {"finish_reason": "stop" if message["content"] else "tool_calls"}
    if asked.get("stream"):
        events = event({"delta": message}) + event({"delta": {}, **finish}, usage=USAGE)
        return head(200, "text/event-stream") + events + b"data: [DONE]\n\n"
    return head(200) + json.dumps({"choices": [{"message": message, **finish}], "usage": USAGE}).encode()


async def never_finish(call: Call, is_streamed: bool, writer: asyncio.StreamWriter) -> None:
    if call.manner == "hang":
        await asyncio.Future()
    words = "more " * (1 if call.manner == "drip" else 10_000)
    opening = head(200, "text/event-stream") if is_streamed else head(200) + b'{"id": "'
    piece = event({"delta": {"content": words}}) if is_streamed else words.encode()
    writer.write(opening)
    while True:
        writer.write(piece)
        await writer.drain()
        call.flooded_bytes += len(piece)
        await asyncio.sleep(0.2 if call.manner == "drip" else 0)


class Mocks:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        # How the provider treats its next calls.
        self.manners: deque[Manner] = deque()
        self.traps: list[tuple[Callable[[Call], bool], asyncio.Future[Call]]] = []
        self.host = ""

    @asynccontextmanager
    async def listening(self) -> AsyncIterator["Mocks"]:
        with closing(await asyncio.start_server(self.take, "127.0.0.1", 0, backlog=1024)) as server:
            self.host = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
            yield self

    def of(self, kind: str) -> list[Call]:
        return [call for call in self.calls if call.kind == kind]

    async def catch(self, wanted: Callable[[Call], bool], seconds: float) -> Call | None:
        """The next such call, which is held until the catcher lets it go."""
        trap = (wanted, asyncio.Future[Call]())
        self.traps.append(trap)
        try:
            await asyncio.wait([trap[1]], timeout=seconds)
        finally:
            self.traps.remove(trap)
        return trap[1].result() if trap[1].done() else None

    async def take(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            request = await receive(reader)
            call = self.record(request, writer.get_extra_info("peername")[1])
            # Until it is answered, or its caller hangs up.
            ends = [
                asyncio.create_task(self.answer(call, request, writer)),
                asyncio.create_task(reader.read()),
            ]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            call.ended = call.ended or time.time()
            for end in ends:
                if not end.cancel():
                    with suppress(OSError):
                        end.result()

    def record(self, request: Request, port: int) -> Call:
        kind, key, text = request.path[1:], request.headers.get("idempotency-key", ""), request.body
        if request.path.endswith("/Messages.json"):
            form = dict(parse_qsl(request.body))
            kind, party, text = "sms", form["To"], form["Body"]
        elif request.path.endswith("/chat/completions"):
            asked = json.loads(request.body)
            step = sum(message["role"] == "tool" for message in asked["messages"])
            kind, party, key = "model", asked["model"], str(step)
            text = f"ticket {number_after('ticket', request.body)}"
        else:
            body = json.loads(request.body)
            party = body.get("external_id") or body.get("conversation_id") or ""
            key, text = request.headers.get("webhook-id", key), body.get("body") or body.get("note") or ""
        call = Call(kind, len(self.calls) + 1, number_after("ticket", text), party, key, text, port)
        self.calls.append(call)
        # The clerk's timeout outlasts a pause, which is too long to wait out.
        if kind == "model" and self.manners and (party != "clerk" or self.manners[0] in ("flood", "refuse")):
            call.manner = self.manners.popleft()
        for wanted, caught in self.traps:
            if call.manner == "answer" and not call.is_held and not caught.done() and wanted(call):
                call.is_held = True
                caught.set_result(call)
        return call

    async def answer(self, call: Call, request: Request, writer: asyncio.StreamWriter) -> None:
        if call.manner == "refuse":
            writer.write(head(429) + b'{"error": {"message": "Rate limit reached"}}')
            return
        if call.manner != "answer":
            await never_finish(call, json.loads(request.body).get("stream", False), writer)
        await asyncio.sleep(MODEL_SECONDS if call.kind == "model" else EFFECT_SECONDS)
        while call.is_held:
            await asyncio.sleep(0.02)
        if call.kind == "model":
            writer.write(completion(call, json.loads(request.body)))
        else:
            writer.write(head(201) + json.dumps({"sid": f"SM{call.serial:032}", "status": "queued"}).encode())
