"""A small disk that can be filled."""

import errno
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

MEGABYTES = 192


@dataclass(frozen=True)
class Disk:
    folder: Path

    def fill(self) -> None:
        with (self.folder / "ballast").open("ab", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def clear(self) -> None:
        (self.folder / "ballast").unlink()


@contextmanager
def small_disk(folder: Path, may_mount: bool) -> Iterator[Disk | None]:
    """Makes the folder. Where nothing can be mounted on it, it stays a plain one, which is never filled."""
    folder.mkdir()
    mount: list[str | Path] = ["mount", "-t", "tmpfs", "-o", f"size={MEGABYTES}m", "none", folder]
    if not may_mount or subprocess.run(mount, capture_output=True).returncode:
        yield None
        return
    try:
        yield Disk(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
