"""Prometheus metrics. Every label comes from a fixed list or from a model, never from a caller."""

import collections
import os
import time
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from app.shelf import Shelf
from app.visits import Visit
from hammerprice.model import Model
from hammerprice.parts.doubts import Doubts

LATENCIES = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
SECONDS_A_DAY = 86_400


class Metrics:
    def __init__(self, shelf: Shelf) -> None:
        self._shown = own = CollectorRegistry()
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # each worker counts in a file, and a scrape sums them
            self._shown = CollectorRegistry()
            MultiProcessCollector(self._shown)  # type: ignore[no-untyped-call]
        self._shown.register(_LiveVersions(shelf))

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "hammerprice", registry=own)

        latency = Histogram(
            "hammerprice_request_seconds", "Time to answer.", ["route"], registry=own, buckets=LATENCIES
        )
        # Finding a series costs more than counting in it.
        self._latency = cache(latency.labels)
        self._requests = cache(counter("requests", "Requests.", "method", "route", "status").labels)
        self._rows = cache(counter("rows", "Rows answered.", "model", "route").labels)
        self._warnings = cache(counter("warnings", "Warnings on rows.", "model", "code", "column").labels)

    def count_visit(self, visit: Visit) -> None:
        self._requests(visit.method, visit.route, visit.status).inc()
        self._latency(visit.route).observe(visit.seconds)
        if visit.rows and visit.model:
            self._rows(visit.model["name"], visit.route).inc(visit.rows)

    def count_warnings(self, model: Model, doubts: Doubts) -> None:
        if not doubts.warnings:
            return
        found = ((each["code"], each["column"]) for row in doubts.warnings.values() for each in row)
        for (code, column), count in collections.Counter(found).items():
            self._warnings(model.name, code, column if column in model.schema.names else "").inc(count)

    def exposition(self) -> bytes:
        return generate_latest(self._shown)


class _LiveVersions(Collector):
    """Read at each scrape, so a model that is gone leaves no series behind."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def gauge(name: str, meaning: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"hammerprice_{name}", meaning, labels=["model"])

        version = gauge("live_version", "The version that answers.")
        age = gauge("last_sale_age_seconds", "Time since the live version's last training sale.")
        refused = gauge("version_refused", "1 while the version that should be live cannot be loaded.")
        for name, holding in self._shelf.holdings.items():
            refused.add_metric([name], holding.refusal is not None)
            if holding.live:
                version.add_metric([name], holding.live.model.version)
                if days := holding.live.model.manifest.sale_days:
                    age.add_metric([name], time.time() - days[1] * SECONDS_A_DAY)
        yield from (version, age, refused)
