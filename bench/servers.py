"""The servers that cases talk to. Each is fresh, on loopback, and gone after its block."""

import http.client
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from bench.harness import ROOT, Bench, Failed, started


@dataclass(frozen=True)
class Calls:
    answered: int
    refused: int
    peak_in_flight: int
    tools: int
    # Of the allowance, in its unit.
    charged: int


@dataclass(frozen=True)
class Allowance:
    # Requests or tokens.
    unit: str
    per_second: int


@dataclass(frozen=True)
class Mock:
    url: str

    def calls(self) -> Calls:
        return Calls(**self.stats())

    def stats(self) -> dict[str, int]:
        with closing(http.client.HTTPConnection(self.url.removeprefix("http://"))) as connection:
            connection.request("GET", "/stats")
            return dict(json.load(connection.getresponse()))


def announced_url(server: "subprocess.Popen[str]", name: str) -> str:
    if server.stdout and (url := server.stdout.readline().strip()):
        return url
    raise Failed(f"{name} did not start")


@contextmanager
def mock(bench: Bench, latency_ms: int = 0, allowance: Allowance | None = None) -> Iterator[Mock]:
    limit = [allowance.unit, str(allowance.per_second)] if allowance else []
    with started([bench.tools / "mock", str(latency_ms), *limit], stdout=subprocess.PIPE) as server:
        yield Mock(announced_url(server, "the mock"))


@contextmanager
def with_postgres(variable: str, *options: str) -> Iterator[str]:
    """What that script gives its command in a variable."""
    hold = f'echo "${variable}" && cat'
    with subprocess.Popen(
        [ROOT / "scripts/with-postgres", *options, "sh", "-c", hold],
        env={**os.environ, "ERRAND_TEST_POSTGRES": ""},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        yield announced_url(server, "PostgreSQL")


@contextmanager
def postgres() -> Iterator[str]:
    """An empty database with default durability: never the tests' server, which may not sync."""
    with with_postgres("ERRAND_TEST_POSTGRES") as url:
        yield url


DATABASES: dict[str, Callable[[], AbstractContextManager[str]]] = {
    "sqlite": lambda: nullcontext("errand.db"),
    "postgres": postgres,
}


@contextmanager
def postgres_programs() -> Iterator[Path]:
    with with_postgres("ERRAND_POSTGRES_PROGRAMS", "--programs") as folder:
        # It may hold links to only some of them.
        yield Path(folder, "initdb").resolve().parent
