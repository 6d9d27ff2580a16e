"""A primary and its synchronous standby. Each listens only on a socket in its own folder."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.faults.disk import Disk, small_disk
from bench.faults.records import psql
from bench.harness import Failed

# PostgreSQL refuses to run as root.
OWNER = "nobody" if os.geteuid() == 0 else None
PATIENCE_SECONDS = 60
SETTINGS = """
listen_addresses = ''
port = 5432
fsync = on
synchronous_commit = on
max_connections = 200
shared_buffers = 32MB
max_wal_size = 32MB
min_wal_size = 2MB
wal_keep_size = 32MB
wal_retrieve_retry_interval = 200ms
"""


class Server:
    def __init__(self, programs: Path, folder: Path, data: Path) -> None:
        self.programs, self.folder, self.data = programs, folder, data
        self.log = folder / "log"
        self.socket = folder / ".s.PGSQL.5432"
        self.url = f"postgres:///postgres?user=postgres&port=5432&host={folder}"
        for made in (folder, data):
            made.mkdir(mode=0o700)
            if OWNER:
                shutil.chown(made, OWNER)

    def run(self, program: str, *words: str, check: bool = True) -> bool:
        command: list[str | Path] = [self.programs / program, f"--pgdata={self.data}", *words]
        done = subprocess.run(command, user=OWNER, cwd=self.folder, capture_output=True, text=True)
        if check and done.returncode:
            raise Failed(f"{program} {' '.join(words)}: {done.stderr.strip()}")
        return not done.returncode

    def execute(self, sql: str) -> str:
        return psql(self.programs, self.url, sql).strip()

    def start(self) -> None:
        """Unless it runs. One that has just crashed may need more than one try."""
        give_up = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < give_up:
            self.run("pg_ctl", "start", "--log=log", f"--options=-k {self.folder}", check=False)
            try:
                self.execute("SELECT 1")
                return
            except Failed:
                time.sleep(0.2)
        raise Failed(f"PostgreSQL did not start:\n{self.log.read_text()[-2000:]}")

    def stop(self, mode: str = "immediate") -> None:
        """`immediate` is a crash: nothing is flushed, and nobody is told."""
        self.run("pg_ctl", "stop", f"--mode={mode}", check=False)


@dataclass
class Pair:
    primary: Server
    standby: Server
    # The first primary's.
    disk: Disk | None

    def log(self) -> str:
        return "".join(server.log.read_text(errors="replace") for server in (self.primary, self.standby))

    def promote(self) -> None:
        self.standby.run("pg_ctl", "promote")
        self.primary, self.standby = self.standby, self.primary


@contextmanager
def pair(programs: Path, may_mount: bool) -> Iterator[Pair]:
    with ExitStack() as stack:
        # Root's own temporary folder may be closed to other users.
        scratch = tempfile.TemporaryDirectory(prefix="errand-faults.", dir="/tmp" if OWNER else None)
        folder = Path(stack.enter_context(scratch))
        folder.chmod(0o711)
        disk = stack.enter_context(small_disk(folder / "disk", may_mount))
        primary = Server(programs, folder / "first", folder / "disk/data")
        standby = Server(programs, folder / "second", folder / "data")
        stack.callback(standby.stop)
        stack.callback(primary.stop)

        # With small segments, a full disk soon reaches the log too.
        options = "--username=postgres --auth=trust --encoding=UTF8 --locale=C --no-sync --wal-segsize=1"
        primary.run("initdb", *options.split())
        with (primary.data / "postgresql.conf").open("a") as settings:
            settings.write(SETTINGS)
        primary.start()
        options = "--write-recovery-conf --checkpoint=fast --no-sync --no-manifest"
        standby.run("pg_basebackup", f"--dbname={primary.url}", *options.split())
        standby.start()
        primary.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.execute("SELECT pg_reload_conf()")
        give_up = time.monotonic() + PATIENCE_SECONDS
        while primary.execute("SELECT sync_state FROM pg_stat_replication") != "sync":
            if time.monotonic() > give_up:
                raise Failed("the standby did not become synchronous")
            time.sleep(0.1)
        yield Pair(primary, standby, disk)
