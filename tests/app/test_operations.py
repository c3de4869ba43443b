"""Metrics, logs, workers, replicas and shutting down."""

import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest

from hammerprice.registry import Registry

NGINX_CONFIG = Path(__file__).parents[2] / "deploy" / "nginx.conf"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_metrics_count_requests_rows_and_warnings_under_bounded_labels(service, metric, lot):
    series = [
        ("requests_total", {"route": "/predict", "status": "200"}),
        ("request_seconds_count", {"route": "/predict"}),
        ("rows_total", {"model": "bulldozers"}),
        ("warnings_total", {"code": "unseen_category", "column": "state"}),
        ("warnings_total", {"code": "unknown_column", "column": ""}),
    ]
    before = [metric(service, name, **labels) for name, labels in series]
    service.http.post("/predict", json=[lot, lot | {"state": "made-up"}, lot | {"state": "x", "made-up": 1}])
    for method, path in [("GET", "/made-up"), ("GET", "/schema/made-up"), ("PURGE", "/predict/made-up")]:
        service.http.request(method, path)
    after = [metric(service, name, **labels) for name, labels in series]
    assert [now - then for now, then in zip(after, before, strict=True)] == [1, 1, 3, 2, 1]
    assert not any(text in service.http.get("/metrics").text for text in ("made-up", "PURGE"))


def test_metrics_name_the_live_version_and_the_age_of_its_last_sale(service, metric):
    (version,) = service.http.get("/models").json()["models"][0]["versions"]
    age = datetime.now(UTC) - datetime.fromisoformat(version["last_sale"]).replace(tzinfo=UTC)
    assert metric(service, "live_version", model="bulldozers") == 1
    assert metric(service, "last_sale_age_seconds") == pytest.approx(age.total_seconds(), abs=600)


def test_a_request_is_logged_under_its_id_without_its_rows(service, lot):
    rows = [lot | {"state": "Confidential"}, lot | {"YearMade": "Confidential"}]
    given = service.http.post("/predict?on_error=keep", json=rows, headers={"X-Request-ID": "order-17"})
    made = service.http.get("/pdp?feature=state&grid=Confidential", headers={"X-Request-ID": '"}{ odd'})
    ids = [given.headers["X-Request-ID"], made.headers["X-Request-ID"]]
    service.wait_for(lambda: ids[1] in str(service.log()))
    lines = [each for each in service.log() if each.get("request_id") in ids]
    assert [(each["route"], each["status"], each["rows"]) for each in lines] == [
        ("/predict", 200, 2),
        ("/pdp", 422, 0),
    ]
    assert ids[0] == "order-17"
    assert not any(text in str(service.log()) for text in ("Confidential", "odd"))


def test_json_rows_need_no_table_library_and_sigterm_finishes_them(
    serving, registry_folder, begin_post, lots
):
    body = json.dumps(lots).encode()
    with serving(registry_folder) as service:
        for route in ("/predict", "/explain", "/comparables", "/pdp?feature=YearMade"):
            service.http.post(route, content=body).raise_for_status()
        if sys.platform == "linux":
            loaded = " ".join(each.path for each in psutil.Process(service.process.pid).memory_maps())
            assert [name for name in ("numba", "pandas", "pyarrow", "sklearn") if f"/{name}/" in loaded] == [
                "numba"
            ]
        in_flight = begin_post(service, "/explain", body[:-1], len(body))
        service.http.get("/health")
        service.process.terminate()
        service.wait_for(lambda: not is_listening(urlsplit(service.url).port))
        in_flight.send(body[-1:])
        assert len(json.load(in_flight.getresponse())["results"]) == len(lots)
        assert service.process.wait(60) == 0
        assert service.log()[-1]["route"] == "/explain"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux says which pages are shared.")
def test_workers_share_the_model_sum_their_metrics_and_all_follow(
    serving, two_versions, metric, lot, tmp_path
):
    registry = Registry(shutil.copytree(two_versions, tmp_path / "models"))
    with serving(registry.root, workers=2, reload_seconds=0.05) as service:

        def workers_that(text):
            return {each["pid"] for each in service.log() if text in str(each)}

        def ask_anew():
            asked.append(service.http.post("/predict", json=lot, headers={"Connection": "close"}))
            return len(workers_that("/predict")) == 2

        asked = []
        service.wait_for(ask_anew, 120)
        for pid in workers_that("/predict"):
            mapped = [each for each in psutil.Process(pid).memory_maps() if each.path.endswith(".npy")]
            assert (
                sum(each.private_dirty + each.private_clean for each in mapped)
                < sum(each.rss for each in mapped) / 4
            )
        assert (
            metric(service, "rows_total")
            == metric(service, "request_seconds_count", route="/predict")
            == len(asked)
        )
        registry.promote("bulldozers", 2)
        service.wait_for(lambda: len(workers_that("Version 2 of bulldozers is live")) == 2)


def start_nginx(stack, replicas, folder):
    """The shipped configuration, with only its addresses and paths changed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    changes = {
        "/tmp/": f"{folder}/",
        "listen 8080;": f"listen 127.0.0.1:{port};",
        "resolver 127.0.0.11 valid=5s ipv6=off;": "",
        "server replica:8000 resolve;": "".join(f"server {urlsplit(each.url).netloc};" for each in replicas),
    }
    config = NGINX_CONFIG.read_text()
    for old, new in changes.items():
        assert old in config
        config = config.replace(old, new)
    (folder / "nginx.conf").write_text(config)
    user = ["-g", "user root;"] if os.geteuid() == 0 else []  # or its workers could not enter the folder
    nginx = stack.enter_context(
        subprocess.Popen(["nginx", "-e", "stderr", "-c", folder / "nginx.conf", *user])
    )
    stack.callback(nginx.terminate)
    replicas[0].wait_for(lambda: is_listening(port))
    return f"http://localhost:{port}"


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed.")
def test_behind_nginx_a_replica_may_die_under_load(serving, service, registry_folder, metric, lots, tmp_path):
    before = sorted((file, file.stat().st_mtime_ns) for file in registry_folder.rglob("*"))
    with ExitStack() as stack:
        doomed = stack.enter_context(serving(registry_folder))
        url = start_nginx(stack, [doomed, service], tmp_path)
        http = stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=60))
        expected = service.http.post("/explain?top=3", json=lots[:40]).content

        def ask(number):
            if number == 60:
                assert metric(doomed, "rows_total") > 0
                doomed.process.kill()
            return http.post("/explain?top=3", json=lots[:40]).content

        with ThreadPoolExecutor(6) as pool:
            assert set(pool.map(ask, range(150))) == {expected}
    assert sorted((file, file.stat().st_mtime_ns) for file in registry_folder.rglob("*")) == before
