import math
import shutil
import socket
import threading
from contextlib import contextmanager
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pandas as pd
import pytest

import hammerprice
from hammerprice import Client
from hammerprice import client as client_module
from hammerprice.registry import Registry

KEY = "a-key-for-these-tests"


@pytest.fixture(scope="module")
def local(registry_folder):
    return hammerprice.load(models=registry_folder)


@pytest.fixture
def client(service):
    with Client(service.url, chunk_rows=130) as client:
        yield client


@pytest.fixture
def frame(lots):
    return pd.DataFrame(lots).rename(index="lot {}".format)


@pytest.fixture(scope="module")
def guarded(serving, registry_folder, tmp_path_factory):
    """A service with a key, a low limit and a registry of its own."""
    folder = shutil.copytree(registry_folder, tmp_path_factory.mktemp("guarded") / "models")
    with serving(folder, api_keys=KEY, max_rows=50) as service:
        yield service, Registry(folder)


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(client_module, "time", SimpleNamespace(sleep=waits.append))
    return waits


@contextmanager
def answering(*replies):
    """A server that gives these (status, headers) in turn."""
    left = iter(replies)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers = next(left)
            self.send_response_only(status)
            for header in {"Content-Type": "application/json", **headers}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b'{"columns": []}')

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def schema_at(url, **options):
    with Client(url, **options) as client:
        return client.schema()


def mixed(frame):
    """Types that Parquet cannot hold in one column, and ids that turn to text in the last chunk."""
    frame = frame.astype(object)
    frame.loc["lot 3", ["YearMade", "saledate"]] = ["2004", pd.Timestamp("2011-03-04 23:30")]
    frame.loc["lot 4", ["YearMade", "state"]] = [Decimal(2001), "Texsa"]
    frame.loc["lot 299", "SalesID"] = "A-1"
    return frame


def spoiled(frame):
    frame = frame.astype({"YearMade": object, "MachineHoursCurrentMeter": float})
    frame.loc["lot 200", ["YearMade", "MachineHoursCurrentMeter"]] = [True, math.inf]
    return frame


CALLS = {
    "predict": lambda model, frame: model.predict(frame, level=0.8, quantiles=[0.25, 0.5]),
    "one lot": lambda model, frame: model.predict({"fiModelDesc": frame.fiModelDesc.iloc[0]}),
    "no lots": lambda model, frame: model.predict(frame[:0]),
    "typed": lambda model, frame: model.predict(
        frame.assign(saledate=pd.to_datetime(frame.saledate)).astype({"state": "category"}).convert_dtypes()
    ),
    "mixed": lambda model, frame: model.predict(mixed(frame)),
    "bad rows kept": lambda model, frame: model.predict(spoiled(frame), on_error="keep"),
    "day first": lambda model, frame: model.predict(frame[:2].assign(saledate="26/03/2011"), day_first=True),
    "explain": lambda model, frame: model.explain(frame, top=3),
    "shapley": lambda model, frame: model.explain(frame[:2], method="shapley"),
    "comparables": lambda model, frame: model.comparables(frame, k=2),
    "pdp": lambda model, frame: model.pdp("YearMade", ice=2),
    "surface": lambda model, frame: model.pdp(["YearMade", "ProductSize"], frame, grid=[2000, None]),
    "importance": lambda model, frame: model.importance(),
    "labels": lambda model, frame: model.labels("state", "new"),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_client_answers_as_a_loaded_model(client, local, frame, call):
    pd.testing.assert_frame_equal(CALLS[call](client, frame), CALLS[call](local, frame), check_exact=True)


def test_the_schema_is_the_same(client, local):
    assert client.schema() == local.schema()


def test_a_bad_row_is_named_by_its_place_in_the_whole_frame(client, local, frame):
    problems = []
    for model in (client, local):
        with pytest.raises(hammerprice.InvalidRows) as refusal:
            model.predict(spoiled(frame))
        problems.append(refusal.value.problems)
    assert problems[0] == problems[1]
    assert [problem.row for problem in problems[0]] == [200, 200]


def test_errors_have_their_types(service, client, frame):
    with pytest.raises(hammerprice.InvalidOption, match="Did you mean 'YearMade'"):
        client.pdp("YearMaed")
    with pytest.raises(hammerprice.UnreadableFile, match="same name"):
        client.predict(frame.assign(year_made=2000))
    with Client(service.url, model="cranes") as other, pytest.raises(hammerprice.UnknownModel):
        other.schema()


def test_a_key_is_sent_and_chunks_shrink_to_the_limit(guarded, local, frame):
    service, _ = guarded
    with Client(service.url, api_key="wrong") as client, pytest.raises(hammerprice.AccessDenied):
        client.schema()
    with Client(service.url, api_key=KEY) as client:
        pd.testing.assert_frame_equal(client.predict(frame), local.predict(frame))
        with pytest.raises(hammerprice.TooLarge):
            client.pdp("YearMade", frame)


def test_a_promotion_between_chunks_does_not_mix_versions(guarded, model, frame):
    (service, registry), versions = guarded, []

    def live():
        return service.http.get("/schema", headers={"Authorization": f"Bearer {KEY}"}).json()["model"][
            "version"
        ]

    def promote_after_the_first(response):
        versions.append(response.headers["Hammerprice-Version"])
        if len(versions) == 1:
            registry.publish(model.name, model, promote=True)
            service.wait_for(lambda: live() == 2)

    with Client(service.url, api_key=KEY, chunk_rows=10) as client:
        client._http.event_hooks["response"].append(promote_after_the_first)
        client.predict(frame[:30])
        client.predict(frame[:1])
    assert versions == ["1", "1", "1", "2"]


def test_a_busy_service_is_waited_for(waits):
    with answering((503, {"Retry-After": "2"}), (429, {}), (200, {})) as url, Client(url) as client:
        assert client.schema() == {"columns": []}
    assert waits == [2, 0.5]


def test_retries_end(waits):
    with answering((503, {}), (503, {})) as url, pytest.raises(hammerprice.ServiceUnavailable, match="503"):
        schema_at(url, retries=1)
    assert waits == [0.25]


def test_another_kind_of_server_is_named():
    page = (200, {"Content-Type": "text/html"})
    with answering(page) as url, pytest.raises(hammerprice.HammerpriceError, match="Check the address"):
        schema_at(url)


@pytest.mark.parametrize(("listens", "cause", "tries"), [(True, "in time", 0), (False, "Cannot reach", 4)])
def test_a_silent_or_absent_service(waits, listens, cause, tries):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        with pytest.raises(hammerprice.ServiceUnavailable, match=cause):
            schema_at(f"http://127.0.0.1:{port.getsockname()[1]}", timeout=0.2)
    assert len(waits) == tries
