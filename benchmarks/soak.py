"""A million mixed requests while versions come and go; then small requests while large ones fill the pool.

Fails on an unexpected status, on memory or descriptors that keep growing, or on a slow p99.
"""

import argparse
import json
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.processes import HAMMERPRICE, free_port, serving
from hammerprice.registry import Registry
from hammerprice.tables.table import Table
from training.pipeline import train
from training.sales import sales_from_table
from training.simulator import simulate_sales

NAME = "soak"
STAGES, SETTLING_STAGES, CLIENTS = 20, 4, 4
MOST_GROWTH = 0.05  # of the memory held once the caches have filled
MOST_P99 = 0.050
LARGE_ROWS = 2_000


@dataclass(frozen=True)
class Call:
    path: str
    body: bytes | None = None
    status: int = 200

    def succeeds(self, connection: HTTPConnection) -> bool:
        connection.request("GET" if self.body is None else "POST", self.path, self.body)
        response = connection.getresponse()
        response.read()
        return response.status == self.status


class Traffic:
    """Mostly single prices. Labels, columns and queries that never repeat push at every cache."""

    def __init__(self) -> None:
        frame = simulate_sales(LARGE_ROWS, seed=1)
        self.large = frame.to_json(orient="records").encode()
        self.rows = [json.dumps(row).encode() for row in json.loads(self.large)]
        file, batch = frame[:100].to_csv(index=False).encode(), b"[%s]" % b",".join(self.rows[:100])
        kinds: list[tuple[int, Callable[[bytes, int], Call]]] = [  # how many in a thousand
            (820, lambda row, _: Call("/predict", row)),
            (30, lambda row, n: Call(f"/predict?level=0.{n}", row)),
            (30, lambda _, n: Call("/predict", b'{"state": "%d", "column %d": 1}' % (n, n))),
            (40, lambda row, _: Call("/explain?top=5", row)),
            (15, lambda row, _: Call("/comparables", row)),
            (15, lambda _, n: Call("/predict", b'{"YearMade": "about %d or so"}' % n, 422)),
            (15, lambda row, _: Call("/predict", row[:-1], 400)),
            (10, lambda _, n: Call(f"/nowhere/{n}", status=404)),
            (10, lambda _, n: Call(f"/schema/state?q={n}")),
            (5, lambda *_: Call("/health")),
            (2, lambda row, _: Call("/pdp?feature=YearMade", row)),
            (2, lambda row, _: Call("/explain?method=shapley", row)),
            (2, lambda row, _: Call("/predict?version=1", row)),
            (1, lambda _, n: Call(f"/pdp?feature=MachineHoursCurrentMeter&grid={n}&ice=300")),
            (1, lambda *_: Call("/predict", file)),
            (1, lambda *_: Call("/predict", batch)),
            (1, lambda *_: Call("/metrics")),
        ]
        self._kinds = [make for share, make in kinds for _ in range(share)]

    def calls(self, count: int, seed: int) -> Iterator[Call]:
        chance = random.Random(seed)
        for _ in range(count):
            yield chance.choice(self._kinds)(chance.choice(self.rows), chance.randrange(1, 10**9))


def soak(port: int, registry: Registry, traffic: Traffic, requests: int) -> bool:
    (service,) = psutil.Process().children()
    each = -(-requests // (STAGES * CLIENTS))

    def client(seed: int) -> Counter[bool]:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            return Counter(call.succeeds(connection) for call in traffic.calls(each, seed))

    outcomes: Counter[bool] = Counter()
    usage = []
    with ThreadPoolExecutor(CLIENTS) as clients:
        for stage in range(STAGES):
            registry.promote(NAME, 1 + stage % 2)
            outcomes = sum(clients.map(client, range(stage * CLIENTS, (stage + 1) * CLIENTS)), outcomes)
            usage.append((service.memory_info().rss / 1e6, service.num_fds()))
            print(
                f"{outcomes.total():>9,} requests, {outcomes[False]} errors, "
                f"{usage[-1][0]:.0f} MB, {usage[-1][1]} descriptors",
                flush=True,
            )
    # Two stages at each end, since a pinned version is held in only one of two.
    settled, last = np.max(usage[SETTLING_STAGES:][:2], axis=0), np.max(usage[-2:], axis=0)
    return bool(not outcomes[False] and (last <= settled * (1 + MOST_GROWTH) + (0, CLIENTS)).all())


def crowd(port: int, traffic: Traffic, method: str, seconds: float) -> bool:
    """Probes are sent at a steady pace and timed from when they were due, so a stall counts in full."""
    done, large = threading.Event(), Call(f"/explain?method={method}", traffic.large)

    def keep_pool_full() -> bool:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            return all(large.succeeds(connection) for _ in iter(done.is_set, True))

    waits: dict[str, list[float]] = {"/health": [], "/predict": []}
    with ThreadPoolExecutor(CLIENTS) as clients, closing(HTTPConnection("127.0.0.1", port)) as connection:
        filling = [clients.submit(keep_pool_full) for _ in range(CLIENTS)]
        sound = True
        for number, due in enumerate(time.perf_counter() + np.arange(0, seconds, 0.02)):
            time.sleep(max(due - time.perf_counter(), 0))
            call = Call("/predict", traffic.rows[number % LARGE_ROWS]) if number % 2 else Call("/health")
            sound &= call.succeeds(connection)
            waits[call.path].append(time.perf_counter() - due)
        done.set()
    p99 = {path: float(np.quantile(each, 0.99)) for path, each in waits.items()}
    figures = ", ".join(f"{path} {wait * 1e3:.1f} ms" for path, wait in p99.items())
    print(f"p99 beside {CLIENTS} clients explaining {LARGE_ROWS:,} rows by {method}: {figures}")
    return sound and all(each.result() for each in filling) and max(p99.values()) < MOST_P99


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--requests", type=int, default=1_000_000, help="0 leaves the soak out")
    parser.add_argument("--seconds", type=float, default=10, help="of each crowded run; 0 leaves them out")
    parser.add_argument("--models", type=Path, help="a registry with one model of the Blue Book's columns")
    options = parser.parse_args()
    if options.models:
        model = Registry(options.models).load()
    else:
        model = train(sales_from_table(Table.from_frame(simulate_sales(20_000))), simulated=True)
    traffic, port, passed = Traffic(), free_port(), []
    with TemporaryDirectory() as folder:
        registry = Registry(folder)
        for _ in range(2):
            registry.publish(NAME, model)
        command = [*HAMMERPRICE, "serve", "--models", folder, "--port", port]
        with serving(command, port, "/ready", HAMMERPRICE_CACHE_MB="2"):  # small, so that it fills early
            if options.requests:
                passed.append(soak(port, registry, traffic, options.requests))
            if options.seconds:
                passed += [crowd(port, traffic, method, options.seconds) for method in ("path", "shapley")]
    raise SystemExit(0 if all(passed) else "A target was missed.")


if __name__ == "__main__":
    main()
