"""An event stream beside a fill."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from bench.client import Client, serving_with_key
from bench.files import write_csv
from bench.harness import Bench, expect, report
from bench.job import customer, prepared
from bench.server import fill

SCOPES = ["definitions:write", "settings:write", "runs:read", "people:read", "inbox:read"]
STATE = "/definitions/event_stream/warehouse/state"
SUCCESS = re.compile(rb'"id":"run\.succeeded:(\d+)"')


@contextmanager
def receiver(runs: set[bytes]) -> Iterator[str]:
    """Adds the runs that it hears of to `runs`. It shares the cores, so it parses no JSON."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            runs.update(SUCCESS.findall(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_: Any, **__: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def caught_up(client: Client) -> None:
    client.until("/event-streams", lambda page: not any(stream["backlog"] for stream in page["items"]))


def fill_with_stream(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    rows, runs = bench.size(150_000, 1_000), set[bytes]()
    with (
        receiver(runs) as host,
        prepared(bench, db=db) as job,
        serving_with_key(job.workspace, "--allow-host", host) as client,
    ):

        def fill_anew(turn: int, label: str, is_sent: bool) -> None:
            """With new people each time, so that no answer is reused."""
            write_csv(job.workspace.folder / "in.csv", map(customer, range(turn * rows, (turn + 1) * rows)))
            job.workspace.run("import", "catalog", f"c{turn}", "in.csv", "--id", "id")
            runs.clear()
            field, cost = client.timed(partial(fill, client, f"/catalogs/c{turn}/fields/subject"))
            expect("cells filled", field["counts"]["filled"], rows)
            job.expect_calls((turn + 1) * rows)
            notes = []
            if is_sent:
                _, lag = client.timed(partial(caught_up, client))
                notes.append(f"caught up {lag.seconds:.1f} s later")
            expect("runs received", len(runs), rows * is_sent)
            report(f"{label}{engine}", cost, *notes, rows=rows)

        stream = {"kind": "event_stream", "name": "warehouse", "url": f"http://{host}", "secret": "A" * 32}
        fill_anew(0, "fill, warming up", is_sent=False)
        fill_anew(1, "fill, no stream", is_sent=False)
        job.workspace.apply(stream)
        fill_anew(2, "fill, streamed", is_sent=True)
        job.workspace.apply({**stream, "payloads": True})
        fill_anew(3, "fill, with payloads", is_sent=True)

        job.workspace.apply(stream)
        admin = replace(client, key=job.workspace.new_key("admin", *SCOPES))
        admin.call("PUT", STATE, {"state": "paused"})
        fill_anew(4, "fill, stream paused", is_sent=False)
        admin.call("PUT", STATE, {"state": "active"})
        report(f"its backlog{engine}", client.timed(partial(caught_up, client))[1], rows=rows)
        expect("runs received", len(runs), rows)
