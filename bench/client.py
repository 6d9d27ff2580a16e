"""A running `errand serve`, and a client of it on one kept connection."""

import http.client
import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.harness import Cost, Failed, Workspace, started


@dataclass(frozen=True)
class Client:
    connection: http.client.HTTPConnection
    key: str
    pid: int
    headers: dict[str, str] = field(default_factory=dict)

    def send(self, method: str, path: str, body: object = None) -> bytes:
        """`body` is a file to send, JSON that is ready, or a value to send as JSON."""
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        headers |= self.headers
        if isinstance(body, Path):
            with body.open("rb") as file:
                headers |= {"Content-Type": "application/octet-stream"}
                self.connection.request(method, path, file, headers)
        elif isinstance(body, bytes):
            self.connection.request(method, path, body, headers)
        else:
            self.connection.request(
                method, path, None if body is None else json.dumps(body).encode(), headers
            )
        response = self.connection.getresponse()
        answer = response.read()
        if response.status >= 300:
            raise Failed(f"{method} {path} answered {response.status}: {answer[:300]!r}")
        return answer

    def call(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self.send(method, f"/api/v1{path}", body))

    def until(self, path: str, holds: Callable[[Any], bool]) -> Any:
        while not holds(answer := self.call("GET", path)):
            time.sleep(0.1)
        return answer

    def timed(self, work: Callable[[], Any]) -> tuple[Any, Cost]:
        """With the server's peak memory so far, where the system shows it."""
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        status = Path(f"/proc/{self.pid}/status")
        peak = re.search(r"VmHWM:\s*(\d+)", status.read_text(encoding="utf-8")) if status.exists() else None
        return result, Cost(seconds, int(peak[1]) * 1024 if peak else 0)

    def typical(self, work: Callable[[], Any], times: int = 3) -> tuple[Any, Cost]:
        """The last result, and the median time."""
        results, costs = zip(*(self.timed(work) for _ in range(times)), strict=True)
        return results[-1], Cost.typical(costs)

    @property
    def url(self) -> str:
        return f"http://{self.connection.host}:{self.connection.port}"


def connect(url: str) -> http.client.HTTPConnection:
    return http.client.HTTPConnection(url.removeprefix("http://"), blocksize=1 << 20)


@contextmanager
def serving(workspace: Workspace, command: str = "serve", *more: str, key: str = "") -> Iterator[Client]:
    words: list[str | Path] = [workspace.bench.errand, command, "--listen", "127.0.0.1:0", *more]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with started(words, cwd=workspace.folder, env=workspace.environment, **options) as server:
        url = re.search(r"http://[\d.:]+", server.stdout.readline() if server.stdout else "")
        if not url:
            raise Failed(f"`errand {command}` did not start")
        with closing(connect(url[0])) as connection:
            yield Client(connection, key, server.pid)


@contextmanager
def serving_with_key(workspace: Workspace, *more: str) -> Iterator[Client]:
    with serving(workspace, "serve", *more, key=workspace.new_key()) as client:
        yield client
