"""Other processes: the peers' environments, commands, and servers on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

import httpx

from benchmarks.results import Unavailable

ROOT = Path(__file__).parents[1]
CACHE = Path(os.environ.get("HAMMERPRICE_BENCH", ROOT / ".bench"))
HAMMERPRICE = (sys.executable, "-m", "cli")
ONE_THREAD = dict.fromkeys(("HAMMERPRICE_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
START_SECONDS = 180
GIGABYTE = 1e9

# A child's peak memory starts from its parent's, so a small process stands between the two.
METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - started, peak)
sys.exit(status)
"""

Command = Sequence[object]


@dataclass(frozen=True)
class Server:
    url: str
    http: httpx.Client
    started: float  # by time.perf_counter


def run(command: Command, *, seconds: float | None = None, **environment: str) -> str:
    """What the command prints. If it fails or takes too long, raises Unavailable with its last words."""
    with _spawned(command, environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            printed, complaint = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            raise Unavailable(f"no answer in {seconds:.0f} s") from None
    if process.returncode:
        raise Unavailable(_last_line(complaint) or f"ended with status {process.returncode}")
    return printed.decode()


def metered(command: Command) -> tuple[float, float]:
    """The command's seconds, and its peak memory in gigabytes."""
    seconds, peak = run([sys.executable, "-c", METER, *command]).split()
    return float(seconds), int(peak) / GIGABYTE


@cache
def peer_python(name: str) -> Path:
    """The Python of an environment that holds benchmarks/peers/NAME.txt, made if need be."""
    requirements, folder = ROOT / "benchmarks" / "peers" / f"{name}.txt", CACHE / "environments" / name
    wanted, python, stamp = requirements.read_text(), folder / "bin" / "python", folder / "installed.txt"
    if not stamp.exists() or stamp.read_text() != wanted:
        newer, uv = re.match(r"# python (\S+)", wanted), (sys.executable, "-m", "uv")
        try:
            run([*uv, "venv", "--clear", "--python", newer[1] if newer else sys.executable, folder])
            run([*uv, "pip", "install", "--compile-bytecode", "--python", python, "-r", requirements])
        except Unavailable as error:
            raise Unavailable(f"cannot be installed: {error}") from None
        stamp.write_text(wanted)
    return python


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serving(command: Command, port: int, ready: str, **environment: str) -> Iterator[Server]:
    """Run a server with one thread, from when the path `ready` answers until the block ends."""
    url = f"http://127.0.0.1:{port}"
    with TemporaryFile() as log, httpx.Client(base_url=url, timeout=START_SECONDS, trust_env=False) as http:
        started = time.perf_counter()
        with _spawned(command, ONE_THREAD | environment, stdout=log.fileno(), stderr=log.fileno()) as process:
            while not _answers(http, ready):
                if process.poll() is not None or time.perf_counter() > started + START_SECONDS:
                    log.seek(0)
                    raise Unavailable(f"did not start: {_last_line(log.read())}")
                time.sleep(0.005)
            yield Server(url, http, started)


def _answers(http: httpx.Client, path: str) -> bool:
    try:
        return http.get(path).is_success
    except httpx.TransportError:
        return False


@contextmanager
def _spawned(
    command: Command, environment: dict[str, str], *, stdout: int, stderr: int
) -> Iterator["subprocess.Popen[bytes]"]:
    """In a process group of its own, which ends with the block. It inherits no HAMMERPRICE_ setting."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HAMMERPRICE_")}
    arguments = [str(part) for part in command]
    with subprocess.Popen(
        arguments, cwd=ROOT, env=inherited | environment, stdout=stdout, stderr=stderr, process_group=0
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2][:160]
