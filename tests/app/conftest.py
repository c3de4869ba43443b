import http.client
import shutil
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from hammerprice.registry import Registry


@pytest.fixture(scope="session")
def lot(model):
    return model.manifest.example


@pytest.fixture(scope="session")
def two_versions(made_once, registry_folder):
    """A registry whose version 2, not yet live, never saw a Ripper. Copy it before changing it."""

    def make(folder):
        from hammerprice.tables.table import Table
        from training.pipeline import train
        from training.sales import sales_from_table
        from training.simulator import simulate_sales

        shutil.copytree(registry_folder, folder, dirs_exist_ok=True)
        sales = sales_from_table(
            Table.from_frame(simulate_sales(800, seed=2).assign(Ripper=None)), learner="forest"
        )
        Registry(folder).publish("bulldozers", train(sales))

    return made_once("two-versions", make)


@pytest.fixture
def begin_post():
    """Sends a request's head and the start of its body, and leaves the rest to the test."""
    with ExitStack() as stack:

        def begin(service, path, start, length):
            connection = http.client.HTTPConnection(urlsplit(service.url).netloc, timeout=60)
            stack.enter_context(closing(connection))
            connection.putrequest("POST", path)
            connection.putheader("Content-Length", str(length))
            connection.endheaders(start)
            return connection

        yield begin


@pytest.fixture(scope="session")
def metric():
    """The sum of a metric's samples that have the labels given."""

    def read(service, name, **labels):
        families = text_string_to_metric_families(service.http.get("/metrics").text)
        samples = [
            each for family in families for each in family.samples if each.name == f"hammerprice_{name}"
        ]
        return sum(each.value for each in samples if labels.items() <= each.labels.items())

    return read


@pytest.fixture(scope="session")
def problem():
    """Checks that a response is an RFC 9457 problem of one kind, and gives its document."""

    def check(response, status, name):
        assert (response.status_code, response.headers["content-type"]) == (
            status,
            "application/problem+json",
        )
        document = response.json()
        assert (document["status"], document["type"]) == (status, f"urn:hammerprice:error:{name}")
        return document

    return check
