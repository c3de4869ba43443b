"""`hammerprice serve` beside other servers: one worker and one thread each, no access log, on loopback."""

import json
import re
import shutil
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.processes import HAMMERPRICE, Server, free_port, peer_python, run, serving
from benchmarks.results import Result, Unavailable, beside
from benchmarks.subjects import Subject, require_alike
from benchmarks.timing import median_seconds
from hammerprice.client import Client

BODIES, BATCH = 2_000, 10_000
ROUNDS, ROUND_SECONDS, CONNECTIONS = 3, 1, 8
JSON, CSV = "application/json", "text/csv"

IN_TURN = """
local requests, at = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
"""


def one_row(subject: Subject) -> Iterator[Result]:
    """Times are the server's seconds a request, which is one over its rate."""
    rows, title = subject.records(0, BODIES), "HTTP /predict, one raw row"
    with _ours(subject) as server:
        prices = _prices(server, json.dumps(rows[:100]), JSON)
        predict, explain, comparables = (
            _under_load(server, path, rows) for path in ("/predict", "/explain", "/comparables")
        )

    def bare() -> float:
        with _fastapi("bare") as server:
            return _under_load(server, "/predict", rows)

    def plain() -> float:
        with _fastapi("plain", PLAIN_MODEL=str(subject.plain)) as server:
            require_alike(prices, _prices(server, json.dumps(rows[:100]), JSON))
            return _under_load(server, "/predict", rows)

    first = beside(title, predict, "bare FastAPI", bare, 1 / 2 if subject.textbook else 1 / 3)
    yield first
    yield beside(title, predict, "MLServer, encoded row", partial(_mlserver, subject), 12)
    yield beside(title, predict, "pandas + scikit-learn", plain, 2)
    yield Result("HTTP /explain, one raw row", explain, first.peer, first.theirs, 0.3)
    yield Result("HTTP /comparables, one raw row", comparables, "our /predict", predict, 1 / 5)


def many_rows(subject: Subject) -> Iterator[Result]:
    parts = [subject.lots[first : first + BATCH] for first in range(0, 4 * BATCH, BATCH)]
    formats = {
        "JSON": (JSON, [part.to_json(orient="records") for part in parts]),
        "CSV": (CSV, [part.to_csv(index=False) for part in parts]),
    }

    def plain(kind: str, bodies: list[str], prices: list[float]) -> float:
        with _fastapi("plain", PLAIN_MODEL=str(subject.plain)) as server:
            require_alike(prices, _prices(server, bodies[0], kind))
            return median_seconds(partial(_post, server, "/predict", kind), bodies[1:])

    for name, (kind, bodies) in formats.items():
        with _ours(subject) as server:
            prices = _prices(server, bodies[0], kind)
            ours = median_seconds(partial(_post, server, "/predict", kind), bodies[1:])
        title = f"HTTP /predict, {BATCH:,} rows of {name}"
        yield beside(title, ours, "pandas + scikit-learn", partial(plain, kind, bodies, prices), 3)


def start(subject: Subject) -> Iterator[Result]:
    body = json.dumps(subject.records(0, 1)[0])

    def seconds(launch: Callable[[], AbstractContextManager[Server]]) -> float:
        times = []
        for _ in range(1 + ROUNDS):  # the first fills the caches
            with launch() as server:
                _post(server, "/predict", JSON, body)
                times.append(time.perf_counter() - server.started)
        return statistics.median(times[1:])

    ours = seconds(partial(_ours, subject))
    yield beside(
        "Start to first answer", ours, "bare FastAPI", lambda: seconds(partial(_fastapi, "bare")), 1 / 5
    )


def waits(subject: Subject) -> Iterator[Result]:
    """What a user waits for and no peer offers."""
    schema, importance = subject.model.schema, subject.model.manifest.evaluation.importance
    leading = [name for each in importance for name in each.columns]
    first, second, *_ = sorted(leading, key=lambda name: schema[name].kind != "number")
    rows = [json.dumps(row) for row in subject.records(0, 100)]
    tables = [subject.lots[at : at + 1_000].to_csv(index=False) for at in range(0, 5_000, 1_000)]
    with _ours(subject) as server, Client(server.url) as client:
        for title, path, kind, bodies in (
            ("HTTP Shapley values, one row", "/explain?method=shapley", JSON, rows),
            (f"HTTP what-if curve of {first}, one row", f"/pdp?feature={first}", JSON, rows),
            (f"HTTP curve of {first}, 1,000 rows of CSV", f"/pdp?feature={first}", CSV, tables),
            (
                f"HTTP surface with {second}, the same rows",
                f"/pdp?feature={first}&feature={second}",
                CSV,
                tables,
            ),
        ):
            yield Result(title, median_seconds(partial(_post, server, path, kind), bodies))
        for count in (1, BATCH):
            frames = [subject.lots[at * count : (at + 1) * count] for at in range(10)]
            yield Result(f"Client.predict, a frame of {count:,}", median_seconds(client.predict, frames))


def _ours(subject: Subject) -> AbstractContextManager[Server]:
    port = free_port()
    command = [*HAMMERPRICE, "serve", "--models", subject.registry, "--port", port]
    return serving(command, port, "/ready", HAMMERPRICE_ACCESS_LOG="0")


def _fastapi(module: str, **environment: str) -> AbstractContextManager[Server]:
    port = free_port()
    command = [
        peer_python("scikit-learn"),
        "-m",
        "uvicorn",
        "--factory",
        f"benchmarks.peers.{module}:service",
    ]
    return serving([*command, "--port", port, "--no-access-log"], port, "/docs", **environment)


def _mlserver(subject: Subject) -> float:
    path, matrix = "/v2/models/trees/infer", subject.matrix[:BODIES]
    cells = np.where(np.isnan(matrix), np.array(None), matrix.astype(object)).tolist()
    bodies = [
        {"inputs": [{"name": "row", "shape": [1, len(row)], "datatype": "FP32", "data": row}]}
        for row in cells
    ]
    with _mlserver_running(subject.learner("trees") / "estimator.joblib") as server:
        answer = _post(server, path, JSON, json.dumps(bodies[0])).json()["outputs"][0]["data"]
        if not np.allclose(answer, subject.compiled("trees").score(matrix[:1]).score):
            raise Unavailable("its answers differ")
        return _under_load(server, path, bodies)


@contextmanager
def _mlserver_running(estimator: Path) -> Iterator[Server]:
    port = free_port()
    settings = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port(), "metrics_endpoint": None}
    model = {
        "name": "trees",
        "implementation": "mlserver_sklearn.SKLearnModel",
        "parameters": {"uri": str(estimator)},
    }
    with TemporaryDirectory() as folder:
        settings |= {"debug": False, "parallel_workers": 0, "metrics_dir": folder, "environments_dir": folder}
        Path(folder, "settings.json").write_text(json.dumps(settings))
        Path(folder, "model-settings.json").write_text(json.dumps(model))
        command = [peer_python("mlserver").with_name("mlserver"), "start", folder]
        with serving(command, port, "/v2/models/trees/ready") as server:
            yield server


def _post(server: Server, path: str, kind: str, body: str) -> Any:
    response = server.http.post(path, content=body, headers={"Content-Type": kind})
    if not response.is_success:
        raise Unavailable(f"{path} answered {response.status_code}: {response.text[:120]}")
    return response


def _prices(server: Server, body: str, kind: str) -> list[float]:
    return [result["prediction"] for result in _post(server, "/predict", kind, body).json()["results"]]


def _under_load(server: Server, path: str, bodies: Sequence[object]) -> float:
    """Seconds a request, while wrk posts the bodies in turn."""
    if not shutil.which("wrk"):
        raise Unavailable("needs the load generator wrk")
    with TemporaryDirectory() as folder:
        script, lines = Path(folder, "in_turn.lua"), Path(folder, "bodies")
        script.write_text(IN_TURN)
        lines.write_text("\n".join(map(json.dumps, bodies)))
        command = [
            "wrk",
            "-t1",
            f"-c{CONNECTIONS}",
            f"-d{ROUND_SECONDS}",
            "-s",
            script,
            server.url + path,
            lines,
        ]
        reports = [run(command) for _ in range(1 + ROUNDS)][1:]
    rates = [float(report.partition("Requests/sec:")[2].split()[0]) for report in reports]
    if not all(rates) or any(re.search("Non-2xx|Socket errors", report) for report in reports):
        raise Unavailable(f"some requests to {path} failed")
    return 1 / statistics.median(rates)
