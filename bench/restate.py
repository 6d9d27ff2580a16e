"""The standard job on Restate and on Errand, one after the other.

Restate's server asks GitHub for its latest release at every start, whatever its settings say. So it
runs in a network namespace that has only loopback, where this module is started again as a program.
"""

import fcntl
import json
import shutil
import socket
import struct
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from bench import servers
from bench.files import expect_rows, read_jsonl, write_jsonl
from bench.harness import (
    ROOT,
    TARGET,
    Bench,
    Cost,
    Failed,
    Skipped,
    expect,
    node_packages,
    report,
    started,
    unwind_on_signals,
)
from bench.job import RULES, answer, customer, prepared

SOURCE = ROOT / "bench/restate-peer"
CACHE = TARGET / "bench/restate-peer"
ISOLATE = ["unshare", "--map-root-user", "--net"]
NODE_VERSION = 22


def find_node() -> str:
    if node := shutil.which("node"):
        version = subprocess.check_output([node, "--print", "parseInt(process.versions.node)"])
        if int(version) >= NODE_VERSION:
            return node
    own = CACHE / "node/bin/node"
    if not own.exists():
        if not shutil.which("micromamba"):
            raise Skipped(f"Restate's SDK needs Node {NODE_VERSION}; install it, or micromamba")
        create = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(CACHE / "node")]
        package = ["--override-channels", "--channel", "conda-forge", f"nodejs={NODE_VERSION}"]
        subprocess.run([*create, *package], stdout=sys.stderr, check=True)
    return str(own)


def compare(bench: Bench) -> None:
    if not shutil.which("unshare") or subprocess.run([*ISOLATE, "true"]).returncode:
        raise Skipped(f"it needs Linux, where `{' '.join(ISOLATE)}` is allowed")
    node_packages(SOURCE.name)
    their_rows, our_rows = bench.size(12_000, 100), bench.size(100_000, 200)
    with bench.workspace() as workspace:
        written = workspace.folder / "cost"
        args = [find_node(), str(bench.tools), str(their_rows), str(written)]
        with started([*ISOLATE, sys.executable, "-m", "bench.restate", *args]) as inside:
            expect("the exit code of Restate's run", inside.wait(), 0)
        theirs = Cost(**json.loads(written.read_bytes()))
    version = json.loads((SOURCE / "package.json").read_bytes())["dependencies"]["@restatedev/restate-server"]
    report(f"restate {version}", theirs, "server and service, start-up excluded", rows=their_rows)
    for name, database in servers.DATABASES.items():
        with database() as db, prepared(bench, db=db) as job:
            ours = job.enrich(our_rows)
        ratio = (our_rows / ours.seconds) / (their_rows / theirs.seconds)
        report(f"errand, {name}", ours, f"{ratio:.1f} times Restate's rate", rows=our_rows)


def bring_up_loopback() -> None:
    set_interface_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_interface_flags, struct.pack("16sH22x", b"lo", up))


def on_restate(bench: Bench, node: str, rows: int) -> Cost:
    with servers.mock(bench) as mock, bench.workspace() as workspace:
        folder = workspace.folder
        write_jsonl(folder / "in.jsonl", map(customer, range(rows)))
        with started([node, CACHE / "peer.mjs", f"{mock.url}/v1", RULES], cwd=folder) as peer:
            expect("the peer's exit code", peer.wait(), 0)
        expect_rows(read_jsonl(folder / "out.jsonl"), map(answer, range(rows)))
        return Cost(**json.loads((folder / "cost.json").read_bytes()))


if __name__ == "__main__":
    node, tools, rows, written = sys.argv[1:]
    unwind_on_signals()
    bring_up_loopback()
    try:
        cost = on_restate(Bench(Path(), Path(tools), quick=False), node, int(rows))
        Path(written).write_text(json.dumps(asdict(cost)), encoding="utf-8")
    except Failed as why:
        sys.exit(str(why))
