"""Knowledge sources: how often the first result is right, and how long a search of a large one takes."""

import json
import random
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate, groupby

from bench.built_in import outside
from bench.client import serving_with_key
from bench.files import Row, read_csv, write_csv
from bench.harness import Bench, Cost, Workspace, expect, report

SOURCE = {"kind": "knowledge_source", "name": "help", "catalog": "faq", "fields": ["title", "text"]}
DIMENSIONS = 384


def rows_of(name: str) -> list[Row]:
    return list(read_csv(outside(name)))


def load(workspace: Workspace, items: Sequence[Row], **settings: object) -> None:
    write_csv(workspace.folder / "items.csv", items)
    workspace.errand("import", "catalog", "faq", "items.csv")
    workspace.apply({**SOURCE, **settings})


def judge(bench: Bench, label: str, items: Sequence[Row], queries: Sequence[tuple[object, object]]) -> None:
    with bench.workspace() as workspace:
        load(workspace, items[:1])
        workspace.errand("knowledge", "sync", "help")
        load(workspace, items)
        report(f"embed {label}", workspace.errand("knowledge", "sync", "help"), rows=len(items))
        workspace.write("queries.txt", "".join(" ".join(str(query).split()) + "\n" for _, query in queries))
        cost = workspace.errand("search", "help", "--queries", "queries.txt", "--json")
        lines = map(json.loads, workspace.stdout.read_bytes().splitlines())
        hits = sum(line[0]["id"] == wanted for line, (wanted, _) in zip(lines, queries, strict=True))
        report(f"search {label}", cost, f"hit@1 {hits / len(queries):.3f}", rows=len(queries))


def retrieval(bench: Bench) -> None:
    most = bench.size(10_000, 40)
    abt = {row["unique_id"]: row for row in reversed(rows_of("retrieval-abt-buy/AbtBuy_Abt.csv")[:most])}
    items: list[Row] = [
        {"id": id, "title": row["title"], "text": row["description"]} for id, row in abt.items()
    ]
    buy = rows_of("retrieval-abt-buy/AbtBuy_Buy.csv")
    judge(
        bench, "abt-buy", items, [(row["unique_id"], row["title"]) for row in buy if row["unique_id"] in abt]
    )

    messages = rows_of("intent-banking77/test.csv")[: most * 3]
    intents = [(name, list(rows)) for name, rows in groupby(messages, lambda row: str(row["category"]))]
    items = [{"id": name, "title": rows[0]["text"], "text": name.replace("_", " ")} for name, rows in intents]
    judge(bench, "banking77", items, [(name, row["text"]) for name, rows in intents for row in rows[1:]])


@contextmanager
def embeddings() -> Iterator[str]:
    """A provider that gives each text a vector of its own, joined from four of 256 random quarters."""
    numbers = random.Random(1)
    pool = [",".join(f"{numbers.gauss():.3f}" for _ in range(DIMENSIONS // 4)) for _ in range(256)]

    def vector(text: str) -> str:
        quarters = ",".join(pool[byte] for byte in zlib.crc32(text.encode()).to_bytes(4))
        return f'{{"embedding":[{quarters}]}}'

    class Provider(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
            vectors = ",".join(map(vector, texts))
            body = f'{{"data":[{vectors}]}}'.encode()
            self.send_response_only(200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def products(count: int) -> list[Row]:
    """Made-up words, as unevenly used as real ones, and a code in each title."""
    numbers = random.Random(2)
    words = ["".join(numbers.choices("abcdefghiklmnoprstu", k=numbers.randint(3, 9))) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def text(length: int) -> str:
        return " ".join(numbers.choices(words, cum_weights=weights, k=length))

    return [
        {"id": f"p{n}", "title": f"{text(6)} KX-{n}", "text": text(40), "price": n % 1000}
        for n in range(count)
    ]


def search(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    items = products(bench.size(100_000, 1_000))
    with bench.workspace(db) as workspace, embeddings() as url:
        workspace.apply({"kind": "provider", "name": "mock", "type": "openai-compatible", "base_url": url})
        load(workspace, items, details=["price"], model="mock/m")
        report(f"sync{engine}", workspace.errand("knowledge", "sync", "help"), rows=len(items))
        report(f"first search{engine}", workspace.errand("search", "help", "x"), rows=len(items))

        with serving_with_key(workspace) as client:
            find = partial(client.call, "POST", "/knowledge/help/search")
            find({"query": "x"})
            for label, below in [("search", 0), ("search half", 500), ("search 0.1%", 1)]:
                costs = []
                for item in random.Random(3).sample(items, bench.size(300, 10)):
                    where = {"where": f"price < {below}"} if below else {}
                    found, cost = client.timed(partial(find, {"query": item["title"], **where}))
                    passes = not below or int(str(item["price"])) < below
                    expect(f"{item['id']} is first", found["results"][0]["id"] == item["id"], passes)
                    costs.append(cost)
                slow = sorted(cost.seconds for cost in costs)[len(costs) * 99 // 100]
                report(f"{label}{engine}", Cost.typical(costs), f"p99 {slow * 1000:.1f} ms")

            client.call("PATCH", "/catalogs/faq/items/p7", {"values": {"title": "Just renamed"}})
            found, cost = client.timed(partial(find, {"query": "Just renamed"}))
            expect("the edited item", found["results"][0]["id"], "p7")
            report(f"search after an edit{engine}", cost)
