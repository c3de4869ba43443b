"""Fixtures that run `hammerprice serve` in a process of its own, on a real socket."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

START_SECONDS = 240  # with a cold cache, every kernel is compiled first


@dataclass
class Service:
    url: str
    http: httpx.Client
    process: subprocess.Popen
    folder: Path

    def log(self):
        return [json.loads(line) for line in (self.folder / "stdout").read_text().splitlines()]

    def printed(self):
        return (self.folder / "stderr").read_text()

    def wait_for(self, condition, seconds=30):
        return wait_for(condition, seconds, self.process)


def wait_for(condition, seconds, process):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert process.poll() is None, "the process has ended"
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return found


@contextmanager
def running(folder, arguments, settings, **options):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HAMMERPRICE_")}
    environment |= {f"HAMMERPRICE_{name.upper()}": str(value) for name, value in settings.items()}
    command = [sys.executable, "-m", "cli", *map(str, arguments), "--port", "0"]
    with (folder / "stdout").open("w") as out, (folder / "stderr").open("w") as err:
        process = subprocess.Popen(
            command, stdout=out, stderr=err, env=environment, start_new_session=True, **options
        )

    def address():
        printed = (folder / "stderr").read_text()
        assert process.poll() is None, printed
        return re.search(r"Serving on (\S+)", printed)

    try:
        url = wait_for(address, START_SECONDS, process)[1]
        with httpx.Client(base_url=url, timeout=START_SECONDS, trust_env=False) as http:
            http.get("/ready").raise_for_status()
            yield Service(url, http, process, folder)
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """`with serving(registry, workers=2, api_keys=KEY) as service:` takes any of the service's settings."""

    def start(registry, *, command=("serve",), preexec_fn=None, **settings):
        folder = tmp_path_factory.mktemp("service")
        return running(folder, command, {"models": registry, **settings}, preexec_fn=preexec_fn)

    return start


@pytest.fixture(scope="session")
def service(serving, registry_folder):
    """The shared model, with default settings: `service.url`, and the httpx client `service.http`."""
    with serving(registry_folder) as started:
        yield started
