"""How much more three nodes do than one, when each may have only so many calls in flight."""

from contextlib import ExitStack

from bench import servers
from bench.client import serving
from bench.files import write_csv
from bench.harness import Bench, expect, report
from bench.job import answer, customer, prepared
from bench.server import CATALOG, FIELD, SPEC, commit, send_file

LATENCY_MS = 500


def fill(bench: Bench, nodes: int) -> float:
    """Gives the rows a second, from when a fifth of the cells are filled until all are."""
    concurrency = bench.size(200, 8)
    ceiling = nodes * concurrency * 1000 / LATENCY_MS
    rows = int(ceiling * bench.size(40, 12))
    with (
        servers.postgres() as db,
        prepared(bench, db=db, in_flight=10 * concurrency, latency_ms=LATENCY_MS) as job,
        ExitStack() as stack,
    ):
        key, options = job.workspace.new_key(), ["--concurrency", str(concurrency)]
        clients = [
            stack.enter_context(serving(job.workspace, "serve", *options, key=key)) for _ in range(nodes)
        ]
        client, file = clients[0], job.workspace.folder / "in.csv"
        write_csv(file, map(customer, range(rows)))
        commit(client, send_file(client, file))
        client.call("PUT", FIELD, SPEC)
        early = client.until(FIELD, lambda field: field["counts"]["filled"] >= rows / 5)["counts"]["filled"]
        field, cost = client.timed(lambda: client.until(FIELD, lambda now: now["state"] != "filling"))

        expect("cells filled", field["counts"]["filled"], rows)
        last = client.call("GET", f"{CATALOG}/items/{rows - 1}")
        expect("the last answer", last["values"]["subject"], answer(rows - 1)["subject"])
        job.expect_calls(rows)
        peak = job.mock.calls().peak_in_flight
        expect(
            f"whether {peak} calls in flight are within the nodes' caps", peak <= nodes * concurrency, True
        )
        rate: float = (rows - early) / cost.seconds
        report(f"{nodes} of 3 nodes", cost, f"{rate / ceiling:.0%} of the ceiling", rows=rows - early)
        return rate


def scaling(bench: Bench) -> None:
    one, three = fill(bench, 1), fill(bench, 3)
    print(f"three nodes do {three / one:.2f} times the work of one", flush=True)
