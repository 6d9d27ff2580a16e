"""A scratch `errand serve`, its mock model, and enough data in it for names and ids to resolve."""

import json
import os
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ERRAND = str(Path(os.environ["ERRAND_BIN"]).resolve())
ADMIN = {"email": "admin@example.com", "password": "a sample password"}
CONSOLE = {"X-Requested-With": "errand"}

# Each kind has a `sample`, which stays as it is, and a `spare`, which generated requests change.
DEFINITIONS = """
kind: provider
name: NAME
type: openai-compatible
base_url: MOCK
---
kind: brand
name: NAME
voice: Plain.
---
kind: content_block
name: NAME
content: Returns are free.
---
kind: agent
name: NAME
model: sample/small
instructions: Describe {{ input.text }}.
---
kind: test_set
name: NAME
agent: sample
cases: [{input: {text: a mug}, rubric: [It is short.]}]
---
kind: subscription_group
name: NAME
medium: email
---
kind: segment
name: NAME
where: events.purchase.count > 0
---
kind: workspace
name: default
auto: sample/small
budget: {daily: 1000}
models: {sample/small: {price: {input: 1, output: 4}}}
"""

ROWS = "id,text,price,added\n" + "".join(f"{n},Mug {n},{n}.50,2024-01-0{n}\n" for n in range(1, 9))
PEOPLE = ["ada", "ben", "cy", "dee", "eli", "fay"]
FIELDS = [{"name": "id", "type": "string"}, {"name": "price", "type": "number"}]


class Model(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer({"object": "list", "data": [{"id": "small"}]})

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"role": "assistant", "content": "A sample answer."}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        self.answer({"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 3}})

    def answer(self, body: object) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


@dataclass
class Server:
    url: str
    first_link: str
    key: str
    # Of whoever last signed in.
    cookie: str = ""

    def call(self, method: str, path: str, body: object = None, root: str = "/api/v1") -> Any:
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": kind, **CONSOLE}
        with closing(HTTPConnection(self.url.removeprefix("http://"))) as connection:
            connection.request(method, f"{root}{path}", data, headers)
            response = connection.getresponse()
            if response.status >= 300:
                raise SystemExit(f"{method} {path} answered {response.status}: {response.read().decode()}")
            if cookies := response.headers.get_all("Set-Cookie"):
                self.cookie = "; ".join(cookie.partition(";")[0] for cookie in cookies)
            return json.load(response)


@dataclass
class Seeds:
    run: str
    invitations: list[str]
    definitions: str
    # Of `sample`, waiting to be committed.
    imports: list[str]
    profile_imports: list[str]


def settled(server: Server, catalog: str, started: Any) -> str:
    """An import's id, once its step is over."""
    for _ in range(600):
        now = server.call("GET", f"/catalogs/{catalog}/imports/{started['id']}")
        if now["state"] in ("ready", "done"):
            return str(now["id"])
        time.sleep(0.1)
    raise SystemExit(f"the sample import did not finish: {now}")


def upload(server: Server, catalog: str) -> str:
    path = f"/catalogs/{catalog}/imports?file=rows.csv"
    return settled(server, catalog, server.call("POST", path, ROWS.encode()))


def seed(server: Server, mock: str) -> Seeds:
    for name in ("sample", "spare"):
        definitions = DEFINITIONS.replace("NAME", name).replace("MOCK", mock)
        server.call("POST", "/definitions/apply", {"yaml": definitions})
        settled(server, name, server.call("POST", f"/catalogs/{name}/imports/{upload(server, name)}/commit"))
    for field in ("sample", "spare"):
        server.call("PUT", f"/catalogs/sample/fields/{field}", {"agent": field})
    people = [{"external_id": name, "email": f"{name}@example.com"} for name in PEOPLE]
    server.call("POST", "/users/track", {"attributes": people}, root="")
    for name in ("fed", "doomed"):
        server.call("POST", "/catalogs", {"catalogs": [{"name": name, "fields": FIELDS}]}, root="")
    server.call("PUT", "/catalogs/fed/items", {"items": [{"id": "1"}, {"id": "2"}]}, root="")
    run = server.call("POST", "/agents/sample/invoke", {"input": {"text": "a mug"}})
    if run["state"] != "succeeded":
        raise SystemExit(f"the sample run did not succeed: {run}")
    for _ in range(2):
        server.call(
            "POST", "/background/conversations?wait=30s", {"agent": "sample", "objective": "Describe"}
        )

    for _ in range(2):
        server.call("POST", "/test-sets/sample/cases", {"run": run["id"]})
        server.call("GET", f"/tests/{server.call('POST', '/test-sets/sample/tests', {})['id']}?wait=30s")

    def invite(email: str) -> str:
        link = server.call("POST", "/invitations", {"email": email, "role": "viewer"})
        return str(link["url"]).partition("#")[2]

    viewer = {"token": invite("viewer@example.com"), "name": "Sample Viewer", "password": ADMIN["password"]}
    server.call("POST", "/links/use", viewer)
    server.call("POST", "/links/use", {"token": server.first_link, "name": "Sample Admin", **ADMIN})
    invitations = [invite("guest@example.com"), invite("visitor@example.com")]
    files = [server.call("POST", "/profile-imports?file=rows.csv", ROWS.encode())["id"] for _ in range(3)]
    return Seeds(run["id"], invitations, definitions, [upload(server, "sample") for _ in range(3)], files)


@contextmanager
def started(folder: Path, scopes: list[str]) -> Iterator[tuple[Server, Seeds]]:
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    # Nothing of the developer's own: no workspace, no proxy, no provider's key and no cached model.
    env = {"HOME": str(folder), "ERRAND_DB": str(folder / "errand.db"), "HF_HUB_OFFLINE": "1"}
    command = [ERRAND, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            links = (re.search(r"(http://\S+)/join#(\w+)", line) for line in process.stdout or [])
            link = next(filter(None, links), None)
            if link is None:
                raise SystemExit("errand serve did not start")
            create = [ERRAND, "keys", "create", "fuzzer", *(f"--scope={scope}" for scope in scopes)]
            server = Server(link[1], link[2], subprocess.check_output(create, env=env, text=True).strip())
            yield server, seed(server, f"http://127.0.0.1:{model.server_port}/v1")
        finally:
            process.kill()
