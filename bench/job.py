"""The standard job: for each customer, a 1 KB prompt, a call to the mock and three validated fields."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bench import servers
from bench.files import Row, as_text, expect_rows, read_csv, write_csv
from bench.harness import Bench, Cost, Workspace, expect

RULES = "Write one short, friendly subject line for this customer and pick their segment. " * 12
AGENT = {
    "kind": "agent",
    "name": "subject",
    "model": "mock/mock",
    "instructions": RULES + "Customer: {{ input.name }} from {{ input.city }}, {{ input.orders }} orders.",
    "output": {
        "fields": {
            "subject": {"type": "string"},
            "segment": {"type": "string", "enum": ["new", "loyal", "lapsed"]},
            "score": {"type": "number"},
        }
    },
    "limits": {"daily_runs": 1_000_000},
}


def customer(number: int) -> Row:
    return {"id": number, "name": f"User {number}", "city": "Lisbon", "orders": number % 17}


def answer(number: int) -> Row:
    """What the mock says about that customer."""
    return {"subject": f"Your shoes are back, User {number}", "segment": "loyal", "score": 0.87}


@dataclass(frozen=True)
class Job:
    workspace: Workspace
    mock: servers.Mock

    def enrich(self, rows: int, row: Callable[[int], Row] = customer) -> Cost:
        """Times `errand enrich`. Every row must keep its cells and get its own answer, asked for once."""
        folder = self.workspace.folder
        write_csv(folder / "in.csv", map(row, range(rows)))
        (folder / "out.csv").unlink(missing_ok=True)
        cost = self.workspace.errand("enrich", "in.csv", "--agent", "subject", "--out", "out.csv")
        expect_rows(read_csv(folder / "out.csv"), (as_text({**row(n), **answer(n)}) for n in range(rows)))
        self.expect_calls(rows)
        return cost

    def expect_calls(self, calls: int) -> None:
        expect("calls answered by the mock", self.mock.calls().answered, calls)


@contextmanager
def prepared(
    bench: Bench,
    *,
    db: str = "errand.db",
    in_flight: int | None = 256,
    latency_ms: int = 0,
    allowance: servers.Allowance | None = None,
    settings: Row | None = None,
) -> Iterator[Job]:
    """A new workspace that holds the agent, and its mock. `settings` are the provider's."""
    with servers.mock(bench, latency_ms, allowance) as mock, bench.workspace(db) as workspace:
        provider = {"kind": "provider", "name": "mock", "type": "openai-compatible"}
        ceiling = {"max_concurrency": in_flight} if in_flight else {}
        workspace.apply({**provider, "base_url": f"{mock.url}/v1", **ceiling, **(settings or {})}, AGENT)
        yield Job(workspace, mock)
