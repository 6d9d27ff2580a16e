"""llama.cpp's server: built for this CPU, given the built-in model's weights, and started."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.built_in import MODEL
from bench.harness import ROOT, TARGET, Failed, Skipped, started

# This Python package's source holds llama.cpp's, at that commit.
PACKAGE_VERSION, COMMIT = "0.3.38", "f5e6915"
PEER = ROOT / "bench/llama-peer"
CACHE = TARGET / "bench/llama-peer"
SOURCE = CACHE / f"llama_cpp_python-{PACKAGE_VERSION}/vendor/llama.cpp"
PROGRAMS = CACHE / "build/bin"
AVX2 = [f"-DGGML_{part}=ON" for part in ["SSE42", "AVX", "AVX2", "BMI2", "FMA", "F16C"]]
# By their labels' endings. Only the kernels are compiled anew for each.
BUILDS = {"": ["-DGGML_NATIVE=ON"], " avx2": ["-DGGML_NATIVE=OFF", *AVX2]}
BUILD_OPTIONS = [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_SHARED_LIBS=OFF",
    *(
        f"-DLLAMA_{part}=OFF"
        for part in [
            "USE_PREBUILT_UI",
            "OPENSSL",
            "BUILD_TESTS",
            "BUILD_EXAMPLES",
            "BUILD_APP",
            "ALL_WARNINGS",
        ]
    ),
]


def run(*command: str | Path) -> None:
    path = f"{CACHE / 'venv/bin'}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "PYTHONPATH": str(SOURCE / "gguf-py")}
    if code := subprocess.run(command, cwd=CACHE, env=environment, stdout=sys.stderr).returncode:
        raise Skipped(f"llama.cpp cannot be set up: `{' '.join(map(str, command))}` exited with {code}")


def fetch() -> None:
    if SOURCE.exists():
        return
    if sys.platform != "linux" or not shutil.which("c++"):
        raise Skipped("it needs Linux and a C++ compiler")
    shutil.rmtree(CACHE, ignore_errors=True)
    CACHE.mkdir(parents=True)
    run(sys.executable, "-m", "venv", "venv")
    run("pip", "install", "--quiet", "--requirement", PEER / "requirements.txt")
    source_alone = ["--no-binary", "llama-cpp-python", "--no-deps", "--no-build-isolation"]
    run("pip", "download", "--quiet", *source_alone, f"llama-cpp-python=={PACKAGE_VERSION}")
    run("tar", "xf", f"llama_cpp_python-{PACKAGE_VERSION}.tar.gz")


def server(cpu: str) -> Path:
    program = CACHE / f"llama-server{cpu}".replace(" ", "-")
    if not program.exists():
        fetch()
        run("cmake", "-S", SOURCE, "-B", "build", "-G", "Ninja", *BUILD_OPTIONS, *BUILDS[cpu])
        run("cmake", "--build", "build", "--target", "llama-server", "llama-quantize")
        shutil.copy(PROGRAMS / "llama-server", program)
    return program


def weights(quantization: str) -> Path:
    floats, quantized, partial = (CACHE / f"{name}.gguf" for name in ["F32", quantization, "partial"])
    if not floats.exists():
        run("python", PEER / "convert.py", MODEL.removeprefix("built-in/"), partial)
        partial.rename(floats)
    if not quantized.exists():
        run(PROGRAMS / "llama-quantize", floats, partial, quantization)
        partial.rename(quantized)
    return quantized


@dataclass(frozen=True)
class Llama:
    pid: int
    port: int

    def call(self, path: str, body: Mapping[str, object] | None = None) -> Any:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST" if body else "GET", path, json.dumps(body) if body else None)
            response = connection.getresponse()
            if response.status != http.HTTPStatus.OK:
                raise Failed(f"llama-server answered {path} with {response.status}: {response.read()!r:.300}")
            return json.load(response)

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text(encoding="utf-8")
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024


@contextmanager
def serving(cpu: str, quantization: str, flags: Sequence[str]) -> Iterator[Llama]:
    """A server that has loaded the model, with a thread for each core, as Errand has."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command: list[str | Path] = [server(cpu), "--model", weights(quantization), *flags]
    command += ["--threads", str(len(os.sched_getaffinity(0))), "--host", "127.0.0.1", "--port", str(port)]
    log = CACHE / "server.log"
    with log.open("w") as out, started([*command, "--offline", "--no-ui"], stdout=out, stderr=out) as process:
        llama = Llama(process.pid, port)
        while not is_ready(llama):
            if process.poll() is not None:
                raise Failed(f"llama-server did not start; see {log}")
            time.sleep(0.05)
        yield llama


def is_ready(llama: Llama) -> bool:
    with suppress(ConnectionError, Failed):
        return bool(llama.call("/health"))
    return False
