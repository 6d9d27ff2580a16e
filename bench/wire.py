"""Just enough HTTP for an event loop: one request on each connection."""

import asyncio
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass

from bench.harness import Failed


class Refused(Failed):
    """The status is 0 where the connection ended with no answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


async def send(port: int, path: str, headers: Mapping[str, str], body: str, method: str = "POST") -> bytes:
    """HTTP/1.0 answers come unchunked, and end with the connection."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        fields = {"Host": f"127.0.0.1:{port}", "Content-Length": str(len(body.encode())), **headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        writer.write(f"{method} {path} HTTP/1.0\r\n{lines}\r\n{body}".encode())
        head, _, answer = (await reader.read()).partition(b"\r\n\r\n")
    status = int(head.split()[1]) if head else 0
    if status // 100 != 2:
        raise Refused(status, f"{method} {path} answered {status}: {answer[:300]!r}")
    return answer


@dataclass(frozen=True)
class Request:
    path: str
    headers: Mapping[str, str]
    body: str


async def receive(reader: asyncio.StreamReader) -> Request:
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    return Request(first.split()[1], headers, body.decode())
