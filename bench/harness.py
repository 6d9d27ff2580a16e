"""What every case needs: a scratch workspace, a timed command, a check and a line of figures."""

import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")


class Failed(Exception):
    """A result was wrong, so its figures mean nothing."""


class Skipped(Exception):
    """This machine lacks something that the case needs."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failed(f"{what}: expected {wanted!r:.300}, found {found!r:.300}")


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int

    @staticmethod
    def typical(costs: Sequence["Cost"]) -> "Cost":
        """The median time and the highest peak."""
        return Cost(statistics.median(c.seconds for c in costs), max(c.peak_bytes for c in costs))


@dataclass(frozen=True)
class Use:
    """A process's CPU time so far, and its anonymous memory."""

    busy_seconds: float
    megabytes: float

    @staticmethod
    def of(pid: int) -> "Use":
        folder = Path(f"/proc/{pid}")
        if not folder.exists():
            raise Skipped("there is no /proc to read a process's use from")
        user, system = (folder / "stat").read_text(encoding="utf-8").rsplit(") ")[-1].split()[11:13]
        memory = re.findall(r"RssAnon:\s*(\d+)", (folder / "status").read_text(encoding="utf-8"))[0]
        return Use((int(user) + int(system)) / os.sysconf("SC_CLK_TCK"), int(memory) / 1024)


def report(label: str, cost: Cost, *notes: str, rows: int = 0) -> None:
    time = f"{cost.seconds:.2f} s " if cost.seconds >= 1 else f"{cost.seconds * 1000:.1f} ms"
    rate = rows / cost.seconds
    pace = f"{rows:>9,} rows {rate:>9,.{0 if rate >= 100 else 1}f}/s" if rows else ""
    line = f"{label:<32} {time:>9} {cost.peak_bytes / 1e6:>5.0f} MB {pace:<26}  {', '.join(notes)}"
    print(line.rstrip(), flush=True)


def node_packages(name: str) -> Path:
    """A copy of that folder of bench/, with its pinned packages installed."""
    source, copy = ROOT / "bench" / name, TARGET / "bench" / name
    shutil.copytree(source, copy, dirs_exist_ok=True)
    lock, installed = (source / "package-lock.json").read_bytes(), copy / "node_modules/.installed"
    if not installed.exists() or installed.read_bytes() != lock:
        # The only install script among these packages reports the install to a third party.
        command = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(command, cwd=copy, stdout=sys.stderr, check=True)
        installed.write_bytes(lock)
    return copy


def unwind_on_signals() -> None:
    """Makes a signal leave through every `with` block, so that servers stop and folders go."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: sys.exit(128 + received))


@contextmanager
def started(command: Sequence[str | Path], **options: Any) -> Iterator["subprocess.Popen[str]"]:
    """A process in a group of its own. If it still runs when the block ends, the group is stopped."""
    with subprocess.Popen(command, text=True, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)


@dataclass(frozen=True)
class Bench:
    errand: Path
    tools: Path
    quick: bool
    soak_minutes: float = 30

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def build(self, package: str) -> None:
        """One at a time, so that the tools' features do not leak into Errand's dependencies."""
        profile = "dev" if self.quick else "release"
        command = ["cargo", "build", "--locked", "--profile", profile, "--package", package]
        subprocess.run(command, cwd=ROOT, check=True)

    @contextmanager
    def workspace(self, db: str = "errand.db") -> Iterator["Workspace"]:
        # Not in the system's temporary folder, which may be in memory, where a sync costs nothing.
        parent = TARGET / "bench"
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent) as folder:
            yield Workspace(self, Path(folder), db)


@dataclass(frozen=True)
class Workspace:
    bench: Bench
    folder: Path
    db: str

    @property
    def stdout(self) -> Path:
        """What the last command printed."""
        return self.folder / "stdout"

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, "ERRAND_DB": self.db, "ERRAND_SECRET_KEY": "0123456789abcdef" * 4}

    def errand(self, *words: str, may_exit: int = 0) -> Cost:
        """Runs `errand` here, timed from its start to its exit."""
        cost = self.folder / "cost"
        self.run(*words, may_exit=may_exit, under=[self.bench.tools / "measure", cost])
        return Cost(**json.loads(cost.read_bytes()))

    def run(self, *words: str, may_exit: int = 0, under: Sequence[Path] = ()) -> None:
        stderr = self.folder / "stderr"
        command: list[str | Path] = [*under, self.bench.errand, *words]
        with (
            self.stdout.open("w") as out,
            stderr.open("w") as err,
            started(command, cwd=self.folder, env=self.environment, stdout=out, stderr=err) as process,
        ):
            code = process.wait()
        if code not in (0, may_exit):
            said = stderr.read_text(encoding="utf-8", errors="replace")[-2000:]
            raise Failed(f"`errand {' '.join(words)}` exited with {code}:\n{said}")

    def new_key(self, name: str = "bench", *scopes: str) -> str:
        self.run("keys", "create", name, *(f"--scope={scope}" for scope in scopes))
        return self.stdout.read_text(encoding="utf-8").strip()

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8")

    def apply(self, *definitions: Mapping[str, object]) -> None:
        self.write("definitions.yaml", "\n---\n".join(map(json.dumps, definitions)))
        self.run("apply", "definitions.yaml")
