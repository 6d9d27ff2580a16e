"""The log, its charts and new work, beside 9 days of runs and then beside 90."""

import time
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode

from bench import browser
from bench.client import Client, serving
from bench.database import execute, is_postgres
from bench.files import Row, read_jsonl, write_csv, write_jsonl
from bench.harness import Bench, Cost, Workspace, expect
from bench.job import AGENT, Job, customer, prepared
from bench.tenfold import Figures, report_growth

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
DAYS = 90
PAGE = 50
# The mock never gives this, so the agent's runs fail.
UNMET = {"fields": {"verdict": "string"}}
COPIED = "agent, version, batch, input, state, reason, message, model, output, warnings, interactive"
SPENT = ["input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens", "credits", "cost"]
SOURCES = ["api", "catalog:customers", "journey:welcome"]


def seed(workspace: Workspace, agents: int) -> None:
    """One real run of each agent. The first fails. The standard job's comes last, and is never copied."""
    names = [f"agent-{number}" for number in range(agents)]
    workspace.apply(
        {**AGENT, "name": names[0], "output": UNMET},
        *({**AGENT, "name": name, "model": f"mock/m{n % 3}"} for n, name in enumerate(names) if n),
    )
    write_jsonl(workspace.folder / "in.jsonl", [customer(0)])
    for name in [*names, "subject"]:
        workspace.run("run", name, "--inputs", "in.jsonl", may_exit=3)
    workspace.run("runs", "list", "--json")
    expect("ids", sorted(int(run["id"]) for run in read_jsonl(workspace.stdout)), list(range(1, agents + 2)))


def multiply(workspace: Workspace, agents: int, ids: range, last: int, now: int, events: bool) -> None:
    """Copies those runs in turn, evenly over time, and makes the totals anew, as coarse as they would be."""
    if is_postgres(workspace):
        numbers = f"WITH numbers(n) AS (SELECT generate_series({ids.start}::BIGINT, {ids.stop - 1}))"
    else:
        more = f"SELECT n + 1 FROM numbers WHERE n < {ids.stop - 1}"
        numbers = f"WITH RECURSIVE numbers(n) AS (SELECT {ids.start} UNION ALL {more})"
    at = f"{now - MINUTE} - ({last} - n) * {DAYS * DAY} / {last}"
    source = " ".join(f"WHEN {place} THEN '{name}'" for place, name in enumerate(SOURCES))
    subject = "CASE WHEN n % 3 = 2 THEN 'person-' || (n % 100003) END"
    copied = ", ".join([COPIED, *SPENT])
    runs = f"""{numbers} INSERT INTO runs (id, created_at, touched_at, source, subject, duration_ms, {copied})
        SELECT n, {at}, {at}, CASE n % 3 {source} END, {subject}, 300 + n * 7919 % 2999, {copied}
        FROM numbers CROSS JOIN runs WHERE id = 1 + n % {agents} AND id <= {agents}"""
    logs = f"""{numbers} INSERT INTO run_events (run, part, subject, events) SELECT n, part, {subject}, events
        FROM numbers CROSS JOIN run_events WHERE run = 1 + n % {agents} AND run <= {agents}"""
    step = f"""CASE WHEN created_at < {(now - 8 * DAY) // DAY * DAY} THEN {DAY}
        WHEN created_at < {(now - 3 * HOUR) // HOUR * HOUR} THEN {HOUR} ELSE {MINUTE} END"""
    sums = ", ".join(f"SUM({column})" for column in [*SPENT, "duration_ms"])
    totals = f"""INSERT INTO usage_totals SELECT created_at - created_at % {step}, agent, model,
        COALESCE(reason, state), 24 + duration_ms / 300, COUNT(*), {sums} FROM runs GROUP BY 1, 2, 3, 4, 5"""
    execute(
        workspace,
        runs,
        *([logs] if events else []),
        "DELETE FROM usage_totals",
        totals,
        f"UPDATE sequences SET next = {last + 1} WHERE name = 'runs' AND next <= {last}",
        # What PostgreSQL would have done by itself over those days.
        *(["VACUUM ANALYZE", "CHECKPOINT"] if is_postgres(workspace) else []),
    )


def ago(now: int, milliseconds: int) -> str:
    return datetime.fromtimestamp((now - milliseconds) // 1000, UTC).isoformat()


def filters(subject: str) -> dict[str, Row]:
    """No run passes those whose label begins with "no"."""
    return {
        "all": {},
        "agent": {"agent": "agent-1"},
        "rare agent": {"agent": "subject"},
        "failed": {"state": "failed"},
        "reason": {"reason": "invalid_output"},
        "model": {"model": "mock/m1"},
        "source": {"source": "api"},
        "subject": {"subject": subject},
        "agent, source, state": {"agent": "agent-1", "source": "api", "state": "succeeded"},
        "agent, rare source": {"agent": "agent-1", "source": "cli"},
        "rare source, state": {"source": "cli", "state": "succeeded"},
        "rare source, model": {"source": "cli", "model": "mock/m1"},
        "no failure of an agent": {"agent": "agent-1", "state": "failed"},
        "no such version": {"agent": "agent-1", "version": 2},
        "no such reason": {"reason": "timeout"},
        "no such model": {"model": "mock/none"},
        "no warning": {"warned": "true"},
    }


def logs(client: Client, now: int, newest: int) -> Figures:
    def get(path: str) -> tuple[Any, Cost]:
        return client.typical(partial(client.call, "GET", path))

    run, cost = get(f"/runs/{newest}")
    yield "a run", cost
    events, cost = get(f"/runs/{newest}/events")
    expect("a request among its events", "request" in [event["type"] for event in events["items"]], True)
    yield "its events", cost
    subject = client.call("GET", "/runs?source=journey:welcome&limit=1")["items"][0]["subject"]
    for label, wanted in filters(subject).items():
        page, cost = get(f"/runs?limit={PAGE}&{urlencode(wanted)}")
        expect(f"whether no run passes {wanted}", not page["items"], label.startswith("no "))
        expect("strays", [it for it in page["items"] if any(it[key] != wanted[key] for key in wanted)], [])
        yield f"logs: {label}", cost
    page, cost = get(f"/runs?limit={PAGE}&" + urlencode({"to": ago(now, 7 * DAY)}))
    expect("a week-old run", page["items"][0]["created_at"] < ago(now, 6 * DAY), True)
    yield "logs a week back", cost
    address = f"/api/v1/runs/export?format=csv&agent={run['agent']}"
    table, cost = client.timed(partial(client.send, "GET", address))
    usage = get(f"/usage?step=day&agent={run['agent']}&" + urlencode({"from": ago(now, 91 * DAY)}))[0]
    expect("runs exported", table.count(b"\n") - 1, usage["summary"]["total"]["runs"])
    yield "export an agent's runs", cost


def charts(client: Client, now: int, runs: int) -> Figures:
    for label, step, span in [("hour", "minute", HOUR), ("day", "hour", DAY), ("week", "day", 7 * DAY)]:
        address = "/usage?" + urlencode({"step": step, "from": ago(now, span)})
        yield f"usage of the last {label}", client.typical(partial(client.call, "GET", address))[1]
    whole = "/usage?" + urlencode({"step": "day", "from": ago(now, 91 * DAY)})
    for by in ["agent", "model"]:
        usage, cost = client.typical(partial(client.call, "GET", f"{whole}&by={by}"))
        expect("runs charted", usage["summary"]["total"]["runs"], runs)
        yield f"usage of all days by {by}", cost
    yield "usage of one agent", client.typical(partial(client.call, "GET", f"{whole}&agent=agent-1"))[1]
    for path in ["/api/v1/agents", "/api/v1/budgets", "/api/v1/status", "/api/v1/system", "/metrics"]:
        yield f"GET {path.removeprefix('/api/v1')}", client.typical(partial(client.send, "GET", path))[1]


def commands(workspace: Workspace) -> Figures:
    for words, prints in [
        ("runs list --limit 50", "succeeded"),
        ("runs show 2", "agent-1"),
        ("agents list", "agent-1"),
        ("usage --month", "agent-1"),
        ("retention show --if runs=5", "runs"),
    ]:
        yield f"errand {words}", Cost.typical([workspace.errand(*words.split()) for _ in range(3)])
        expect(f"{prints} in {words}", prints in workspace.stdout.read_text(encoding="utf-8"), True)


def fill(job: Job, numbers: range) -> Cost:
    workspace, before = job.workspace, job.mock.calls().answered
    write_csv(workspace.folder / "in.csv", map(customer, numbers))
    cost = workspace.errand("enrich", "in.csv", "--agent", "filler", "--out", f"{numbers.start}.csv")
    job.expect_calls(before + len(numbers))
    return cost


def measured(job: Job, key: str, now: int, newest: int, runs: int) -> Figures:
    start = time.perf_counter()
    with serving(job.workspace, key=key) as client:
        _, cost = client.timed(partial(client.send, "GET", "/readyz"))
        yield "start until ready", Cost(time.perf_counter() - start, cost.peak_bytes)
        yield from logs(client, now, newest)
        yield from charts(client, now, runs)
        if browser.chromium():
            pages = {"/logs": "filler|agent-", "/usage": "agent-1", "/usage?period=90d": "agent-1"}
            for path, load in browser.visit(job.workspace, client, pages).items():
                yield f"console {path}", Cost(load.content, 0)
    yield from commands(job.workspace)


def beside(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    last, agents, rows = bench.size(5_000_000, 5_000), bench.size(100, 5), bench.size(30_000, 50)
    with prepared(bench, db=db) as job:
        seed(job.workspace, agents)
        job.workspace.apply({**AGENT, "name": "filler"})
        key, now = job.workspace.new_key(), int(time.time() * 1000)
        figures: list[dict[str, Cost]] = []
        recent, runs = last - last // 10 + 1, agents + 1
        for ids in [range(recent, last + 1), range(agents + 2, recent)]:
            multiply(job.workspace, agents, ids, last, now, events=not figures)
            runs += len(ids)
            found = dict(measured(job, key, now, last - 1, runs))
            figures.append(found | {"enrich": fill(job, range(runs, runs + rows))})
            runs += rows
        for label, small in figures[0].items():
            report_growth(f"{label}{engine}", small, figures[1][label], rows=rows * (label == "enrich"))
