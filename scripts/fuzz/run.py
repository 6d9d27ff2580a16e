"""Runs Schemathesis against a scratch server. Start it with scripts/fuzz-api, which isolates it."""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import hints
import schemathesis
import schemathesis.cli
import scratch

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# A later argument overrides these.
DEFAULTS = ["--seed=1", "--max-examples=15", "--phases=examples,coverage,fuzzing", "--request-timeout=60"]
CONFIG = """
warnings = false
suppress-health-check = ["all"]
max-redirects = 0
max-stream-events = 1
generation.database = "none"
generation.with-security-parameters = false
cache.enabled = false
phases.coverage.unexpected-methods = []
"""
ACCESS = {"Session", "People", "API keys", "Audit log"}


def raise_loopback() -> None:
    """A new network namespace has its one interface down."""
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


def keep_those_that_never_call_out(document: hints.Json) -> None:
    for method, path, operation in list(hints.operations(document)):
        only_reads = method == "get" and "/providers/" not in path
        if not (only_reads or ACCESS.intersection(operation["tags"])):
            del document["paths"][path][method]


def fuzz(document: hints.Json, server: scratch.Server, seeds: scratch.Seeds, arguments: list[str]) -> int:
    own_key = server.call("GET", "/keys")["items"][0]["id"]
    random = Random(0)
    sent: Counter[str] = Counter()
    succeeded: Counter[str] = Counter()

    def before_call(context: Any, case: Any, kwargs: Any) -> None:
        hints.aim(case, seeds, random)
        # Only a person has an account.
        if "/account/" in case.path:
            case.headers["Cookie"] = server.cookie
        else:
            case.headers["Authorization"] = f"Bearer {server.key}"
        case.headers.update(scratch.CONSOLE)
        if "/keys/" in case.path and str(case.path_parameters.get("id")).lstrip("+0") == own_key:
            case.path_parameters["id"] = "0"

    def after_call(context: Any, case: Any, response: Any) -> None:
        sent[case.operation.label] += 1
        if response.status_code < 300:
            succeeded[case.operation.label] += 1

    schemathesis.hook(before_call)
    schemathesis.hook(after_call)
    Path("openapi.json").write_text(json.dumps(document))
    Path("schemathesis.toml").write_text(CONFIG)
    command = ["run", "openapi.json", f"--url={server.url}", f"--checks={CHECKS}", *DEFAULTS, *arguments]
    status = 0
    try:
        schemathesis.cli.schemathesis(command)
    except SystemExit as ending:
        status = int(bool(ending.code))

    # Had the key been lost, every answer since would have been a well-formed 401.
    server.call("GET", "/session")
    print(f"{sent.total():,} requests to {len(sent)} routes, of which {succeeded.total():,} succeeded.")
    if refused := sorted(set(sent) - set(succeeded)):
        print("Only refusals were checked of:", *refused, sep="\n  ")
    return status


def main() -> int:
    network, *arguments = sys.argv[1:]
    document = json.loads(subprocess.check_output([scratch.ERRAND, "schema", "--api"]))
    if network == "isolated":
        raise_loopback()
    else:
        keep_those_that_never_call_out(document)
    os.environ["no_proxy"] = "127.0.0.1"
    scopes = document["components"]["schemas"]["Scope"]["enum"]
    with (
        tempfile.TemporaryDirectory(prefix="errand-fuzz-") as folder,
        scratch.started(Path(folder), scopes) as (server, seeds),
    ):
        os.chdir(folder)
        hints.add(document, seeds)
        return fuzz(document, server, seeds, arguments)


if __name__ == "__main__":
    sys.exit(main())
