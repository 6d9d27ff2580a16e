"""The demo's shop on a stand-in model, which answers whatever schema it is given."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from bench.client import Client, serving
from bench.harness import Bench, Workspace, expect
from bench.job import AGENT
from bench.knowledge import embeddings

REPLY = "That is all in hand."
PROVIDER = {"kind": "provider", "type": "openai-compatible"}


def example(schema: Any) -> object:
    if "enum" in schema:
        return schema["enum"][-1]
    if "properties" in schema:
        return {name: example(field) for name, field in schema["properties"].items()}
    return {"string": REPLY, "boolean": True, "array": []}.get(str(schema.get("type")), 1)


def reply(request: Any) -> dict[str, object]:
    """Told to "Look N times", it first calls the tool `look` that often, with a note of 1 KB."""
    asked = re.search(r"Look (\d+) times", str(request["messages"][:2]))
    done = sum(message["role"] == "tool" for message in request["messages"])
    if asked and done < int(asked[1]):
        function = {"name": "look", "arguments": json.dumps({"note": f"{done:>9} " * 100})}
        return {"tool_calls": [{"id": f"call_{done}", "type": "function", "function": function}]}
    schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
    return {"content": json.dumps(example(schema)) if schema else REPLY}


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        message = {"role": "assistant", **reply(request)}
        choice = {"delta" if request.get("stream") else "message": message, "finish_reason": "stop"}
        body = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 250, "completion_tokens": 24}})
        if request.get("stream"):
            self.answer("text/event-stream", f"data: {body}\n\ndata: [DONE]\n\n")
        else:
            self.answer("application/json", body)

    def do_GET(self) -> None:
        self.answer("application/json", '{"data": [{"id": "m"}]}')

    def answer(self, content_type: str, body: str) -> None:
        self.send_response_only(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


class Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def model() -> Iterator[dict[str, object]]:
    """Gives the provider `any`."""
    with Server(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {**PROVIDER, "name": "any", "base_url": f"http://127.0.0.1:{server.server_port}"}
        finally:
            server.shutdown()


@contextmanager
def shop(bench: Bench, db: str = "errand.db") -> Iterator[tuple[Workspace, str]]:
    """With its columns filled and its help indexed. Gives a key with it, and leaves no server running."""
    with bench.workspace(db) as workspace, model() as provider, embeddings() as url:
        # A node that works no jobs calls no model. It serves once the shop is there.
        with serving(workspace, "demo", "--role", "api") as client:
            client.send("GET", "/healthz")
        settings = {"kind": "workspace", "name": "default", "auto": "any/m", "embedding": "vectors/m"}
        workspace.apply(provider, {**PROVIDER, "name": "vectors", "base_url": url}, settings)
        workspace.run("knowledge", "sync", "help")
        key = workspace.new_key()
        with serving(workspace, key=key) as client:
            settle(client)
        yield workspace, key


def settle(client: Client) -> None:
    for path, cells in [("/catalogs/reviews/fields/sentiment", 60), ("/catalogs/products/fields/type", 36)]:
        field = client.until(path, lambda field: field["state"] != "filling")
        expect(f"cells of {path}", field["counts"]["filled"], cells)
    client.until("/journeys/review-follow-up/entries?step=read", lambda page: not page["items"])


def crowd(bench: Bench) -> list[dict[str, object]]:
    """A large company's definitions: 1,000 agents, and 100 each of segments, tools and live journeys."""
    many: list[dict[str, object]] = []
    for n in range(bench.size(1_000, 10)):
        many.append({**AGENT, "name": f"crowd-{n}", "model": "any/m", "description": f"Agent number {n}."})
        if n % 10 == 0:
            ask = {"id": "ask", "type": "agent", "agent": f"crowd-{n}", "save_as": "answer"}
            entry = {"type": "event", "event": f"did_{n}"}
            many += [
                {"kind": "segment", "name": f"crowd-{n}", "where": f"orders > {n}"},
                {
                    "kind": "tool",
                    "name": f"crowd-{n}",
                    "type": "look_up_records",
                    "catalog": "products",
                    "fields": ["name"],
                },
                {"kind": "journey", "name": f"crowd-{n}", "state": "live", "entry": entry, "steps": [ask]},
            ]
    return many
