"""Running the service: its socket, and one worker process or several."""

import gc
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from tempfile import TemporaryDirectory

from starlette.types import ASGIApp
from uvicorn import Config, Server
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from app.logs import log, log_config
from app.settings import Settings
from hammerprice.errors import HammerpriceError, InvalidOption

# The event loop waits this long for the GIL after each kernel while the pool is busy. Python's own is 5 ms.
SWITCH_SECONDS = 0.0005
KEEP_ALIVE_SECONDS = 75  # longer than a proxy's, which must be the side that closes
WORKER_SILENCE_SECONDS = 20


def bound(settings: Settings) -> socket.socket:
    """The first step, so that unsafe settings or a port in use are found before any long work."""
    settings.checked_keys()
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    with _claiming(settings):
        listener = socket.socket(family, proto=socket.IPPROTO_TCP)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((settings.host, settings.port))
    return listener


def serve(settings: Settings, listener: socket.socket, announce: Callable[[str], object]) -> None:
    """Serve until SIGTERM or Ctrl-C. `announce` is given the address once requests can be sent."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises it again when it has drained
    config = _config(settings)
    with suppress(KeyboardInterrupt):
        if settings.workers == 1:
            app = _build(settings)
            config.app = lambda: app
        with _claiming(settings):
            listener.listen(config.backlog)
        announce(_address(listener))
        if settings.workers == 1:
            Server(config).run([listener])
        else:
            _supervise(config, listener)


@contextmanager
def _claiming(settings: Settings) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidOption(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}. "
            "Choose another --host or --port."
        ) from None


def _config(settings: Settings) -> Config:
    return Config(
        partial(_build_in_worker, settings),
        factory=True,
        workers=settings.workers,
        ws="none",
        log_config=log_config("INFO" if settings.access_log else "WARNING"),
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=settings.shutdown_seconds,
        timeout_worker_healthcheck=WORKER_SILENCE_SECONDS,
    )


def _build(settings: Settings) -> ASGIApp:
    gc.disable()  # nearly all that start-up makes stays for good, so searching it is wasted
    from app.application import create_app  # the parent of several workers does without numba

    app = create_app(settings)
    gc.freeze()
    gc.set_threshold(50_000)  # at the default, a large answer is searched many times while it is built
    gc.enable()
    sys.setswitchinterval(SWITCH_SECONDS)
    return app


def _build_in_worker(settings: Settings) -> ASGIApp:
    try:
        return _build(settings)
    except HammerpriceError as error:
        log.error("%s", error)
        os._exit(STARTUP_FAILURE)  # the supervisor would take a slow exit for a hang, and wait it out


def _supervise(config: Config, listener: socket.socket) -> None:
    with TemporaryDirectory(prefix="hammerprice-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        supervisor = Multiprocess(config, [listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise HammerpriceError("The workers could not start. The log above says why.")


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}"
