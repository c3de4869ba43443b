"""Who gets in, and what the pages may load."""

import os
import socket
from pathlib import Path

import httpx
import pytest
import yaml

from app.openapi import OPERATIONS
from app.settings import Settings
from hammerprice.errors import InvalidOption

KEY, FILED_KEY = "a-key-from-the-environment", "a-key-from-a-secret-file"
ORIGIN = "https://shop.example"
PAGES = ["/", "/report", "/docs"]
GUARDED = [(each.method, each.path) for each in OPERATIONS if each.path not in ("/health", "/ready")]


@pytest.fixture(scope="module")
def locked(serving, registry_folder, tmp_path_factory):
    file = tmp_path_factory.mktemp("secrets") / "keys"
    file.write_text(f"{FILED_KEY}\n")
    with serving(registry_folder, api_keys=KEY, api_keys_file=file, cors_origins=ORIGIN) as service:
        yield service


@pytest.mark.parametrize(("method", "path"), [*GUARDED, ("get", "/openapi.json")])
def test_every_route_that_tells_of_a_model_needs_a_key(locked, problem, method, path):
    response = locked.http.request(method, path)
    problem(response, 401, "Unauthorized")
    assert response.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("authorization", "status"),
    [
        (f"Bearer {KEY}", 200),
        (f"bearer {FILED_KEY}", 200),
        (f"Bearer {KEY}x", 401),
        (f"Basic {KEY}", 401),
        ("Bearer", 401),
    ],
)
def test_only_a_whole_key_opens(locked, lot, authorization, status):
    assert (
        locked.http.post("/predict", json=lot, headers={"Authorization": authorization}).status_code == status
    )


@pytest.mark.parametrize("path", ["/health", "/ready", *PAGES, "/static/pages/theme.css", "/docs/start.js"])
def test_probes_and_pages_need_no_key(locked, path):
    assert locked.http.get(path).is_success


@pytest.mark.parametrize(
    "path", ["/static/%2e%2e/settings.py", "/docs/%2e%2e/%2e%2e/README.md", "/static/%00"]
)
def test_pages_lead_to_no_other_file(locked, problem, path):
    problem(locked.http.get(path), 404, "NotFound")


def test_no_key_reaches_the_log(locked):
    locked.http.get(
        f"/{KEY}?key={KEY}", headers={"Authorization": f"Bearer {KEY}", "X-Request-ID": "with-key"}
    )
    locked.wait_for(lambda: "with-key" in str(locked.log()))
    assert KEY not in str(locked.log()) + locked.printed()


def test_a_keyless_service_answers_only_to_its_own_names(service, locked, problem):
    stranger = {"Host": "rebound.example:8000"}
    problem(service.http.get("/schema", headers=stranger), 403, "UnexpectedHost")
    assert service.http.get("/ready", headers=stranger).is_success
    assert all(
        service.http.get("/schema", headers={"Host": own}).is_success for own in ("LOCALHOST", "[::1]:80")
    )
    assert locked.http.get("/schema", headers=stranger | {"Authorization": f"Bearer {KEY}"}).is_success


def test_other_sites_may_ask_only_once_they_are_named(service, locked):
    def allowed(asked, origin):
        wishes = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        response = asked.http.options("/predict", headers={"Origin": origin, **wishes})
        return response.headers.get("Access-Control-Allow-Origin")

    assert [allowed(locked, ORIGIN), allowed(locked, "https://other.example"), allowed(service, ORIGIN)] == [
        ORIGIN,
        None,
        None,
    ]
    assert (
        locked.http.get("/schema", headers={"Origin": ORIGIN}).headers["Access-Control-Allow-Origin"]
        == ORIGIN
    )


@pytest.mark.parametrize("path", PAGES)
def test_a_page_may_load_only_from_its_own_service(service, path):
    policy = service.http.get(path).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self';")
    assert "script-src" not in policy


def test_plotly_comes_compressed_and_once(service):
    packed = service.http.get("/static/plotly.min.js")
    plain = service.http.get("/static/plotly.min.js", headers={"Accept-Encoding": "identity"})
    again = service.http.get("/static/plotly.min.js", headers={"If-None-Match": packed.headers["ETag"]})
    assert packed.content == plain.content
    assert packed.num_bytes_downloaded < plain.num_bytes_downloaded / 2
    assert again.status_code == httpx.codes.NOT_MODIFIED


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"host": "0.0.0.0"}, "HAMMERPRICE_API_KEYS"),
        ({"host": "::"}, "HAMMERPRICE_ALLOW_KEYLESS"),
        ({"api_keys": "short"}, "16 or more"),
        ({"api_keys_file": os.devnull}, "holds no key"),
        ({"api_keys_file": "no/such/file"}, "Cannot read"),
        ({"max_rows": "many"}, "HAMMERPRICE_MAX_ROWS"),
    ],
)
def test_unsafe_settings_are_refused(settings, words):
    with pytest.raises(InvalidOption, match=words):
        Settings.read(**settings).checked_keys()


def test_any_address_will_do_with_keys_or_the_opt_out():
    assert Settings.read(host="0.0.0.0", api_keys=f"{KEY}, {FILED_KEY}").checked_keys() == [KEY, FILED_KEY]
    assert Settings.read(host="0.0.0.0", allow_keyless="1").checked_keys() == []


def test_the_command_says_why_it_cannot_serve(hammerprice_command, tmp_path):
    def refusal(*options):
        done = hammerprice_command("serve", "--models", tmp_path, *options, check=False, timeout=120)
        assert done.returncode == 1
        assert "Traceback" not in done.stderr
        return done.stderr

    assert "HAMMERPRICE_API_KEYS" in refusal("--host", "0.0.0.0", "--port", 0)
    assert "hammerprice train" in refusal("--port", 0)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --host or --port" in refusal("--port", taken.getsockname()[1])


def test_only_the_compose_file_opts_out_of_keys_and_it_publishes_on_loopback():
    root = Path(__file__).parents[2]
    services = yaml.safe_load((root / "docker-compose.yml").read_text())["services"].values()
    assert {port.split(":")[0] for each in services for port in each.get("ports", ())} == {"127.0.0.1"}
    assert "KEYLESS" not in (root / "Dockerfile").read_text()
